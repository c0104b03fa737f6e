//! What is declared, and how far an edit reaches. In a source, `«old¦new»` is the edit.

use lspsteer_core::Position;

use super::TypeScript;
use crate::syntax::{Grain, testing};
use crate::typescript::installed::Installed;

fn reach(files: &[(&str, &str)]) -> String {
    testing::reach(&TypeScript, &Installed::default(), Grain::Declaration, files)
}

fn importers(files: &[(&str, &str)]) -> String {
    testing::reach(&TypeScript, &Installed::default(), Grain::File, files)
}

fn assert_each(name: &str, expected: &str, edits: &[&str]) {
    testing::assert_each_reaches(expected, edits, |edit| {
        reach(&[
            (name, &format!("{edit}\nexport {{}};")),
            ("user.ts", "import * as lib from './lib'; show(lib);"),
            ("other.ts", "export {};"),
        ])
    });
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
            "export const f: Either = () => «1¦'1'»;",
            "export class A { x: Either = «1¦'1'» }",
            "let version = '«1¦2»'; export const f = () => version;",
            "import { a«¦, b» } from './other';«¦ import type { C } from './other';»",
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
            "export let a = «1¦'1'»;",
            "export let a = '«1¦2»' as const;",
            "let a: '1' | '2' = '«1¦2»'; export const b = a;",
            "let x: string | number = g(); x = 1; export const h = () => x; function f(): void { «¦[x] = ['']» }",
            "export function p(x: unknown) { const f = (): void => { «¦x = 1» }; return typeof x === 'string' }",
            "((): void => { «¦if (!x) throw 1» })(); export const y = x;",
            "export const a = make({ m(): number { return «1¦this.n» } });",
            "export const f: Either = () => «1¦'1'»; export const g = f;",
            "export const { a }: { a: string | number } = lazily(() => ({ a: «1¦'1'» }));",
            "let x: string | number; const o: {} = (x = lazily(() => «1¦'1'»)); export const y = x;",
            "const o: {} = (assertIs(x, () => «1¦'1'»), 1); export const y = x;",
            "const a = []; const o: {} = a.push(lazily(() => «1¦'1'»)); export const y = a;",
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
            "declare module 'installed' { interface A { a: «1¦2» } }",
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
            "export declare module 'installed' { interface A { a: «1¦2» } }",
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
    assert_eq!(reach(&[("new.ts", "«absent¦const a = 1;»"), other]), "everything");
    assert_eq!(reach(&[("other.d.ts", "«absent¦export {};»"), other]), "everything");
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
        ("run.js", "require('./b');"),
    ];
    assert_eq!(reach(&files), "a.js b.js run.js");
}

