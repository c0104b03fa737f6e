use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::{Range, Severity};

/// Reads `«message|text»` as an error on `text`. Every error has the same code.
fn parse(marked: &str) -> (String, Vec<Diagnostic>) {
    let (mut text, mut spans) = (String::new(), Vec::new());
    let mut parts = marked.split('«');
    text.extend(parts.next());
    for part in parts {
        let (inside, rest) = part.split_once('»').unwrap();
        let (message, covered) = inside.split_once('|').unwrap_or(("wrong", inside));
        spans.push((text.len(), text.len() + covered.len(), message));
        text.extend([covered, rest]);
    }
    let lines = Lines::new(&text);
    let diagnostics = spans.into_iter().map(|(start, end, message)| Diagnostic {
        range: Range { start: lines.position(start), end: lines.position(end) },
        severity: Severity::Error,
        source: "test".into(),
        code: "1".into(),
        message: message.into(),
        is_syntax: false,
    });
    let diagnostics = diagnostics.collect();
    (text, diagnostics)
}

/// The places of the errors that nothing excuses.
fn introduced(old: &[(&str, &str)], new: &[(&str, &str)]) -> Vec<String> {
    type Files = Vec<(RelPath, (String, Vec<Diagnostic>))>;
    fn diagnostics(files: &Files) -> Diagnostics<'_> {
        files.iter().map(|(path, (_, found))| (path, found.iter().collect())).collect()
    }
    let read = |files: &[(&str, &str)]| -> Files {
        files.iter().map(|(path, text)| (RelPath::new(path).unwrap(), parse(text))).collect()
    };
    let snapshot = |files: &Files| {
        Arc::new(Snapshot::of_texts(files.iter().map(|(path, (text, _))| (path.as_str(), text.as_str()))))
    };
    let (old, new) = (read(old), read(new));
    let news = diagnostics(&new);
    let difference = Difference::new(snapshot(&old), snapshot(&new));
    let pairing = match_diagnostics(&difference, diagnostics(&old), &news);
    let flagged = news
        .iter()
        .flat_map(|(path, found)| found.iter().zip(&pairing.partners[path]).map(move |pair| (path, pair)));
    flagged
        .filter(|(_, (_, partner))| partner.is_none())
        .map(|(path, (new, _))| format!("{path}:{}", new.range.start.line))
        .collect()
}

fn introduced_in(old: &str, new: &str) -> Vec<String> {
    introduced(&[("a", old)], &[("a", new)])
}

#[test]
fn old_errors_survive_edits_around_and_inside_them() {
    for (old, new) in [
        ("let «a» = 1\n", "// note\n\nlet «a» = 1\n"),
        ("let «a» = 1\n", "\u{feff}if x {\r\n    let «a» = 1\r\n}\r\n"),
        ("f(«{ a }|b»)", "f(«{ a, c }|b»)"),
        ("f(n){let «s»=n;g(«'big'»)}", "f(n) {\n  let «s» = n;\n  g(«\"big\"»);\n}"),
        ("return jar.«on Jar|grams»;", "return vessel.«on Vessel|grams»;"),
        ("take(«not Jar|jar»)", "take(«not Vessel|vessel»)"),
        ("let «jar is Jar|jar»: Jar = 1", "let «pot is Pot|pot»: Pot = 1"),
        ("map(«x => x»)", "map(«(x) => x»)"),
        ("map(«(x) => x»)", "map(«x => x»)"),
        ("one()\n«two»()\nthree()\nfour()\nfive()\n", "one()\nthree()\nfour()\nfive()\n  «two»()\n"),
    ] {
        assert_eq!(introduced_in(old, new), [""; 0], "{new}");
    }
}

#[test]
fn a_fixed_error_does_not_excuse_another() {
    assert_eq!(introduced_in("let «a» = x\nlet b = 1\n", "let a = 1\nlet «b» = y\n"), ["a:2"]);
    assert_eq!(
        introduced_in("let «text is not int|a»: int = \"x\"\n", "let «int is not text|b»: text = 5 + 5\n"),
        ["a:1"]
    );
    assert_eq!(introduced_in("f(«a», b)", "f(1, «b»)"), ["a:1"]);
}

#[test]
fn only_the_added_copy_is_new() {
    assert_eq!(introduced_in("one {\n}\ntwo {\n «x»\n}\n", "one {\n «x»\n}\ntwo {\n «x»\n}\n"), ["a:2"]);
    assert_eq!(introduced(&[("a", "«x»\ny\n")], &[("a", "«x»\ny\n"), ("b", "«x»\ny\n")]), ["b:1"]);
}

#[test]
fn errors_follow_moved_files_and_moved_code() {
    let moved = introduced(
        &[("a", "use ./x\nlet «1|p» = 1\nq\nr\n")],
        &[("d/b", "use ../x\nlet «2|p» = 1\nq\nr\n«s»\n")],
    );
    assert_eq!(moved, ["d/b:5"]);
    let split = introduced(
        &[("a", "keep\nlet «p» = 1\n"), ("b", "other\n")],
        &[("a", "keep\n"), ("b", "other\nlet «p» = 1\n")],
    );
    assert_eq!(split, [""; 0]);
}

/// `name: a; b` is a function with those two lines, and a bare `a` is a line at the top level.
fn functions(outline: &str) -> String {
    let function = |part: &str| match part.split_once(": ") {
        Some((name, body)) => format!("function {name}() {{\n  {}\n}}\n", body.replace("; ", "\n  ")),
        None => format!("{part}\n"),
    };
    outline.split(" / ").map(function).collect()
}

