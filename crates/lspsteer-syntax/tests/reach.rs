//! How far an edit reaches. In a source, `«old¦new»` is the edit.

use std::collections::BTreeSet;

use lspsteer_core::{Dialect, Reach, RelPath, Snapshot};
use lspsteer_syntax::Syntax;

/// The text of a file that does not exist on one side of the edit.
const ABSENT: &str = "absent";

fn side(text: &str, index: usize) -> String {
    let pieces = text.split(['«', '»']).enumerate();
    pieces
        .filter_map(|(at, piece)| if at % 2 == 0 { Some(piece) } else { piece.split('¦').nth(index) })
        .collect()
}

/// The files reached, which must be the same for the edit and for undoing it.
fn reach(files: &[(&str, &str)]) -> String {
    let [old, new] = [0, 1].map(|index| {
        let texts: Vec<_> = files.iter().map(|(path, text)| (*path, side(text, index))).collect();
        Snapshot::of_texts(
            texts.iter().filter(|(_, text)| text != ABSENT).map(|(path, text)| (*path, &**text)),
        )
    });
    let changed: Vec<_> = new.changes_since(&old).into_iter().map(|change| change.path).collect();
    let paths: BTreeSet<_> = files.iter().filter_map(|(path, _)| RelPath::new(path)).collect();
    let sources: Vec<_> =
        paths.into_iter().filter(|path| !matches!(path.extension(), "json" | "toml")).collect();
    let is_python = sources.iter().any(|path| path.extension() == "py");
    let dialect = if is_python { Dialect::Python } else { Dialect::TypeScript };
    let syntax = Syntax::default();
    let reach = syntax.reach(dialect, &old, &new, &changed, &sources);
    assert_eq!(syntax.reach(dialect, &new, &old, &changed, &sources), reach, "{files:?}");
    match reach {
        Reach::Everything => "everything".into(),
        Reach::Only(paths) => paths.iter().map(RelPath::as_str).collect::<Vec<_>>().join(" "),
    }
}

