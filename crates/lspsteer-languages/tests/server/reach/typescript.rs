//! The constructs of TypeScript and JavaScript through which a type can travel.

use super::program::{Dialect, Kind, Route};

const CONFIG: &str = r#"{"compilerOptions": {"strict": true, "noEmit": true, "allowJs": true, "checkJs": true, "types": [],
  "target": "es2022", "lib": ["es2022"], "module": "preserve", "moduleResolution": "bundler"}}"#;

pub(super) const DIALECT: Dialect = Dialect {
    configs: &[("tsconfig.json", CONFIG)],
    common: &[
        ("open.ts", "export interface Open { base: 1 }"),
        ("reopened.ts", "export * from './open';"),
        (
            "open_seen.ts",
            "import type { Open } from './open';\n\
             export function seen(open: Open): void { const all: never = { ...open }; const some: never = open[null! as keyof Open]; }",
        ),
    ],
    literals: &["Number(1)", "String(1)", "Boolean(1)"],
    kinds: &[
        Kind { extension: "ts", start: "export {};\n", constructs: TYPESCRIPT, routes: ROUTES },
        Kind { extension: "js", start: "export {};\n", constructs: JAVASCRIPT, routes: ROUTES.split_at(7).0 },
        Kind { extension: "js", start: "", constructs: COMMON_JS, routes: REQUIRES },
    ],
    probe: ("$n.ts", "$i\nexport function seen(): void { const shown: never = $x; }"),
};

const TYPESCRIPT: &[(&str, &str)] = &[
    ("export const $y = $x;", "$y"),
    ("export function $y() { return $x; }", "$y()"),
    ("export const $y = (given = $x) => given;", "$y()"),
    ("export const { a: $y } = { a: $x };", "$y"),
    ("const $y_a = $x;\nexport { $y_a as $y };", "$y"),
    ("const $y_a = $x;\nexport declare const $y: typeof $y_a;", "$y"),
    ("const $y_a = $x;\nexport const $y: { (): typeof $y_a } = () => $y_a;", "$y()"),
    (
        "const $y_a = $x;\ninterface $y_I { a: typeof $y_a }\ninterface $y_J extends $y_I {}\nexport declare const $y: $y_J;",
        "$y.a",
    ),
    (
        "const $y_a = $x;\ninterface $y_I { b: 1 }\nexport declare const $y: $y_I;\ninterface $y_I { a: typeof $y_a }",
        "$y.a",
    ),
    (
        "const $y_a = $x;\ntype $y_T<in out T> = { a: T };\nexport declare const $y: $y_T<typeof $y_a>;",
        "$y.a",
    ),
    (
        "const $y_a = $x;\nexport function $y(a: 1): typeof $y_a;\nexport function $y(a: number): unknown;\nexport function $y(a: number): unknown { return a; }",
        "$y(1)",
    ),
    ("export class $y { a = $x; }", "new $y().a"),
    ("export class $y { a; constructor() { this.a = $x; } }", "new $y().a"),
    ("export class $y { static a; static { this.a = $x; } }", "$y.a"),
    ("class $y_B { get a() { return $x; } }\nexport class $y extends $y_B {}", "new $y().a"),
    ("export function $y(): void {}\n$y.a = $x;", "$y.a"),
    ("export function $y(): void {}\nexport namespace $y { export const a = $x; }", "$y.a"),
    ("namespace $y_N { export const a = $x; }\nexport import $y = $y_N.a;", "$y"),
    ("const $y_a: string | number | boolean = $x;\nexport const $y = $y_a;", "$y"),
    ("export const $y_a: string | number | boolean = $x;\nexport const $y = () => $y_a;", "$y()"),
    ("let $y_a: string | number | boolean;\n$y_a = $x;\nexport const $y = $y_a;", "$y"),
    ("let $y_a: string | number | boolean;\nconst $y_b = ($y_a = $x);\nexport const $y = $y_a;", "$y"),
    (
        "let $y_a: string | number | boolean;\nconst $y_b = ((): void => { $y_a = $x; })();\nexport const $y = $y_a;",
        "$y",
    ),
    ("const $y_a = [];\nconst $y_b = $y_a.push($x);\nexport const $y = $y_a;", "$y[0]"),
    (
        "declare const $y_a: unknown;\ndeclare function $y_is<T>(a: unknown, like: T): asserts a is T;\n$y_is($y_a, $x);\nexport const $y = $y_a;",
        "$y",
    ),
    (
        "declare const $y_a: unknown;\ndeclare function $y_is<T>(a: unknown, like: T): a is T;\nif (!$y_is($y_a, $x)) throw 1;\nexport const $y = $y_a;",
        "$y",
    ),
    ("if (Date.now()) { var $y_a = $x; }\nexport const $y = () => $y_a;", "$y()"),
    ("export function* $y() { const sent: { a: 1 } = yield $x; }", "[...$y()][0]"),
    ("export function $y(): number { const shown: never = $x; return 1; }", "$y()"),
    ("export const $y: () => number = () => $x;", "$y()"),
    (
        "const $y_a = $x;\ndeclare module './open' { interface Open { $y: typeof $y_a } }\nexport declare const $y: import('./open').Open;",
        "$y.$v",
    ),
    (
        "const $y_a = $x;\ndeclare module './reopened' { interface Open { $y: typeof $y_a } }\nexport declare const $y: import('./open').Open;",
        "$y.$v",
    ),
];

