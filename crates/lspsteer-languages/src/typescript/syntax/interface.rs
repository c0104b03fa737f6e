//! Parses a TypeScript or JavaScript file for what others can see of it.
//!
//! This takes oxc's parser. Tree-sitter's grammar rejects valid code, such as `<in out T>`, and then loses names.

use oxc_allocator::Allocator;
use oxc_parser::config::TokensParserConfig;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

use super::imports::Imports;
use super::statements::Reader;
use super::{DECLARATIONS, JAVASCRIPT, TSX};
use crate::syntax::names::Names;
use crate::syntax::source::{File, LARGEST_SOURCE, plain};
use crate::syntax::{Interface, Visibility};

/// The parser and the walk recurse as deeply as the code is nested. A stack takes memory only where it is used.
const STACK_FOR_A_BYTE: usize = 1 << 10;
const LEAST_STACK: usize = 64 << 20;
const MOST_OPEN_BRACKETS: i32 = 2_000;

pub(super) fn interface(file: &File<'_>) -> Option<Interface> {
    if file.text.len() > LARGEST_SOURCE {
        return None;
    }
    let text = plain(file.text);
    let source_type = match file.grammar.name {
        name if name == JAVASCRIPT.name => SourceType::jsx(),
        name if name == TSX.name => SourceType::tsx(),
        name if name == DECLARATIONS.name => SourceType::d_ts(),
        _ => SourceType::ts(),
    };
    if is_deeply_nested(&text) {
        return Some(from_text(&text));
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(LEAST_STACK + text.len() * STACK_FOR_A_BYTE);
        thread.spawn_scoped(scope, || parse(&text, source_type)).ok()?.join().ok()
    })
}

fn parse(text: &str, source_type: SourceType) -> Interface {
    let allocator = Allocator::default();
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens: false,
        ..ParseOptions::default()
    };
    let parser = Parser::new(&allocator, text, source_type.with_unambiguous(true));
    let parsed = parser.with_options(options).with_config(TokensParserConfig).parse();
    if parsed.panicked {
        return from_text(text);
    }
    let interface = Reader::read(&parsed.program, &parsed.tokens);
    // The compiler recovers from an error in its own way.
    if parsed.diagnostics.has_errors() {
        Interface { names: Names::opaque(text), ..interface }
    } else {
        interface
    }
}

/// For a file with no tree.
fn from_text(text: &str) -> Interface {
    let mut imports = Imports::default();
    let mut lines = text.lines().map(str::trim_start);
    lines
        .by_ref()
        .filter(|line| line.starts_with(['/', '*']))
        .for_each(|line| imports.read_comment(line, true));
    imports.read_text(text);
    let starts_module = |line: &str| {
        ["import ", "export ", "module.exports", "exports."].iter().any(|start| line.starts_with(start))
    };
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let augments =
        words.windows(2).any(|pair| matches!(pair, ["declare", "global" | "module"] | ["as", "namespace"]));
    let visibility = match (text.lines().any(starts_module), augments) {
        (false, _) => Visibility::Global,
        (true, true) => Visibility::Augmenting,
        (true, false) => Visibility::Imported,
    };
    Interface {
        names: Names::opaque(text),
        directives: imports.directives,
        imports: Some(imports.into_list()),
        visibility,
    }
}

fn is_deeply_nested(text: &str) -> bool {
    let mut depths = text.bytes().scan(0, |depth, byte| {
        *depth = (*depth + i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte))).max(0);
        Some(*depth)
    });
    depths.any(|depth| depth > MOST_OPEN_BRACKETS)
}