fn assert_each(name: &str, expected: &str, edits: &[&str]) {
    let wrong = edits.iter().filter_map(|edit| {
        let found = if name.ends_with("py") {
            reach(&[(name, edit), ("user.py", "import lib"), ("other.py", "import os")])
        } else {
            let module = format!("{edit}\nexport {{}};");
            reach(&[(name, &module), ("user.ts", "import './lib';"), ("other.ts", "export {};")])
        };
        (found != expected).then(|| format!("{edit}\n  reached {found}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "expected {expected}:\n{wrong}");
}

#[test]
fn typescript_edits_that_no_other_file_sees() {
    assert_each(
        "lib.ts",
        "lib.ts",
        &[
            "«¦// note\n»export const a = 1;",
            "export const z = 1\n«¦\n// note\n/** More. */\n»export const a = 1",
            "/** «Old¦New». */ export function f(« ¦\n  »a: number« ¦\n») {«¦\n»return a }",
            "export function f(): number { «return 1¦let i = 0; i++; return i» }",
            "export function f(a: number): number { «¦a = 2;» return a }",
            "export const f = (a: number): string => «'a'¦String(a)»;",
            "export class A { x = 1; m(): void { «¦this.x = 2» } set y(v: number) { «¦this.x = v» } }",
            "export class A { x: number; constructor() { this.x = «1¦2» } }",
            "export const f: (a: number) => number = (a) => «1¦a»;",
            "export const f: { (a: number): number } = dual(2, (a) => «1¦a»);",
            "export function f() { function g(): number { return «1¦2» } return g }",
            "export interface A<in out T> { a: T }\nexport function f(): number { return «1¦2» }",
            "export class A<in out T> { m(): number { return «1¦2» } }",
            "«¦// note\n»export interface A<in out T> { a: T }",
        ],
    );
}

#[test]
fn typescript_edits_that_importers_see() {
    assert_each(
        "lib.ts",
        "lib.ts user.ts",
        &[
            "export function f() { return «3¦'deep'» }",
            "export const isText = (x: unknown) => typeof x === «'string'¦'number'»;",
            "export function f(a = «1¦'1'»): void {}",
            "export class A { x; constructor() { this.x = «1¦'1'» } }",
            "export class A { static x; static { this.x = «1¦'1'» } }",
            "export class A { get x() { return «1¦'1'» } }",
            "export function f(): void {}\nf.size = «1¦'1'»;",
            "export function f() { return« ¦\n»1 }",
            "export function f() { return /*« ¦\n»*/ 1 }",
            "declare« ¦\n»const a: number;",
            "export const a = `x« ¦  »${1}`;",
            "export const a = `${1}« ¦  »${2}`;",
            "export type A = `${1}« ¦  »${2}`;",
            "export const a = '« ¦  »';",
            "let x: string | number = g(); x = 1; export const h = () => x; function f(): void { «¦[x] = ['']» }",
            "export function p(x: unknown) { const f = (): void => { «¦x = 1» }; return typeof x === 'string' }",
            "((): void => { «¦if (!x) throw 1» })(); export const y = x;",
            "export const a = make({ m(): number { return «1¦this.n» } });",
            "export const f: Either = () => «1¦'1'»;",
            "export const { a }: { a: string | number } = lazily(() => ({ a: «1¦'1'» }));",
            "let x: string | number; const o: {} = (x = lazily(() => «1¦'1'»)); export const y = x;",
            "const o: {} = (assertIs(x, () => «1¦'1'»), 1); export const y = x;",
            "const a = []; const o: {} = a.push(lazily(() => «1¦'1'»)); export const y = a;",
            "import { a«¦, b» } from './other';«¦ import type { C } from './other';»",
            "export function f(): void { «¦}» }",
            "export interface A<in out T> { a: «T¦T[]» }",
            "/** «¦@deprecated» */ export const a = 1;",
        ],
    );
}

#[test]
fn typescript_edits_that_any_file_may_see() {
    assert_each(
        "lib.ts",
        "everything",
        &[
            "declare global { var a: «number¦string» }",
            "declare module './other' { interface A { a: «1¦2» } }",
            "export as namespace Lib; export const a = «1¦2»;",
            "«¦/// <reference lib=\"dom\" />\n»",
            "«¦/** @jsxImportSource preact */»",
            "«¦import 'polyfill';»",
            "import '«a¦b»'; import '«b¦a»';",
            "export * from '«a¦b»'; export type * from '«b¦a»';",
            "«require('polyfill')¦import 'polyfill'»;",
            "import a «from 'a'¦= require('a')»;",
            "import 'a'; export function f(): void { «¦import('a')» }",
            "import type { A } from 'a' with { 'resolution-mode': '«import¦require»' };",
            "export type { A } from 'a' with { 'resolution-mode': '«import¦require»' };",
            "export type A = import('a', { with: { 'resolution-mode': '«import¦require»' } }).A;",
            "global { var a: «number¦string» }",
            "export declare module './other' { interface A { a: «1¦2» } }",
            "export function f(): void { «¦import('polyfill')» }",
            "export function f(): void { «¦let a: import('polyfill').A» }",
            "export function f(): void { «¦require(`polyfill`)» }",
            "export interface A<in out T> { a: import('«a¦b»').A }",
        ],
    );
    let other = ("other.ts", "export {};");
    assert_eq!(reach(&[("globals.d.ts", "declare const N: «number¦string»;"), other]), "everything");
    assert_eq!(reach(&[("script.ts", "function f(): void { «¦import.meta» }"), other]), "everything");
    assert_eq!(reach(&[("script.ts", "«¦// note\n»const a = 1;"), other]), "script.ts");
    assert_eq!(reach(&[("new.ts", "«absent¦export {};»"), other]), "everything");
    assert_eq!(reach(&[("data.json", "«1¦2»"), other]), "everything");
    assert_eq!(reach(&[("view.vue", "«1¦2»"), other]), "everything");
    let global = ("globals.d.ts", "declare const N: typeof import('./lib').n;");
    assert_eq!(reach(&[("lib.ts", "export const n = «1¦''»;"), global, other]), "everything");
}

#[test]
fn javascript_keeps_its_types_in_comments_and_bodies() {
    assert_each("lib.js", "lib.js", &["«¦// note\n»export const a = <p/>;"]);
    assert_each(
        "lib.js",
        "lib.js user.ts",
        &[
            "/** @type {«number¦string»} */ export let a;",
            "export class A { /** @returns {void} */ m() { this.x = «1¦''» } }",
        ],
    );
    assert_each(
        "lib.js",
        "everything",
        &[
            "App.size = «1¦''»;",
            "module.exports = App.size = «1¦''»;",
            "Object.defineProperty(App, 'size', { value: «1¦''» });",
            "/** @type {«number¦string»} */ App.size;",
            "/** @import { A } from '«a¦b»' */",
        ],
    );
    assert_eq!(
        reach(&[("a.js", "module.hot = 1; var n = «1¦''»;"), ("b.js", "exports.b = n;")]),
        "everything"
    );
    let files = [
        ("a.js", "exports.n = «1¦''»;"),
        ("b.js", "module.exports = require('./a');"),
        ("c.js", "exports.c = 1;"),
    ];
    assert_eq!(reach(&files), "a.js b.js");
}

#[test]
fn typescript_imports_are_followed_in_every_spelling() {
    let manifest = ("package.json", r#"{"dependencies": {"react": "19", "alias": "workspace:other@*"}}"#);
    let config = ("tsconfig.json", "\u{feff}{ // shared\n \"extends\": \"./base\", }");
    let base = ("base.json", r#"{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}"#);
    let reaches = |import: &str| {
        let lib = ("src/lib/index.ts", "export const n = «1¦''»;");
        let far = ("far.ts", "export * from './src/user.js';");
        reach(&[manifest, config, base, lib, ("src/calm.ts", "export {};"), ("src/user.ts", import), far])
    };
    for import in [
        "import { n } from './lib';",
        "export * from './lib/index.js';",
        "export type * from './lib';",
        "import lib = require('../src/lib/');",
        "export type N = typeof import('./lib');",
        "export const f = () => import(/* lazy */ './lib');",
        "import '@/lib';",
        "import 'src/lib';",
        "import '#lib';",
        "import 'alias';",
        "import './through-a-link/lib';",
        "import '@/calm/../lib/';",
        "import './View.vue';",
    ] {
        assert_eq!(reaches(import), "far.ts src/lib/index.ts src/user.ts", "{import}");
    }
    for import in [
        "import './calm';",
        "import '@/calm';",
        "import 'react/jsx';",
        "import 'node:fs';",
        "import './a.css';",
    ] {
        assert_eq!(reaches(import), "src/lib/index.ts", "{import}");
    }
}

#[test]
fn workspaces_components_and_merged_folders() {
    let lib = ("units/src/convert.ts", "export const n = «1¦''»;");
    let (app, calm) = (("app/mast.ts", "import '@demo/units/sub';"), ("app/calm.ts", "export {};"));
    let manifest = ("units/package.json", r#"{"name": "@demo/units"}"#);
    assert_eq!(reach(&[lib, manifest, app, calm]), "app/mast.ts units/src/convert.ts");
    let plugin = [("package.json", r#"{"dependencies": {"plugin": "1"}}"#), ("b.ts", "import 'plugin';")];
    assert_eq!(reach(&[lib, manifest, plugin[0], plugin[1], calm]), "b.ts units/src/convert.ts");
    let view = [("View.vue", "<template/>"), ("main.ts", "import './View.vue';")];
    assert_eq!(reach(&[lib, view[0], view[1], calm]), "View.vue main.ts units/src/convert.ts");
    assert_eq!(
        reach(&[lib, calm, ("tsconfig.json", r#"{"compilerOptions": {"rootDirs": []}}"#)]),
        "everything"
    );
    assert_eq!(reach(&[lib, calm, ("tsconfig.json", r#"{"extends": "./generated.json"}"#)]), "everything");
}

/// Whether an edit of `changed` reaches a file that has only `import`.
fn is_reached(changed: &str, import: &str, others: &[(&str, &str)]) -> bool {
    let user = format!("{import}\nexport {{}};");
    let files = [(changed, "export const n = «1¦''»;"), ("user.tsx", &user), ("margin.ts", "export {};")];
    let reach = reach(&[&files, others].concat());
    reach == "everything" || reach.contains("user.tsx")
}

#[test]
fn every_config_of_the_project_decides_what_an_import_means() {
    let suffixes = r#"{"compilerOptions": {"moduleSuffixes": [".ios", ""]}}"#;
    let reaches = |others: &[(&str, &str)]| is_reached("margin.ios.ts", "import './margin';", others);
    assert!(!reaches(&[("tsconfig.json", "{}"), ("config/native.json", suffixes)]));
    for (config, manifest) in [
        (r#"{"extends": ["./empty", "@app/config/native.json"]}"#, r#"{"name": "@app/config"}"#),
        (r#"{"extends": "config"}"#, r#"{"name": "config", "tsconfig": "native.json"}"#),
        (
            r#"{"extends": "config/x/native"}"#,
            r#"{"name": "config", "exports": {"./x/*": {"default": "./*.json"}}}"#,
        ),
        (r#"{"references": [{"path": "config/native.json"}]}"#, "{}"),
        (r#"{"extends": "installed/native.json"}"#, "{}"),
        (r#"{"extends": "./node_modules/installed/native.json"}"#, "{}"),
    ] {
        let base = ("config/native.json", suffixes);
        let others =
            [("tsconfig.json", config), ("config/package.json", manifest), ("empty.json", "{}"), base];
        assert!(reaches(&others), "{config}");
    }
    let installed = [("tsconfig.json", r#"{"extends": "installed/base.json"}"#)];
    assert!(is_reached("generated/a.css.d.ts", "import './a.css';", &installed));
    assert!(!is_reached("margin.test.ts", "import './margin';", &installed));
    assert!(is_reached(
        "types/lib.ts",
        "import './lib';",
        &[("lib/package.json", r#"{"types": "../types/lib.ts"}"#), ("lib/index.js", "export {};")]
    ));
}

#[test]
fn installed_packages_and_the_compiler_import_the_project_too() {
    let manifest =
        ("package.json", r#"{"dependencies": {"cart": "1", "motor": "1", "fork": "file:vendor/fork"}}"#);
    let reaches = |changed, import, options: &str| {
        is_reached(
            changed,
            import,
            &[manifest, ("tsconfig.json", &format!(r#"{{"compilerOptions": {{{options}}}}}"#))],
        )
    };
    assert!(reaches("shims/speed.ts", "", r#""paths": {"motor/*": ["./shims/*"]}"#));
    assert!(reaches("shims/motor.ts", "", r#""paths": {"motor": ["./shims/motor.ts"]}"#));
    assert!(reaches("shims/size.d.ts", "import 'cart';", r#""paths": {"wheel/*": ["./shims/*"]}"#));
    assert!(reaches("typings/wheel/index.d.ts", "import 'cart';", r#""typeRoots": ["typings"]"#));
    assert!(reaches("src/motor.ts", "import 'cart';", r#""baseUrl": "src""#));
    assert!(reaches("vendor/fork/index.ts", "import 'cart';", ""));
    assert!(reaches("shims/jsx.ts", "", r#""paths": {"react/jsx-runtime": ["./shims/jsx.ts"]}"#));
    assert!(reaches("shims/helpers.ts", "", r#""paths": {"tslib": ["./shims/helpers.ts"]}"#));
    assert!(!reaches(
        "src/app/a.ts",
        "import 'cart';",
        r#""baseUrl": "src", "paths": {"@app/*": ["./app/*"]}"#
    ));
}

#[test]
fn python_edits_that_no_other_file_sees() {
    assert_each(
        "lib.py",
        "lib.py",
        &[
            "«¦# note\n»a = 1«¦  # one»\n",
            "«¦# note\n»",
            "def f(a):\n«¦    # note\n»    return a\n«¦    # more\n\n»b = 1\n",
            "def f(a):\n    '''«Old¦New».'''\n    return g(«¦\n        »a)\n",
            "def f(a):\n«  ¦    »return a\n",
            "a = 1 + «¦\\\n    »2\n",
            "def f(a: int) -> int:\n    «return 1¦b = a\n    return b»\n",
            "class A:\n    @property\n    def m(self) -> int:\n        «¦self.items[0] = 1\n        »return self.x\n",
            "def f() -> Iterator[int]:\n    yield «1¦2»\n",
        ],
    );
}

#[test]
fn python_edits_that_importers_see() {
    let method = |body: &str| format!("class A:\n    def m(self) -> None:\n        {body}\n");
    let methods = [
        "self.litres = «40¦'full'»",
        "x = «40¦'full'»\n        self.litres = x",
        "(a, self.b) = «1¦''», «1¦''»",
        "for self.a in «[1]¦['']»: pass",
        "with «a¦b» as self.a: pass",
        "A.count = «1¦''»",
        "«...¦print()»",
        "«raise NotImplementedError¦print()»",
    ]
    .map(method);
    assert_each("lib.py", "lib.py user.py", &methods.each_ref().map(String::as_str));
    assert_each(
        "lib.py",
        "lib.py user.py",
        &[
            "def f(a: int):\n    return «1¦''»\n",
            "def f() -> None:\n    global a\n    a = «1¦''»\n",
            "def f():\n    a = 1\n    def g() -> None:\n        nonlocal a\n        a = «1¦''»\n    return a\n",
            "async def f() -> AsyncIterator[int]:\n    «print()¦yield 1»\n",
            "async def f() -> AsyncIterator[int]:\n    «lambda: ¦»(yield 1)\n",
            "a = []  # type: list[«int¦str»]\n",
            "def f() -> None:\n«¦    # pyright: strictListInference=true\n»    print()\n",
            "«¦@cache\n»def f() -> None:\n    print()\n",
            "__all__ = ['«a¦b»']\n",
            "class A:\n    a = 1\n«    ¦»b = 2\n",
            "def f() -> None:\n    if a:\n        print()\n«    ¦  »b = 2\n",
            "a =« ¦\n»b\n",
            "a = '\\n« ¦  »'\n",
            "def f() -> None:\n    print(«)¦»\n",
        ],
    );
}

#[test]
fn python_imports_are_followed_in_every_spelling() {
    let reaches = |changed: &str, import: &str| {
        let mut files = vec![("src/pkg/sub/user.py", import), ("far.py", "from pkg.sub.user import x")];
        let others = ["src/pkg/__init__.py", "src/pkg/lib.py", "src/pkg/calm.py", "src/pkg/json.py"];
        files.extend(others.into_iter().filter(|path| *path != changed).map(|path| (path, "")));
        files.push((changed, "n = «1¦''»"));
        reach(&files).contains("far.py")
    };
    for import in [
        "import pkg.lib as l",
        "from pkg import (calm, lib as l)",
        "from pkg import *",
        "from .. import lib",
        "from .. import *",
        "from ..lib import n",
        "import lib",
        "def f() -> None:\n    from pkg.lib import n",
        "def broken(:",
        "lib = importlib.import_module('pkg.lib')",
    ] {
        assert!(reaches("src/pkg/lib.py", import), "{import}");
    }
    assert!(reaches("src/pkg/__init__.py", ""));
    for import in ["import pkg.calm", "from .. import calm", "import requests", "import os"] {
        assert!(!reaches("src/pkg/lib.py", import), "{import}");
    }
}

#[test]
fn python_files_that_come_go_or_stand_in_for_others() {
    let rest = [("pkg/__init__.py", ""), ("user.py", "from pkg import new"), ("calm.py", "import os")];
    let with = |file| reach(&[rest[0], rest[1], rest[2], file]);
    assert_eq!(with(("pkg/new.py", "«absent¦»")), "pkg/new.py user.py");
    assert_eq!(with(("pkg/sub/__init__.py", "«absent¦»")), "everything");
    assert_eq!(with(("requests.py", "«absent¦»")), "everything");
    for path in [
        "__builtins__.pyi",
        "typings/builtins.pyi",
        "types.py",
        "json/__init__.py",
        "typings/motor/__init__.pyi",
        "motor-stubs/speed.pyi",
        "motor.pyi",
    ] {
        assert_eq!(with((path, "n: «int¦str»")), "everything", "{path}");
    }
    assert_eq!(with(("pkg/os.py", "n: «int¦str»")), "pkg/os.py");
    let library = [("pyproject.toml", ""), ("lib.py", "n = «1¦''»"), ("user.py", "import plugin"), rest[2]];
    assert_eq!(reach(&library), "lib.py user.py");
    for namesake in ["plugin/data.py", "app/plugin/__init__.py"] {
        assert_eq!(reach(&[&library[..], &[(namesake, "")]].concat()), "lib.py user.py", "{namesake}");
    }
    assert_eq!(reach(&[&library[..], &[("src/plugin/__init__.py", "")]].concat()), "lib.py");
    assert_eq!(with(("pkg/native.pyi", "n: «int¦str»")), "pkg/native.pyi");
    let spread = [("one/space/lib.py", "n = «1¦''»"), ("two/space/user.py", "from .lib import n")];
    assert_eq!(reach(&spread), "one/space/lib.py two/space/user.py");
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let nested = |open: &str, close: &str| format!("{}«1¦2»{}", open.repeat(20_000), close.repeat(20_000));
    assert_each("lib.ts", "lib.ts user.ts", &[&format!("export const a = {};", nested("{a:\n", "}\n"))]);
    assert_each("lib.py", "lib.py user.py", &[&format!("a = {}", nested("[\n", "]\n"))]);
    let snapshot = Snapshot::of_texts([("a.ts", &*side(&nested("namespace a {\n", "}\n"), 0))]);
    assert!(Syntax::default().declarations(&snapshot, &RelPath::new("a.ts").unwrap()).is_some());
}
