//! Cuts what servers print about a declaration down to one short line, and reads types out of it.

use super::words::{mentions, occurrences, words};
use crate::{Lines, Position, Range, quote};

const LONGEST: usize = 240;
const LEADING_KEYWORDS: &[&str] =
    &["pub(crate) ", "pub ", "export ", "function ", "def ", "const ", "let ", "var ", "mut ", "field "];
const BUILT_IN: &str = "string number boolean bigint true false String Number Array ReadonlyArray Map Set Date RegExp \
    str int float bool bytes complex list dict tuple set frozenset Literal LiteralString Vec HashMap";
/// Types that hold the value which the code most likely meant, with whether it is their last argument.
const WRAPPERS: &[(&str, bool)] = &[
    ("Promise", false),
    ("PromiseLike", false),
    ("Future", false),
    ("Task", false),
    ("Awaitable", false),
    ("Coroutine", true),
    ("CoroutineType", true),
    ("Option", false),
    ("Result", false),
];

/// `(alias) function find(\n  id: string,\n): User\nimport find` becomes `find(id: string): User`.
pub fn one_line(declaration: &str) -> String {
    quote(&uncut(declaration), LONGEST)
}

fn uncut(declaration: &str) -> String {
    let lines = declaration.lines().map(|line| line.split(" // ").next().unwrap_or(line));
    let kept: Vec<_> = lines.filter(|line| !line.starts_with("import ") && !line.starts_with("//")).collect();
    let joined = joined(&kept.join(" "));
    let mut line = joined.as_str();
    while let Some(rest) =
        without_label(line).or_else(|| LEADING_KEYWORDS.iter().find_map(|keyword| line.strip_prefix(keyword)))
    {
        line = rest;
    }
    // pyright spells out the type of `self`, which nobody passes.
    match line.split_once("(self: Self@") {
        Some((name, rest)) => {
            let others = rest.trim_start_matches(|character| !",)".contains(character));
            quote(&format!("{name}({}", others.trim_start_matches(", ")), usize::MAX)
        }
        None => quote(line, usize::MAX),
    }
}

/// `name` with its type, from a server's description that may or may not hold the name.
pub fn member(name: &str, description: &str) -> String {
    named(name, one_line(description))
}

/// As `member`, for what is called. If it is long, it keeps the parameters that `message` names, or else the one at
/// `index`, and as many of the first as there is room for.
pub fn callee(name: &str, description: &str, message: &str, index: usize) -> String {
    let line = named(name, uncut(description));
    let Some(open) = line.find('(').filter(|_| line.len() > LONGEST) else { return quote(&line, LONGEST) };
    let (mut parameters, mut rest) = (Vec::new(), &line[open + 1..]);
    while let Some(end) =
        top_level(rest, |character| ",)".contains(character)).filter(|_| !rest.starts_with(')'))
    {
        parameters.push(rest[..end].trim());
        rest = rest[end..].strip_prefix(',').unwrap_or(&rest[end..]);
    }
    let is_named = |parameter: &str| {
        let name = words(parameter).next().map_or("", |word| word.text);
        ['"', '\'', '`'].iter().any(|mark| message.contains(&format!("{mark}{name}{mark}")))
    };
    let has_name = parameters.iter().any(|parameter| is_named(parameter));
    let (mut shown, mut bytes) = (Vec::new(), 0);
    for (at, parameter) in parameters.into_iter().enumerate() {
        bytes += parameter.len() + 2;
        let is_kept = bytes <= LONGEST / 4 || if has_name { is_named(parameter) } else { at == index };
        shown.push(if is_kept { quote(parameter, LONGEST / 2) } else { "…".to_owned() });
    }
    shown.dedup_by(|later, earlier| later == "…" && earlier == "…");
    quote(&format!("{}({}{rest}", quote(&line[..open], LONGEST / 5), shown.join(", ")), LONGEST)
}

/// How many arguments are complete in `text`, which follows a call's bracket.
pub fn count_arguments(text: &str) -> usize {
    let next = |rest: &&str| {
        top_level(rest, |character| character == ',').map(|comma| text.len() - rest.len() + comma + 1)
    };
    std::iter::successors(Some(text), |rest| next(rest).map(|start| &text[start..])).count() - 1
}