const JAVASCRIPT: &[(&str, &str)] = &[
    ("export const $y = $x;", "$y"),
    ("const $y_a = $x;\n/** @type {typeof $y_a} */\nexport let $y;", "$y"),
    (
        "const $y_a = $x;\n/** @typedef {typeof $y_a} $y_T */\nconst $y_b = 1;\n/** @returns {$y_T} */\nexport function $y() { throw 1; }",
        "$y()",
    ),
    ("export class $y { /** @returns {void} */ set() { this.a = $x; } }", "new $y().a"),
    ("export const $y = {};\n$y.a = $x;", "$y.a"),
];

const COMMON_JS: &[(&str, &str)] = &[
    ("exports.$y = $x;", "$y"),
    ("module.exports.$y = () => $x;", "$y()"),
    ("exports.$y_a = $x;\nexports.$y = () => exports.$y_a;", "$y()"),
    ("const $y = $x;\nmodule.exports = { $y };", "$y"),
    ("Object.defineProperty(exports, '$y', { value: $x });\nexports.$y_a = 1;", "$y"),
];

/// The first seven are JavaScript too.
const ROUTES: &[Route] = &[
    Route { import: "import { $v as $n } from './$m';", expression: "$n", between: &[] },
    Route { import: "import * as $n from './$m.js';", expression: "$n.$v", between: &[] },
    Route { import: "import * as $n from './$m';", expression: "$n['$v']", between: &[] },
    Route {
        import: "import { $v as $n } from './$m_all';",
        expression: "$n",
        between: &[("$m_all/index.ts", "export * from '../$m';")],
    },
    Route {
        import: "import { space as $n } from './$m_space';",
        expression: "$n.$v",
        between: &[("$m_space.ts", "export * as space from './$m';")],
    },
    Route {
        import: "import $n from './$v_default';",
        expression: "$n",
        between: &[("$v_default.ts", "export { $v as default } from './$m';")],
    },
    Route {
        import: "import * as $n from './$m_outer';",
        expression: "$n.a.b.c.$v",
        between: &[
            ("$m_outer.ts", "import * as a from './$m_middle';\nexport { a };"),
            ("$m_middle.ts", "export * as b from './$m_inner';"),
            ("$m_inner.ts", "export * as c from './$m';"),
        ],
    },
    Route { import: "import $n = require('./$m');", expression: "$n.$v", between: &[] },
    Route { import: "declare const $n: typeof import('./$m').$v;", expression: "$n", between: &[] },
    Route { import: "const $n = await import('./$m');", expression: "$n.$v", between: &[] },
    Route {
        import: "import { $v as $n } from './$m_assigned';",
        expression: "$n",
        between: &[("$m_assigned.d.ts", "import * as all from './$m';\nexport = all;")],
    },
    Route {
        import: "import $n from './$v_declared';",
        expression: "$n.a",
        between: &[(
            "$v_declared.d.ts",
            "import { $v } from './$m';\nexport declare const b: 1;\ndeclare const a: typeof $v;",
        )],
    },
];

const REQUIRES: &[Route] = &[
    Route { import: "const $n = require('./$m');", expression: "$n.$v", between: &[] },
    Route { import: "const { $v: $n } = require('./$m');", expression: "$n", between: &[] },
    Route { import: "", expression: "require('./$m').$v", between: &[] },
    Route {
        import: "const $n = require('./$m_whole');",
        expression: "$n.$v",
        between: &[("$m_whole.js", "module.exports = require('./$m');")],
    },
];