#[test]
fn typescript_imports_are_followed_in_every_spelling() {
    let manifest = ("package.json", r#"{"dependencies": {"react": "19", "alias": "workspace:other@*"}}"#);
    let config = ("tsconfig.json", "\u{feff}{ // shared\n \"extends\": \"./base\", }");
    let base = ("base.json", r#"{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}"#);
    let reaches = |import: &str| {
        let lib = ("src/lib/index.ts", "export const n = «1¦''»;");
        let far = ("far.ts", "export * from './src/user.js';");
        importers(&[manifest, config, base, lib, ("src/calm.ts", "export {};"), ("src/user.ts", import), far])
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
    assert_eq!(importers(&[lib, manifest, app, calm]), "app/mast.ts units/src/convert.ts");
    let plugin = [("package.json", r#"{"dependencies": {"plugin": "1"}}"#), ("b.ts", "import 'plugin';")];
    assert_eq!(importers(&[lib, manifest, plugin[0], plugin[1], calm]), "b.ts units/src/convert.ts");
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
    let reach = importers(&[&files, others].concat());
    reach == "everything" || reach.contains("user.tsx")
}

#[test]
fn every_config_of_the_project_decides_what_an_import_means() {
    let suffixes = r#"{"compilerOptions": {"moduleSuffixes": [".ios", ""]}}"#;
    let reaches = |others: &[(&str, &str)]| is_reached("margin.ios.ts", "import './margin';", others);
    assert!(!reaches(&[("tsconfig.json", "{}")]));
    assert!(reaches(&[("build.json", suffixes)]));
    for base in ["installed/native.json", "./node_modules/installed/native.json"] {
        assert!(reaches(&[("tsconfig.json", &format!(r#"{{"extends": "{base}"}}"#))]), "{base}");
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
fn a_change_goes_on_only_through_declarations_that_show_it() {
    let files = [
        ("lib.ts", "export function size(): «number¦string» { throw 1 }\nexport const other = 1;"),
        ("index.ts", "export * as lib from './lib';"),
        ("inferred.ts", "import { lib } from './index'; export const a = lib.size(); export const b = 1;"),
        ("declared.ts", "import { size } from './lib'; export function c(): void { size() }"),
        ("other.ts", "import { lib } from './index'; export const d = lib.other;"),
        ("uses_a.ts", "import { a } from './inferred';"),
        ("uses_b.ts", "import { b } from './inferred';"),
        ("uses_c.ts", "import { c } from './declared';"),
    ];
    assert_eq!(reach(&files), "declared.ts inferred.ts lib.ts uses_a.ts");
}

#[test]
fn an_augmentation_changes_the_declaration_that_it_adds_to() {
    let files = [
        ("add.ts", "export {}; declare module './index' { interface A { a: «1¦2» } }"),
        ("index.ts", "export * from './lib';"),
        ("lib.ts", "export interface A {} export interface B {} export declare const a: A;"),
        ("uses_a.ts", "import { a } from './lib';"),
        ("uses_b.ts", "import { B } from './lib';"),
    ];
    assert_eq!(reach(&files), "add.ts index.ts lib.ts uses_a.ts");
}

#[test]
fn additions_reach_only_what_could_name_them() {
    let with = |files: &[(&str, &str)]| {
        let project = [
            ("tsconfig.json", r#"{"include": ["src"], "compilerOptions": {"paths": {"@/*": ["./src/*"]}}}"#),
            ("package.json", r#"{"dependencies": {"first": "1", "second": "1", "third": "1"}}"#),
            ("src/a.ts", "import 'first'; import 'second'; export const a = 1;"),
            ("src/early.ts", "import { added } from './index';"),
            ("src/calm.ts", "import * as all from './index'; export const calm = all.a;"),
            ("src/adds.ts", "export {}; declare global { var n: 1 }"),
            ("tools/adds.ts", "export {}; declare global { var n: 2 }"),
            ("src/index.ts", "export * from './a';"),
        ];
        reach(&[&project[..], files].concat())
    };
    assert_eq!(
        with(&[("src/index.ts", "export * from './a'; «¦export const added = 1;»")]),
        "src/early.ts src/index.ts"
    );
    let new = ("src/new.ts", "«absent¦import 'second'; import '@/adds'; export const added = 1;»");
    assert_eq!(with(&[new]), "src/new.ts");
    let index = ("src/index.ts", "export * from './a'; «¦export * from './new';»");
    assert_eq!(with(&[new, index]), "src/early.ts src/index.ts src/new.ts");
    for import in ["'./missing'", "'./style.css'", "'node:fs'", "'first'"] {
        assert_eq!(
            with(&[("src/z.ts", &format!("export {{}}; «¦import {import};»"))]),
            "src/z.ts",
            "{import}"
        );
    }
    for import in ["'third'", "'../tools/adds'", "'./data.json'", "'./View.vue'"] {
        let files = [("src/z.ts", &*format!("export {{}}; «¦import {import};»")), ("src/View.vue", "")];
        assert_eq!(with(&files), "everything", "{import}");
    }
    assert_eq!(with(&[("src/0.ts", "«absent¦import 'second';»")]), "everything");
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let nested = |open: &str, close: &str| format!("{}«1¦2»{}", open.repeat(20_000), close.repeat(20_000));
    assert_each("lib.ts", "lib.ts user.ts", &[&format!("export const a = {};", nested("{a:\n", "}\n"))]);
    for link in ["!", "a => ", "a ? b : ", "1 + "] {
        assert_each(
            "lib.ts",
            "lib.ts user.ts",
            &[&format!("export const a = {}«1¦2»;", link.repeat(20_000))],
        );
    }
    assert!(
        testing::declarations(&TypeScript, "a.ts", &testing::side(&nested("namespace a {\n", "}\n"), 0))
            .is_some()
    );
}

#[test]
fn typescript_declarations() {
    let text = "export async function tideAt(\n  hour: number, // local time\n  port?: string,\n): Promise<number> { const local = 1; }
export const half = <T,>(x: T): T => x, LIMIT = 3;
export default abstract class Cart<T> extends Base { private items: T[] = []; total(): number { return 0 } }
export interface Berth { depth?: number; moor(boat: Boat): void }
export type Id = string | number;
enum Side { Port, Starboard = 2 }
declare namespace Sea { function wave(): void; }
export const api = { get(id: Id) { return id }, size: 1 };";
    assert_eq!(
        testing::listing(&TypeScript, "a.ts", text),
        [
            "fn tideAt | tideAt(hour: number, port?: string): Promise<number>",
            "fn half | half<T,>(x: T): T",
            "-- LIMIT | LIMIT = 3",
            "-- Cart | abstract class Cart<T> extends Base",
            "-- Cart.items | items: T[]",
            "fn Cart.total | total(): number",
            "-- Berth | interface Berth",
            "-- Berth.depth | depth?: number",
            "fn Berth.moor | moor(boat: Boat): void",
            "-- Id | type Id = string | number",
            "-- Side | enum Side",
            "-- Side.Port | Port",
            "-- Side.Starboard | Starboard = 2",
            "-- Sea | namespace Sea",
            "fn Sea.wave | wave(): void",
            "-- api | api = {…}",
            "fn api.get | get(id: Id)",
            "-- api.size | size = 1",
        ]
    );
}

#[test]
fn javascript_declarations() {
    let text = "const View = props => <p>{props.a}</p>;\nexports.area = function (r) { return r };\nmodule.exports = { twice(x) {} };";
    assert_eq!(
        testing::listing(&TypeScript, "a.js", text),
        ["fn View | View(props)", "fn area | area(r)", "fn twice | twice(x)"]
    );
}

#[test]
fn positions_count_characters_whatever_the_line_ends() {
    let clean = "/* é🍜 */ export function f() {\n}\nconst x = 1;\n";
    let found = testing::declarations(&TypeScript, "a.ts", clean).unwrap();
    assert_eq!(found[0].position, Position { line: 1, column: 26 });
    assert_eq!((found[0].range.start.column, found[0].range.end), (10, Position { line: 2, column: 2 }));
    assert_eq!(
        testing::declarations(&TypeScript, "a.ts", &format!("\u{feff}{}", clean.replace('\n', "\r\n")))
            .unwrap(),
        found
    );
}
