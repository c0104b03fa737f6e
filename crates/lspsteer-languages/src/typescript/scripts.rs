//! The configs that a project's scripts name to tsc, such as a `tsconfig.test.json` that no other refers to.

use std::collections::BTreeSet;

use globset::GlobBuilder;
use lspsteer_core::{RelPath, Snapshot};

use crate::plan::commands::{holds_commands, invocations_in};
use crate::plan::folder_of;

const COMPILERS: [&str; 5] = ["tsc", "vue-tsc", "tsgo", "tspc", "ttsc"];

/// `files` holds the scripts, and the configs that they may name.
pub(super) fn named_configs<'a>(snapshot: &Snapshot, files: &[&'a RelPath]) -> BTreeSet<&'a RelPath> {
    let files = || files.iter().copied().filter(|path| !snapshot.is_generated(path));
    let mut named = BTreeSet::new();
    for script in files().filter(|path| holds_commands(path)) {
        let runs = invocations_in(snapshot, script, &COMPILERS);
        for argument in runs.iter().flat_map(|run| &run.words).filter(|word| word.ends_with(".json")) {
            let matching = |pattern: &str| {
                let glob = GlobBuilder::new(pattern)
                    .literal_separator(true)
                    .build()
                    .map(|glob| glob.compile_matcher());
                let configs = files().filter(|path| path.extension() == "json");
                Vec::from_iter(
                    configs.filter(|path| glob.as_ref().is_ok_and(|glob| glob.is_match(path.as_str()))),
                )
            };
            let beside = folder_of(script).join(argument);
            if let Some(config) = beside.as_ref().and_then(|beside| files().find(|path| *path == beside)) {
                named.insert(config);
                continue;
            }
            // It is a pattern, or the command runs elsewhere: after `cd`, or in each package of a workspace.
            let folder =
                if script.file_name() == "package.json" { folder_of(script) } else { RelPath::root() };
            let below =
                matching(&format!("**/{}", argument.trim_start_matches("./").trim_start_matches("../")));
            named.extend(below.into_iter().filter(|config| config.is_in(&folder)));
        }
    }
    named
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_configs_that_a_compiler_is_given_are_named() {
        let workflow =
            "# tsc -p tsconfig.old.json\nrun: cd web && npx tsc --noEmit \\\r\n --project=./e2e.json\r\n";
        let scripts = r#"{"scripts": {"a": "eslint -p tsconfig.lint.json && tsc -b 'tsconfig.test.json'"}}"#;
        let snapshot = Snapshot::of_texts([
            (".github/workflows/ci.yml", workflow),
            ("Makefile", "check:\n\t@$(TSC) -b configs/*.json\n"),
            ("api/package.json", scripts),
            ("api/tsconfig.lint.json", "{}"),
            ("api/tsconfig.test.json", "{}"),
            ("configs/node.json", "{}"),
            ("tsconfig.old.json", "{}"),
            ("tsconfig.test.json", "{}"),
            ("web/e2e.json", "{}"),
        ]);
        let named = named_configs(&snapshot, &Vec::from_iter(snapshot.files().keys()));
        let named: Vec<_> = named.iter().map(|config| config.as_str()).collect();
        assert_eq!(named, ["api/tsconfig.test.json", "configs/node.json", "web/e2e.json"]);
    }
}
