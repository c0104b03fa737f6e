//! What `declarations` lists, and where.

use lspsteer_core::{Declaration, Position, RelPath, Snapshot};
use lspsteer_syntax::Syntax;

fn declarations(path: &str, text: &str) -> Option<Vec<Declaration>> {
    let snapshot = Snapshot::of_texts([(path, text)]);
    Some(Syntax::default().declarations(&snapshot, &RelPath::new(path)?)?.to_vec())
}

fn listing(path: &str, text: &str) -> Vec<String> {
    let line =
        |d: Declaration| format!("{} {} | {}", if d.is_function { "fn" } else { "--" }, d.name, d.signature);
    declarations(path, text).into_iter().flatten().map(line).collect()
}

#[test]
fn typescript() {
    let text = "export async function tideAt(\n  hour: number, // local time\n  port?: string,\n): Promise<number> { const local = 1; }
export const half = <T,>(x: T): T => x, LIMIT = 3;
export default abstract class Cart<T> extends Base { private items: T[] = []; total(): number { return 0 } }
export interface Berth { depth?: number; moor(boat: Boat): void }
export type Id = string | number;
enum Side { Port, Starboard = 2 }
declare namespace Sea { function wave(): void; }
export const api = { get(id: Id) { return id }, size: 1 };";
    assert_eq!(
        listing("a.ts", text),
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
fn javascript() {
    let text = "const View = props => <p>{props.a}</p>;\nexports.area = function (r) { return r };\nmodule.exports = { twice(x) {} };";
    assert_eq!(listing("a.js", text), ["fn View | View(props)", "fn area | area(r)", "fn twice | twice(x)"]);
}

#[test]
fn python() {
    let text = "LIMIT: int = 3\nif WINDOWS:\n    a, b = 1, 2\n@cache\nasync def tide_at(\n    hour: int,  # local\n) -> float:\n    local = 1
class Tank(Base):\n    kind = 'oil'\n    def __init__(self):\n        self.litres = 40\ntype Pair[T] = tuple[T, T]\n";
    assert_eq!(
        listing("a.py", text),
        [
            "-- LIMIT | LIMIT: int",
            "-- a | a",
            "-- b | b",
            "fn tide_at | tide_at(hour: int) -> float",
            "-- Tank | class Tank(Base)",
            "-- Tank.kind | kind = 'oil'",
            "fn Tank.__init__ | __init__(self)",
            "-- Tank.litres | litres = 40",
            "-- Pair | type Pair[T] = tuple[T, T]",
        ]
    );
}

#[test]
fn positions_count_characters_whatever_the_line_ends() {
    let clean = "/* é🍜 */ export function f() {\n}\nconst x = 1;\n";
    let found = declarations("a.ts", clean).unwrap();
    assert_eq!(found[0].position, Position { line: 1, column: 26 });
    assert_eq!((found[0].range.start.column, found[0].range.end), (10, Position { line: 2, column: 2 }));
    assert_eq!(declarations("a.ts", &format!("\u{feff}{}", clean.replace('\n', "\r\n"))).unwrap(), found);
}

#[test]
fn other_languages_have_none() {
    assert_eq!(declarations("a.rs", "fn main() {}"), None);
}
