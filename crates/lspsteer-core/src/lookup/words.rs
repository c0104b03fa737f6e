//! Finds names and calls in source text of any language, by byte offset.
//!
//! This only chooses where to ask a language server. It decides nothing that the server does not confirm.

pub use crate::text::is_word_character;

/// How far a search for a bracket goes.
const REACH: usize = 4_000;
/// Words that a bracket follows without being called.
const NOT_CALLED: &[&str] = &[
    "if", "elif", "for", "while", "switch", "match", "catch", "return", "await", "yield", "in", "and", "or",
    "not", "typeof", "async", "function", "func", "fn",
];

/// A name in a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word<'a> {
    pub offset: usize,
    pub text: &'a str,
}

/// `name(`, with the offset just after the bracket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallSite<'a> {
    pub name: Word<'a>,
    pub arguments: usize,
}

/// What stands before a dot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receiver<'a> {
    Name(Word<'a>),
    Call(CallSite<'a>),
    Other,
}

impl Word<'_> {
    pub fn end(&self) -> usize {
        self.offset + self.text.len()
    }
}

/// The offsets at which `word` stands, other than as part of a longer name.
pub fn occurrences<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let joins =
        |left: &str, right: &str| left.ends_with(is_word_character) && right.starts_with(is_word_character);
    memchr::memmem::find_iter(text.as_bytes(), word.as_bytes())
        .take_while(|_| !word.is_empty())
        .filter(move |&at| !joins(&text[..at], word) && !joins(word, &text[at + word.len()..]))
}

pub fn mentions(text: &str, word: &str) -> bool {
    occurrences(text, word).next().is_some()
}

/// Every name in `text`, keywords included.
pub fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    text.split(|character| !is_word_character(character))
        .filter(|word| word.starts_with(|first: char| !first.is_numeric()))
        .map(move |word| Word { offset: word.as_ptr().addr() - text.as_ptr().addr(), text: word })
}

/// The name that holds `offset`, or ends there.
pub fn word_at(text: &str, offset: usize) -> Option<Word<'_>> {
    let start = text[..offset].trim_end_matches(is_word_character).len();
    let end = text.len() - text[offset..].trim_start_matches(is_word_character).len();
    (start < end).then(|| Word { offset: start, text: &text[start..end] })
}

/// Whether `offset` seems, from its own line, to be outside comments and strings.
pub fn is_code(text: &str, offset: usize) -> bool {
    // A minified line may be megabytes long, and is asked about for each of its names.
    let near = &text[text.floor_char_boundary(offset.saturating_sub(REACH / 4))..offset];
    let before = near.rsplit(['\n', '\r']).next().unwrap_or_default().trim_start();
    if before.starts_with("* ") {
        return false;
    }
    let mut quote = None;
    for (at, character) in before.char_indices() {
        match quote {
            Some(open) if character == open && !before[..at].ends_with('\\') => quote = None,
            Some(_) => {}
            // A Rust lifetime opens no string.
            None if character == '\'' && before[..at].ends_with(['&', '<']) => {}
            None if matches!(character, '"' | '\'') => quote = Some(character),
            None if ["//", "# ", "-- "].iter().any(|mark| before[at..].starts_with(mark)) => return false,
            None if before[at..].starts_with("/*") && !before[at..].contains("*/") => return false,
            None => {}
        }
    }
    quote.is_none()
}

/// The call of the name `word`, if a bracket follows it.
pub fn call_of<'a>(text: &'a str, word: Word<'a>) -> Option<CallSite<'a>> {
    let mut rest = &text[word.end()..];
    if let Some(generics) = rest.trim_start_matches("::").strip_prefix('<') {
        let line = generics.lines().next()?;
        rest = &generics[line.find(">(")? + 1..];
    }
    let rest = rest.trim_start_matches(['!', '?']).trim_start_matches('.').strip_prefix('(')?;
    (!NOT_CALLED.contains(&word.text)).then_some(CallSite { name: word, arguments: text.len() - rest.len() })
}

/// The innermost call whose arguments hold `offset`. The body of a callback is not among the arguments.
pub fn enclosing_call(text: &str, offset: usize) -> Option<CallSite<'_>> {
    let mut from = offset;
    loop {
        from = open_bracket(text, from).filter(|at| offset - at < REACH)?;
        let before = text[..from].trim_end();
        match text.as_bytes()[from] {
            b'{' if before.ends_with(')') || before.ends_with("=>") => return None,
            b'(' if let Some(call) = call_opened_at(text, from) => return Some(call),
            _ => {}
        }
    }
}

