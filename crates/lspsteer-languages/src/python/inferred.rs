//! Reads pyright's hovers, to find the functions whose inferred result is as it was.
//!
//! Equal words are not yet equal types. So a result counts only if it is known in full, and each name in it can mean
//! just one class.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use lspsteer_checker::{Hovers, Probe};
use lspsteer_core::{RelPath, Snapshot};
use regex::Regex;

use super::libraries::{Installed, type_names};
use crate::syntax::names::Place;
use crate::syntax::{Inference, Syntax};

const PLAIN_TYPES: &str =
    "None NoReturn Never bool int float complex str bytes bytearray LiteralString True False Self";
/// Without arguments, these stand for a type of which a part is unknown.
const GENERIC_TYPES: &str =
    "Literal list set frozenset dict tuple Generator AsyncGenerator Coroutine CoroutineType";

static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?s)^(?:\((?:function|method)\) (?:async )?def \w+\(.*\) ->|\(property\) \w+: \(self: [\w@]+\) ->) \(?([^()<>*…]+)\)?$",
    )
});
/// What says nothing about names: a literal string, an enum's member, and the open parts of a tuple or a coroutine.
static FILLER: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"\bb?'(?:[^'\\]|\\.)*'|'(?:[^'\\]|\\.)*'|\.\w+|, \.\.\.\]|(Coroutine(?:Type)?\[)Any, Any|, Any, None\]|\b\d+"#,
    )
});
static NAME: LazyLock<Regex> = LazyLock::new(|| regex(r"(\w+|\.)(\[?)"));

/// By name, each file that defines a type of that name. `None` for a definition that is no class at the top of its file.
type Types<'a> = HashMap<&'a str, Vec<Option<&'a RelPath>>>;

pub(super) fn inferences(
    syntax: &Syntax,
    installed: &Installed,
    snapshots: [&Snapshot; 2],
    hovers: &Hovers,
) -> Vec<Inference> {
    let types = LazyCell::new(|| snapshots.map(|snapshot| types_in(syntax, snapshot)));
    let home_of = |name: &str| {
        let [Some([Some(old)]), Some([Some(new)])] =
            types.each_ref().map(|types| types.get(name).map(Vec::as_slice))
        else {
            return None;
        };
        let is_plain = snapshots.iter().all(|snapshot| shows_in_full(syntax, snapshot, new, name));
        (old == new && is_plain && !installed.has_type(name)).then(|| ((*new).clone(), name.to_owned()))
    };
    let mut functions: BTreeMap<_, Option<Vec<_>>> = BTreeMap::new();
    for (Probe { path, name, .. }, [old, new]) in hovers {
        let names = (old == new)
            .then(|| classes_in(new, |name| types.iter().any(|types| types.contains_key(name))))
            .flatten();
        let classes: Option<Vec<_>> =
            names.and_then(|names| names.iter().map(|name| home_of(name)).collect());
        // A name can have several definitions.
        let all = functions.entry((path, name)).or_insert_with(|| Some(Vec::new()));
        *all = all.take().zip(classes).map(|(all, more)| [all, more].concat());
    }
    let inferences = functions.into_iter().map(|((path, name), steady_with)| Inference {
        path: path.clone(),
        result: Place::RESULTS.child(name),
        steady_with,
    });
    inferences.collect()
}

/// The names in a function's result, but for the built-in ones. `None` if it has a part that does not show.
fn classes_in(hover: &str, is_redefined: impl Fn(&str) -> bool) -> Option<Vec<String>> {
    // A second arrow may be that of a function in the result.
    let result = RESULT.captures(hover).filter(|_| hover.matches("->").count() == 1)?.get(1)?.as_str();
    // Some configs have pyright print `Any` for an unknown type too.
    let is_any_known = hover.contains(": Unknown");
    let mut classes = Vec::new();
    for found in NAME.captures_iter(&FILLER.replace_all(result, "$1")) {
        let (name, has_arguments) = (&found[1], !found[2].is_empty());
        let is_among = |names: &str| names.split(' ').any(|known| known == name);
        match (is_among(PLAIN_TYPES) || (name == "Any" && is_any_known), is_among(GENERIC_TYPES)) {
            (false, false) if !has_arguments && !["Any", "Unknown", "."].contains(&name) => {
                classes.push(name.to_owned())
            }
            (is_plain, is_generic)
                if (if has_arguments { is_generic } else { is_plain }) && !is_redefined(name) => {}
            _ => return None,
        }
    }
    Some(classes)
}

