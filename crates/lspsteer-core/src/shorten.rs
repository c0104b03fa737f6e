//! Makes long texts fit a note, and keeps the part that tells what is wrong.

use crate::quote;

/// The lengths to which a message's quoted types are cut, as far as it takes.
const QUOTED_BYTES: [usize; 3] = [100, 60, 36];
/// How much of what two texts share is shown around their difference.
const CONTEXT_BYTES: usize = 40;

/// A checker quotes long types first, and gives the cause last. So the types give way, and then the middle.
pub(crate) fn message(text: &str, limit: usize) -> String {
    let mut text = quote(text, usize::MAX);
    for most in QUOTED_BYTES {
        if text.len() > limit {
            text = with_short_quotes(&text, most);
        }
    }
    without_middle(&text, limit, limit / 3)
}

/// Two versions of a text, each cut to the part in which they differ if either is over `limit`.
pub(crate) fn difference(was: &str, now: &str, limit: usize) -> [String; 2] {
    let texts = [was, now].map(|text| quote(text, usize::MAX));
    if texts.iter().all(|text| text.len() <= limit) {
        return texts;
    }
    let [was, now] = texts.each_ref().map(|text| text.as_bytes());
    let front = was.iter().zip(now).take_while(|(old, new)| old == new).count();
    let back =
        was[front..].iter().rev().zip(now[front..].iter().rev()).take_while(|(old, new)| old == new).count();
    texts.each_ref().map(|text| {
        let start = text.floor_char_boundary(front.saturating_sub(CONTEXT_BYTES));
        let end = text.ceil_char_boundary((text.len() - back + CONTEXT_BYTES).min(text.len()));
        let name = &text[..text.floor_char_boundary(start.min(CONTEXT_BYTES))];
        let (before, after) =
            (if name.len() < start { "…" } else { "" }, if end < text.len() { "…" } else { "" });
        let room = limit - name.len();
        format!("{name}{before}{}{after}", without_middle(&text[start..end], room, room / 2))
    })
}

fn with_short_quotes(text: &str, most: usize) -> String {
    let (mut short, mut rest) = (String::new(), text);
    while let Some((open, close)) = first_quote(rest) {
        short += &rest[..=open];
        short += &without_middle(&rest[open + 1..close], most, most * 2 / 3);
        short += &rest[close..=close];
        rest = &rest[close + 1..];
    }
    short + rest
}

/// The places of its two marks. An apostrophe inside a word is neither.
fn first_quote(text: &str) -> Option<(usize, usize)> {
    let is_word = |character: char| character.is_alphanumeric();
    let mut marks = text.match_indices(['\'', '"', '`']).filter(|(at, _)| !text[..*at].ends_with(is_word));
    let (open, mark) = marks.next()?;
    let mut ends = text[open + 1..].match_indices(mark).map(|(at, _)| open + 1 + at);
    Some((open, ends.find(|at| !text[at + 1..].starts_with(is_word))?))
}

fn without_middle(text: &str, limit: usize, head: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let tail = text.ceil_char_boundary(text.len() - (limit - head - '…'.len_utf8()));
    format!("{}…{}", &text[..text.floor_char_boundary(head)], &text[tail..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_loses_its_types_before_its_words() {
        let long =
            format!("It doesn't exist in '{{ {} }}'. Did you mean 'firstname'?", "é: string; ".repeat(90));
        let short = message(&long, 200);
        assert!(
            short.starts_with("It doesn't exist in '{ é") && short.ends_with("}'. Did you mean 'firstname'?")
        );
        assert!(short.len() <= 200);
        assert!(message(&format!("{}the cause", "word ".repeat(200)), 200).ends_with("word the cause"));
    }

    #[test]
    fn two_long_texts_keep_their_name_and_what_differs() {
        let text = |key| format!("users = table({} {key}: 1, {})", "é: 1, ".repeat(90), "b: 1, ".repeat(90));
        let [was, now] = difference(&text("nickname"), &text("displayName"), 220);
        assert!(was.starts_with("users = table(") && was.contains("nickname") && was.len() < 230, "{was}");
        assert!(now.contains("displayName"), "{now}");
    }
}