/// Whether every programmer knows the members of this type.
pub fn is_built_in(type_name: &str) -> bool {
    let name = type_name.trim_start_matches("readonly ");
    let first = words(name).next().filter(|word| word.offset == 0).map_or("", |word| word.text);
    name.ends_with("[]")
        || name.starts_with(['"', '\''])
        || name.parse::<f64>().is_ok()
        || BUILT_IN.split_whitespace().any(|own| own == first)
}

fn named(name: &str, line: String) -> String {
    let declared = occurrences(&line, name).find(|&at| {
        let after = &line[at + name.len()..];
        let is_first = !line[..at].contains('(') || line.starts_with("func (");
        is_first && after.starts_with(['(', ':', '?', '<', '[', ' '])
    });
    match (declared, line.find('(')) {
        (Some(at), _) => line[at..].to_owned(),
        (None, Some(at)) if at == 0 || line[..at].ends_with("fn") || &line[..at] == "func" => {
            format!("{name}{}", &line[at..])
        }
        _ if line.is_empty() || line == name => name.to_owned(),
        _ => format!("{name}: {line}"),
    }
}

/// The type in `berth: Promise<Berth>`, `berth *Berth` or `struct Berth *berth`.
pub fn type_of(name: &str, description: &str) -> Option<String> {
    let line = one_line(description);
    if let Some(before) = line.strip_suffix(name).filter(|before| before.ends_with([' ', '*', '&']))
        && !mentions(before, name)
        && !["class ", "module ", "package ", "enum "].contains(&before)
    {
        return Some(before.trim_end().to_owned());
    }
    let declared = member(name, description);
    let after = declared.strip_prefix(name)?.trim_start_matches('?').strip_prefix([':', ' '])?;
    Some(after.trim().to_owned()).filter(|type_name| !type_name.is_empty())
}

pub fn return_type(signature: &str) -> Option<&str> {
    let open = signature.find('(')?;
    let close = open + 1 + top_level(&signature[open + 1..], |character| character == ')')?;
    Some(signature[close + 1..].trim_start_matches([':', ' ', '-', '=', '>'])).filter(|rest| !rest.is_empty())
}

/// `Berth` in `Promise<Berth>`, `CoroutineType[Any, Any, Berth]` or `impl Future<Output = Berth>`.
pub fn wrapped_type(type_name: &str) -> Option<&str> {
    let (outer, arguments) = type_name.split_once(['<', '['])?;
    let outer = words(outer).last()?.text;
    let (_, is_last) = WRAPPERS.iter().find(|(wrapper, _)| *wrapper == outer)?;
    let mut rest = &arguments[..top_level(arguments, |character| ">]".contains(character))?];
    while let Some(comma) = top_level(rest, |character| character == ',') {
        rest = if *is_last { &rest[comma + 1..] } else { &rest[..comma] };
    }
    let inner = rest.trim().trim_start_matches("Output = ");
    wrapped_type(inner).or(Some(inner))
}

/// The members in `type Boat = { size: number; name?: string }`.
pub fn literal_members(declaration: &str) -> Vec<String> {
    let body = declaration.split_once("= {").map_or(declaration.strip_prefix('{'), |(_, body)| Some(body));
    let mut rest = body.unwrap_or_default();
    let mut members = Vec::new();
    while let Some(end) = top_level(rest, |character| ";}".contains(character)) {
        members.push(quote(&rest[..end], LONGEST));
        rest = if rest[end..].starts_with(';') { &rest[end + 1..] } else { "" };
    }
    members.retain(|member| !member.is_empty());
    members
}

/// Whether a type says nothing, as when the name is unknown.
pub fn is_vague(type_name: &str) -> bool {
    matches!(type_name, "any" | "Any" | "Unknown" | "{unknown}" | "invalid type")
}

/// The source of the declaration at `start`, up to its body, without what stands on lines above its `name`.
pub fn header(lines: &Lines<'_>, start: Position, name: Position) -> String {
    let start = start.max(Position { column: 1, ..name });
    let before = lines.slice(Range { start, end: name }).len();
    let text = lines.slice(Range { start, end: Position { line: name.line + 20, column: 1 } });
    let body = top_level(&text[before..], |character| "{};\r\n".contains(character));
    quote(
        joined(&text[..body.map_or(text.len(), |at| before + at)]).trim_end_matches([':', ',', '=', ' ']),
        LONGEST,
    )
}