fn types_in<'a>(syntax: &Syntax, snapshot: &'a Snapshot) -> Types<'a> {
    let mut types = Types::new();
    for path in snapshot.files().keys().filter(|path| syntax.is_source(path)) {
        for (name, is_top_class) in snapshot.text(path).into_iter().flat_map(|text| type_names(text)) {
            types.entry(name).or_default().push(is_top_class.then_some(path));
        }
    }
    types
}

/// An instance can carry more than its class's name: what a `TypedDict` is known to hold, the arguments of a generic
/// class where the config hides unknown ones, and the types that an unannotated `__init__` was given and kept.
fn shows_in_full(syntax: &Syntax, snapshot: &Snapshot, path: &RelPath, class: &str) -> bool {
    static ANNOTATED: LazyLock<Regex> = LazyLock::new(|| regex(r"[(,] ?\*{0,2}\w+ ?:"));
    let (Some(text), Some(declarations)) = (snapshot.text(path), syntax.declarations(snapshot, path)) else {
        return false;
    };
    let constructor = format!("{class}.__init__");
    !text.contains("TypedDict")
        && declarations.iter().all(|found| {
            let (first, last) = (found.range.start.line as usize, found.range.end.line as usize);
            let keeps = || text.lines().take(last).skip(first - 1).any(|line| line.contains("self."));
            (found.name != class || !found.signature.contains('['))
                && (found.name != constructor || ANNOTATED.is_match(&found.signature) || !keeps())
        })
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the expression is a constant")
}

#[cfg(test)]
mod tests {
    use lspsteer_core::Position;

    use super::*;
    use crate::python::syntax::Python;

    const CLASSES: &str = "class Plain: pass\nclass Twice: pass\nclass Path: pass\nclass Response: pass
class Box:\n    def __init__(self, held):\n        self.held = held
class Typed:\n    def __init__(self, held: int):\n        self.held = held
class Many(list[T]): pass\ndef make():\n    class Local: pass\n";

    fn is_steady(hovers: [&str; 2]) -> bool {
        let snapshot = Snapshot::of_texts([("a.py", CLASSES), ("b.py", "Twice = int\nclass set: pass")]);
        let mut installed = Installed::empty(0);
        installed.add("class Response: ...");
        let path = RelPath::new("a.py").unwrap();
        let hovers =
            [(Probe { path, name: "f".into(), positions: [Position::START; 2] }, hovers.map(String::from))];
        inferences(&Syntax::new(&Python), &installed, [&snapshot; 2], &hovers.into())[0].steady_with.is_some()
    }

    fn gives_steady(result: &str) -> bool {
        is_steady([&format!("(function) def f(\n    x: Unknown\n) -> {result}"); 2])
    }

    #[test]
    fn a_result_that_shows_in_full_is_steady() {
        let results = "None; str | Plain; Any | str; list[dict[str, Typed]]; Literal['Unknown', b'x', -1]; tuple[int, ...]; \
                       CoroutineType[Any, Any, Plain]; Generator[int, Any, None]; Self@Plain; Literal[Plain.A]";
        assert_eq!(Vec::from_iter(results.split("; ").filter(|result| !gives_steady(result))), [""; 0]);
        assert!(gives_steady("(bool | None)"));
        assert!(is_steady(["(property) f: (self: Self@Plain) -> int"; 2]));
    }

    #[test]
    fn a_result_that_can_hide_a_difference_is_not() {
        let results = "Unknown; list[Unknown]; list; Twice; Path; Response; Box; Many; Local; Absent; set[int]; \
                       type[Plain]; (() -> int); str*; Literal['long…']; <subclass of Plain and Typed>; list[...]; a.Plain";
        assert_eq!(Vec::from_iter(results.split("; ").filter(|result| gives_steady(result))), [""; 0]);
        assert!(!is_steady(["(function) def f() -> int", "(function) def f() -> str"]));
        assert!(!is_steady(["(function) def f(x: Any) -> Any"; 2]));
        assert!(!is_steady([""; 2]));
    }
}
