//! How each language spells names: the words that it keeps for itself, and how code names a type's member.

use lspsteer_core::RelPath;

const SCRIPTS: &str = "ts tsx mts cts js jsx mjs cjs vue svelte astro";
const PYTHON: &str = "py pyi";
/// By extensions.
const RESERVED: [(&str, &str); 6] = [
    (
        SCRIPTS,
        "await break case catch class const continue debugger default delete do else enum export extends false finally \
         for function if implements import in instanceof interface let new null package private protected public return \
         static super switch this throw true try typeof var void while with yield",
    ),
    (
        PYTHON,
        "False None True and as assert async await break class continue def del elif else except finally for from \
         global if import in is lambda nonlocal not or pass raise return try while with yield",
    ),
    (
        "go",
        "break case chan const continue default defer else fallthrough for func go goto if import interface map \
         package range return select struct switch type var",
    ),
    (
        "rs",
        "Self abstract as async await become box break const continue crate do dyn else enum extern false final fn for \
         if impl in let loop macro match mod move mut override priv pub ref return self static struct super trait true \
         try type typeof unsafe unsized use virtual where while yield",
    ),
    (
        "c h cc cpp cxx hh hpp java",
        "break case char const continue default do double else enum float for goto if int long return short static \
         switch void volatile while",
    ),
    ("cc cpp cxx hh hpp java", "catch class false new private protected public this throw true try"),
];

pub(crate) fn is_reserved(path: &RelPath, word: &str, is_member: bool) -> bool {
    // A property can have any name.
    let is_free = is_member && has(SCRIPTS, path.extension());
    !is_free
        && RESERVED.iter().any(|(extensions, words)| has(extensions, path.extension()) && has(words, word))
}

pub(crate) fn uses_of_member(
    path: &RelPath,
    owner: &[String],
    member: &str,
    is_in_scope: bool,
) -> Vec<String> {
    let (extension, dotted) = (path.extension(), owner.join("."));
    let Some((module, inner)) = owner.split_first() else { return Vec::new() };
    let of_script = |owner: &str| {
        let typed = extension.contains("ts").then(|| format!(";(null! as {owner}).{member}()"));
        typed.into_iter().chain([format!(";{owner}.prototype.{member}()"), format!(";{owner}.{member}()")])
    };
    match extension {
        _ if has(PYTHON, extension) && is_in_scope => vec![format!("{dotted}.{member}()")],
        _ if has(PYTHON, extension) => (1..=owner.len())
            .map(|count| format!("import {}\n{dotted}.{member}()", owner[..count].join(".")))
            .collect(),
        "vue" | "svelte" | "astro" => Vec::new(),
        _ if has(SCRIPTS, extension) && is_in_scope => of_script(&dotted).collect(),
        _ if has(SCRIPTS, extension) => {
            let owner =
                ["$module"].into_iter().chain(inner.iter().map(String::as_str)).collect::<Vec<_>>().join(".");
            of_script(&owner).map(|code| format!("import * as $module from {module:?};\n{code}")).collect()
        }
        "go" if is_in_scope => {
            [format!("(*{dotted})"), dotted].map(|owner| format!("var _ = {owner}.{member}")).into()
        }
        "rs" => vec![format!("fn _draft() {{ {}::{member}(); }}", owner.join("::"))],
        _ => Vec::new(),
    }
}

fn has(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|own| own == word)
}