/// The last line of the declaration that starts on `first`, judged by indentation.
pub fn last_line(lines: &Lines<'_>, first: u32) -> u32 {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let outer = indent(lines.line(first));
    let filled = (first + 1..=lines.count()).filter(|&number| !lines.line(number).trim().is_empty());
    let inside = filled.take_while(|&number| {
        let line = lines.line(number);
        let continues = line.trim_start().starts_with([')', ']', '}', '{', '>']) || line.trim() == "where";
        indent(line) > outer || (indent(line) == outer && (continues || line.trim() == "end"))
    });
    inside.last().unwrap_or(first)
}

fn joined(text: &str) -> String {
    quote(text, 8 * LONGEST).replace("( ", "(").replace(", )", ")").replace(" )", ")")
}

/// TypeScript and pyright start with a kind in brackets: `(type alias) `.
fn without_label(line: &str) -> Option<&str> {
    let (label, rest) = line.strip_prefix('(')?.split_once(") ")?;
    let is_label =
        !label.is_empty() && label.chars().all(|letter| letter.is_ascii_lowercase() || letter == ' ');
    (is_label && !rest.starts_with(['-', '='])).then_some(rest)
}

/// The first character outside brackets that `is_wanted`.
fn top_level(text: &str, is_wanted: impl Fn(char) -> bool) -> Option<usize> {
    let mut depth = 0_usize;
    for (at, character) in text.char_indices() {
        let is_arrow = character == '>' && text[..at].ends_with(['=', '-']);
        match character {
            _ if is_arrow => {}
            _ if depth == 0 && is_wanted(character) => return Some(at),
            '<' if text[at + 1..].starts_with([' ', '<', '=', '-']) => {}
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_reads_the_same_from_any_server() {
        for (description, expected) in [
            ("(method) Cart.total(tax: number): number", "total(tax: number): number"),
            ("(alias) total(\n  tax: number,\n): number\nimport total", "total(tax: number): number"),
            ("(property) total?: number", "total?: number"),
            ("def total(total: int) -> int", "total(total: int) -> int"),
            ("(method) def total(self: Self@Cart, tax: int) -> int", "total(tax: int) -> int"),
            ("(total: int) -> int", "total(total: int) -> int"),
            ("func(total int) int", "total(total int) int"),
            ("func (c *Cart) total() int", "total() int"),
            ("fn(&self, u32) -> u32", "total(&self, u32) -> u32"),
            ("field total int // size=8", "total int"),
            ("u32", "total: u32"),
            ("", "total"),
        ] {
            assert_eq!(member("total", description), expected);
        }
    }

    #[test]
    fn the_wrapped_type_is_the_awaited_one() {
        for outer in
            ["Promise<Berth>", "CoroutineType[Any, Any, Berth]", "impl Future<Output = Result<Berth, E>>"]
        {
            assert_eq!(wrapped_type(outer), Some("Berth"));
        }
        assert_eq!(wrapped_type("Map<string, Berth>"), None);
        assert_eq!(return_type("f(g: () => void): Promise<Berth>"), Some("Promise<Berth>"));
        assert_eq!(type_of("berth", "var berth *Berth").as_deref(), Some("*Berth"));
        assert_eq!(type_of("berth", "// In main\nstruct Berth *berth").as_deref(), Some("struct Berth *"));
    }

    #[test]
    fn an_object_type_gives_its_members() {
        let members = literal_members("type Boat = {\n  size: { a: 1; b: 2 };\n  sail(): void;\n}");
        assert_eq!(members, ["size: { a: 1; b: 2 }", "sail(): void"]);
        assert!(literal_members("interface Boat").is_empty());
    }

    #[test]
    fn a_declaration_ends_where_its_indentation_does() {
        let lines = Lines::new("fn f(\n  a: u8,\n) -> u8 {\n\n  a\n}\n\nfn g() {}\n");
        assert_eq!(header(&lines, Position::START, Position { line: 1, column: 4 }), "fn f(a: u8) -> u8");
        assert_eq!((last_line(&lines, 1), last_line(&lines, 8)), (6, 8));
    }
}
