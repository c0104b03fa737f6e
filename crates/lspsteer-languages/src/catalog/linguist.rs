//! Which extensions are those of programs, by GitHub Linguist's table. Prose, data, markup and config are not.

use std::collections::HashMap;
use std::sync::LazyLock;

use linguist::definitions::LANGUAGES;
use linguist_types::LanguageType;

/// Linguist calls them markup, but they hold code that a compiler checks.
const COMPONENTS: [&str; 8] = ["Astro", "HTML+Razor", "Marko", "Riot", "Slint", "Svelte", "Vue", "templ"];

/// Linguist calls them programming, but they configure a build or are text with holes.
const NOT_PROGRAMS: [&str; 21] = [
    "BitBake",
    "CMake",
    "Dhall",
    "Dockerfile",
    "Fluent",
    "FreeMarker",
    "G-code",
    "Gherkin",
    "Jsonnet",
    "Just",
    "Linker Script",
    "M4",
    "M4Sugar",
    "Makefile",
    "Mako",
    "Nix",
    "QMake",
    "ShellSession",
    "Smarty",
    "Starlark",
    "XSLT",
];

/// Far more often those of data or config than of the program that Linguist lists them for.
const NOT_SOURCES: [&str; 25] = [
    "app", "arc", "cdf", "com", "es", "fr", "gemspec", "gyp", "gypi", "hcl", "las", "mo", "nc", "orc", "p8",
    "pb", "podspec", "rd", "rhistory", "rockspec", "ru", "sbt", "sig", "tape", "tfvars",
];

/// Sources, although a rare data format has the same extension.
const SOURCES: [&str; 2] = ["odin", "pm"];

/// Where languages share an extension, these are the likely ones.
const LIKELY: [&str; 13] = [
    "Assembly",
    "C#",
    "D",
    "F#",
    "Fortran",
    "GLSL",
    "Lean",
    "Nushell",
    "OCaml",
    "Objective-C",
    "Perl",
    "R",
    "Verilog",
];

/// The languages that settings know as part of another.
const PARTS: [(&str, &str); 5] = [
    ("C++", "c"),
    ("HTML+Razor", "razor"),
    ("JavaScript", "typescript"),
    ("Objective-C++", "objective-c"),
    ("TSX", "typescript"),
];

pub(crate) struct ListedLanguage {
    /// For settings: `solidity`, `csharp`, `common-lisp`.
    pub(crate) name: String,
    pub(crate) title: &'static str,
}

/// For each extension in lower case, its languages, the likeliest first.
static BY_EXTENSION: LazyLock<HashMap<String, Vec<ListedLanguage>>> = LazyLock::new(|| {
    let mut claims: HashMap<String, Vec<_>> = HashMap::new();
    for (title, language) in LANGUAGES.iter() {
        let title = title.as_str();
        let is_program = COMPONENTS.contains(&title)
            || (language.language_type == LanguageType::Programming && !NOT_PROGRAMS.contains(&title));
        for (rank, extension) in language.extensions.iter().flatten().enumerate() {
            let claim = Claim { title, is_program, is_main: rank == 0 };
            claims.entry(extension.trim_start_matches('.').to_lowercase()).or_default().push(claim);
        }
    }
    claims.retain(|extension, claims| is_source(extension, claims));
    let languages = |(extension, mut claims): (String, Vec<Claim>)| {
        claims.retain(|claim| claim.is_program);
        claims.sort_by_key(|claim| (!LIKELY.contains(&claim.title), !claim.is_main, claim.title));
        (
            extension,
            claims
                .iter()
                .map(|claim| ListedLanguage { name: name_of(claim.title), title: claim.title })
                .collect(),
        )
    };
    claims.into_iter().map(languages).collect()
});

/// One language's use of an extension.
struct Claim {
    title: &'static str,
    is_program: bool,
    /// It is the first that the language lists.
    is_main: bool,
}

/// The likeliest first. Empty if the extension is not that of a source.
pub(crate) fn languages_of(extension: &str) -> &'static [ListedLanguage] {
    let known = BY_EXTENSION.get(extension).or_else(|| BY_EXTENSION.get(&extension.to_lowercase()));
    known.map_or(&[], Vec::as_slice)
}

pub(crate) fn language_of(extension: &str) -> Option<&'static ListedLanguage> {
    languages_of(extension).first()
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    BY_EXTENSION.values().flatten().map(|language| language.name.as_str())
}

/// An extension that programs share with other files counts if it is a program's main one, and no other's.
fn is_source(extension: &str, claims: &[Claim]) -> bool {
    let mut main_claims = claims.iter().filter(|claim| claim.is_main).peekable();
    let is_mainly_program = main_claims.peek().is_some() && main_claims.all(|claim| claim.is_program);
    SOURCES.contains(&extension)
        || (!NOT_SOURCES.contains(&extension)
            && (is_mainly_program || claims.iter().all(|claim| claim.is_program)))
}

fn name_of(title: &str) -> String {
    let part = PARTS.iter().find(|(part, _)| *part == title).map(|(_, whole)| (*whole).to_owned());
    part.unwrap_or_else(|| {
        title.to_lowercase().replace('#', "sharp").replace('+', "p").replace('*', "star").replace(' ', "-")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_release_s_names_still_hold() {
        let pairs = "cs csharp, fs fsharp, fsi fsharp, fsx fsharp, php php, swift swift, m objective-c, mm objective-c, \
            dart dart, zig zig, hs haskell, ml ocaml, mli ocaml, ex elixir, exs elixir, erl erlang, hrl erlang, \
            clj clojure, cljs clojure, cljc clojure, elm elm, gleam gleam, jl julia, nim nim";
        for (extension, name) in pairs.split(", ").filter_map(|pair| pair.split_once(' ')) {
            assert_eq!(language_of(extension).map(|language| language.name.as_str()), Some(name));
        }
    }

    #[test]
    fn prose_data_markup_and_config_are_not_sources() {
        let others = "md txt rst sql yaml yml json toml ini cfg xml mod sum lock html css scss svg csv png in inc spec \
            mk cmake dockerfile gradle proto graphql pkl mo pb asc env log snap 1 ";
        assert_eq!(Vec::from_iter(others.split(' ').filter(|other| language_of(other).is_some())), [""; 0]);
        let sources = "sol cu sh ps1 pl pm R f90 d v tf groovy pyx odin res";
        assert_eq!(
            Vec::from_iter(sources.split(' ').filter(|source| language_of(source).is_none())),
            [""; 0]
        );
    }
}