/// For outlines of two files, with ` // ` between them.
fn count_introduced(old: &str, new: &str) -> usize {
    let texts = |outline: &str| outline.split(" // ").map(functions).collect::<Vec<_>>();
    let (old, new) = (texts(old), texts(new));
    let [old, new] = [&old, &new]
        .map(|texts| ["a", "b"].into_iter().zip(texts.iter().map(String::as_str)).collect::<Vec<_>>());
    introduced(&old, &new).len()
}

#[test]
fn a_like_line_in_code_that_did_not_move_is_new() {
    for (old, new) in [
        ("f: «return x» / g: one(); return 3", "f: return 1 / g: one(); «return x»"),
        ("f: «return x» / g: return 3", "f: return 1 / g: «return x»"),
        ("f: one(); «return x» / g: one(); return 3", "f: one(); return 1 / g: one(); «return x»"),
        ("f: «return x»", "f: return 1 / g: «return x»"),
        ("f: «return x»", "g: «return x» / f: return 1"),
        ("f: «return x» / g: return 3", "g: «return x»"),
        ("f: one(); «two()» / g: three()", "f: one() / g: three(); «two()»"),
        ("f: «return x» // g: return 3", "f: return 1 // g: «return x»"),
        ("f: «return x»", "f: return 1 // g: «return x»"),
        ("f: one(); «return x» // keep", "other // keep / g: two(); «return x»"),
        ("«let a = x» / keep // other", "let a = 1 / keep // other / «let a = x»"),
        (
            "f: case 1; «return x»; case 2; one(); two(); return 2",
            "f: case 1; return 1; case 2; one(); two(); «return x»",
        ),
    ] {
        assert_eq!(count_introduced(old, new), 1, "{old} => {new}");
    }
    let classes = |first, second| {
        format!("class A:\n  def run(self):\n    {first}\nclass B:\n  def run(self):\n    {second}\n")
    };
    assert_eq!(
        introduced_in(&classes("«return x»", "return 2"), &classes("return 1", "«return x»")),
        ["a:6"]
    );
}

#[test]
fn code_that_is_moved_extracted_or_inlined_keeps_its_error() {
    for (old, new) in [
        ("f: «return x» / g: one(); two(); three()", "g: one(); two(); three() / f: «return x»"),
        ("f: «return x» / keep // other", "keep // other / renamed: «return x»"),
        ("f: one(); «return x» / keep // other", "keep // other / f: two(); «return x»"),
        ("f: one(); «return x»", "renamed: two(); «return x»"),
        ("f: one(); «return x»", "f: one(); return g() / g: «return x»"),
        ("f: one(); «return x»", "f: one(); return g() // g: «return x»"),
        ("f: one(); «two()»; three()", "f: one(); three() / g: «two()»"),
        ("f: one(); «two()»; three() // g: four()", "f: three() // g: four(); one(); «two()»"),
        ("g: «return x» / f: one(); two(); return g()", "f: one(); two(); «return x»"),
        ("f: «one()»; two(); three()", "f: two(); three(); if (a) {;   «one()»; }"),
        ("f: «let a = x»; one() / g: two()", "g: two() / f: one() / «let a = x»"),
        ("«let a = x» / keep // other", "import a / keep // other / «let a = x»"),
        ("A: «m() {»;   one(); }; n // B: o", "A: n // B: o; «m() {»;   one(); }"),
    ] {
        assert_eq!(count_introduced(old, new), 0, "{old} => {new}");
    }
}

fn statements() -> impl Strategy<Value = Vec<String>> {
    let statement = |(index, is_wrong): (usize, bool)| {
        if is_wrong { format!("call{index}(«arg{}», 1);", index % 3) } else { format!("call{index}(0);") }
    };
    prop::collection::vec(any::<bool>(), 1..25)
        .prop_map(move |flags| flags.into_iter().enumerate().map(statement).collect())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn reordering_code_adds_no_finding((old, new) in statements().prop_flat_map(|old| (Just(old.clone()), Just(old).prop_shuffle()))) {
        prop_assert_eq!(introduced_in(&old.join("\n"), &new.join("\n")), [""; 0]);
    }

    #[test]
    fn layout_adds_no_finding(old in statements(), joint in "[ \n]{0,2}", comma in ",[ \n]{0,2}") {
        prop_assert_eq!(introduced_in(&old.join("\n"), &old.join(&joint).replace(", ", &comma)), [""; 0]);
    }

    #[test]
    fn a_duplicated_line_adds_exactly_its_errors(old in statements(), from: prop::sample::Index, to: prop::sample::Index) {
        let (mut new, copy) = (old.clone(), from.get(&old).clone());
        let expected = copy.matches('«').count();
        new.insert(to.index(old.len() + 1), copy);
        prop_assert_eq!(introduced_in(&old.join("\n"), &new.join("\n")).len(), expected);
    }

    #[test]
    fn any_texts_and_positions_are_matched_without_a_panic(old in "([ab(é\r\n ]|«a»|«»){0,20}", new in "([ab(é\r\n ]|«a»|«»){0,20}") {
        let (olds, news) = (old.matches('«').count(), new.matches('«').count());
        prop_assert!(introduced_in(&old, &new).len() >= news.saturating_sub(olds));
    }
}