/// The value whose member starts at `offset`; `None` if no dot comes before it.
pub fn receiver(text: &str, offset: usize) -> Option<Receiver<'_>> {
    let before = &text[..offset];
    let value = ["->", "::", "."].iter().find_map(|dot| before.strip_suffix(dot))?;
    if value.ends_with('.') {
        return None;
    }
    let value = value.trim_end_matches(['?', '!']).trim_end();
    Some(if value.ends_with(')') {
        let call = open_bracket(text, value.len() - 1).and_then(|at| call_opened_at(text, at));
        call.map_or(Receiver::Other, Receiver::Call)
    } else {
        word_at(value, value.len()).map_or(Receiver::Other, Receiver::Name)
    })
}

/// `rest`, the end of a line, cut down to the brackets that pair with ones elsewhere.
pub fn unpaired_brackets(rest: &str) -> String {
    let mut unpaired = String::new();
    for (_, bracket) in brackets(rest, rest.len()) {
        if ")]}".contains(bracket) && unpaired.ends_with(['(', '[', '{']) {
            unpaired.pop();
        } else {
            unpaired.push(bracket);
        }
    }
    unpaired
}

/// The brackets in code that come shortly before `end`.
fn brackets(text: &str, end: usize) -> impl DoubleEndedIterator<Item = (usize, char)> {
    let start = text.floor_char_boundary(end.saturating_sub(REACH));
    let characters = text[start..end].char_indices().map(move |(at, character)| (start + at, character));
    characters.filter(|(at, character)| "()[]{}".contains(*character) && is_code(text, *at))
}

fn call_opened_at(text: &str, bracket: usize) -> Option<CallSite<'_>> {
    let mut before = &text[..bracket];
    if before.ends_with('>') {
        let mut depth = 0;
        let start = before.rfind(|character| {
            depth += i32::from(character == '>') - i32::from(character == '<');
            depth == 0 || character == '\n'
        })?;
        before = before[..start].trim_end_matches("::");
    }
    let before = before.trim_end_matches(['!', '?', '.']);
    let name = word_at(before, before.len()).filter(|word| !NOT_CALLED.contains(&word.text))?;
    Some(CallSite { name, arguments: bracket + 1 })
}

/// The nearest bracket before `offset` that is still open there.
pub fn open_bracket(text: &str, offset: usize) -> Option<usize> {
    let mut depth = 0_usize;
    for (at, bracket) in brackets(text, offset).rev() {
        match depth.checked_sub(1) {
            _ if ")]}".contains(bracket) => depth += 1,
            Some(outer) => depth = outer,
            None => return Some(at),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn callee(marked: &str) -> Option<String> {
        let text = marked.replace('|', "");
        enclosing_call(&text, marked.find('|').unwrap()).map(|call| call.name.text.to_owned())
    }

    #[test]
    fn a_name_is_not_found_inside_a_longer_one() {
        assert_eq!(occurrences("été étés _été a.été", "été").collect::<Vec<_>>(), [0, 22]);
        assert!(mentions("cart.total", "cart."));
        assert!(!mentions("anything", ""));
    }

    #[test]
    fn the_enclosing_call_is_found_through_nested_brackets() {
        assert_eq!(callee("a.send(f(1), { to: [|x] })").as_deref(), Some("send"));
        assert_eq!(callee("make<Map<A, B>>(\")\", (|1))").as_deref(), Some("make"));
        assert_eq!(callee("Tide(12|)").as_deref(), Some("Tide"));
        assert_eq!(callee("if (|x) {}"), None);
        assert_eq!(callee("items.map((item) => { |x })"), None);
    }

    #[test]
    fn a_receiver_is_a_name_or_a_call() {
        let text = "berth?.depth + find(id)\n  .name + [...rest]";
        let at = |word| receiver(text, text.find(word).unwrap());
        assert!(matches!(at("depth"), Some(Receiver::Name(Word { text: "berth", .. }))));
        assert!(matches!(at("name"), Some(Receiver::Call(call)) if call.name.text == "find"));
        assert_eq!((at("find"), at("rest")), (None, None));
    }

    #[test]
    fn only_brackets_that_pair_elsewhere_are_kept() {
        assert_eq!(unpaired_brackets("fee(a[0], \")\")) { // ("), "){");
    }

    #[test]
    fn comments_and_strings_are_not_code() {
        let text = "f('x', y) // z\nfn g<'a>(w: u8)";
        let codes = ["x", "y", "z", "w"].map(|word| is_code(text, text.find(word).unwrap()));
        assert_eq!(codes, [false, true, false, true]);
    }
}
