//! How each kind of edit is written, in each language.

use std::ops::Range;

use super::change::{Change, Operation};
use super::edits::{Kind, Random};
use super::sites::{Function, line_starts, occurrences, outside_brackets};
use crate::checker::{Language, folder};

/// A function, in its file and project.
pub(super) struct Site<'a> {
    pub(super) language: Language,
    pub(super) change: &'a Change<'a>,
    pub(super) path: &'a str,
    pub(super) text: &'a str,
    pub(super) masked: &'a str,
    pub(super) function: &'a Function,
}

/// `None` if the edit does not suit the site.
type Edit = Option<(String, Vec<Operation>)>;

impl Site<'_> {
    pub(super) fn edit(&self, kind: Kind, random: &mut Random) -> Edit {
        match kind {
            Kind::WrongCall => self.wrong_call(random),
            Kind::Parameter => self.parameter(random),
            Kind::ReturnType => self.return_type(random),
            Kind::Rename => self.rename(random),
            Kind::Move => self.move_file(random),
            Kind::Delete => self
                .is_module()
                .then(|| ("delete the file".into(), vec![Operation::Delete(self.path.into())])),
            Kind::Body => self.body(random),
            Kind::Comment => self.comment(random),
            Kind::Reformat => self.reformat(random),
            Kind::Config => self.config(random),
            Kind::Sequence => None,
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.text[self.function.name.clone()]
    }

    /// One of four, for TypeScript, Python, Rust and Go.
    fn choose<T: Copy>(&self, options: [T; 4]) -> T {
        options[self.language as usize]
    }

    fn is_module(&self) -> bool {
        !self.path.ends_with("/lib.rs")
    }

    /// The other sources that mention the function's name.
    pub(super) fn users(&self) -> impl Iterator<Item = (&str, &str)> {
        self.sources()
            .filter(|(path, text)| *path != self.path && occurrences(text, self.name()).next().is_some())
    }

    fn sources(&self) -> impl Iterator<Item = (&str, &str)> {
        let paths = self.change.paths().filter(|path| path.ends_with(self.language.extension()));
        paths.filter_map(|path| Some((path, self.change.text(path)?)))
    }

    fn replace(&self, range: Range<usize>, text: &str) -> Edit {
        let what = format!("{:?} becomes {text:?} at byte {}", &self.text[range.clone()], range.start);
        (self.text[range.clone()] != *text)
            .then(|| (what, vec![Operation::Splice(self.path.into(), vec![(range, text.into())])]))
    }

    fn insert(&self, at: usize, text: &str) -> Edit {
        self.replace(at..at, text)
    }

    pub(super) fn insert_statement(&self, statement: &str) -> Edit {
        let body = self.function.body?;
        let first = self.text[body..].lines().find(|line| !line.trim().is_empty())?;
        let indentation = &first[..first.len() - first.trim_start().len()];
        self.insert(body, &statement.lines().map(|line| format!("{indentation}{line}\n")).collect::<String>())
    }

    fn wrong_call(&self, random: &mut Random) -> Edit {
        let name = self.name();
        if random.below(2) == 0 && self.function.is_top_level {
            let call = format!("{name}({})", random.pick(&["", "1.5", "\"a\", 2", "1, 2, 3, 4, 5, 6, 7"])?);
            let statement =
                self.choose(["export const probe = @;", "PROBE = @", "fn _probe() { @; }", "func _() { @ }"]);
            return self.insert(self.text.len(), &format!("\n{}\n", statement.replace('@', &call)));
        }
        let is_call = |range: &Range<usize>| {
            let line = self.masked[..range.start].rsplit('\n').next().unwrap_or_default();
            let is_value = line.trim_end_matches(|c: char| c.is_alphanumeric() || ".:_".contains(c));
            self.masked[range.end..].starts_with('(')
                && (is_value.ends_with(" = ") || is_value.ends_with("return "))
        };
        let calls: Vec<_> = occurrences(self.masked, name)
            .filter(|range| *range != self.function.name)
            .filter(is_call)
            .collect();
        self.insert(random.pick(&calls)?.end + 1, "1.5, ")
    }

    fn parameter(&self, random: &mut Random) -> Edit {
        let Range { mut start, end } = self.function.parameters.clone();
        let next = |from: usize, bytes: &[u8]| {
            outside_brackets(&self.masked[from..end], true)
                .find(|(_, byte)| bytes.contains(byte))
                .map(|(at, _)| from + at)
        };
        let first = &self.masked[start..next(start, b",:").unwrap_or(end)];
        if first.ends_with("self") || matches!(first.trim(), "cls" | "this") {
            match next(start, b",") {
                Some(comma) => start = comma + 1,
                None => {
                    return self.insert(
                        end,
                        self.choose([", extra: boolean", ", extra: bool", ", _extra: bool", ""]),
                    );
                }
            }
        }
        let parameter = start..next(start, b",").unwrap_or(end);
        let annotation = next(start, b":").filter(|colon| {
            parameter.contains(colon) && !self.masked[parameter.clone()].contains(['=', '*', '.'])
        });
        match annotation.filter(|_| random.below(2) == 0) {
            Some(colon) => {
                self.replace(colon + 1..parameter.end, self.choose([" symbol", " bytes", " f32", ""]))
            }
            // Go allows no named parameter beside unnamed ones.
            None if self.language == Language::Go
                && start < end
                && !self.masked[start..end].replace(", ", ",").contains(' ') =>
            {
                None
            }
            None => self.insert(
                start,
                self.choose(["extra: boolean, ", "extra: bool, ", "_extra: bool, ", "extra bool, "]),
            ),
        }
    }

    fn return_type(&self, random: &mut Random) -> Edit {
        let types = self.choose([
            ["string", "number[] | undefined"],
            ["bytes", "int | None"],
            ["f32", "Option<u8>"],
            ["float32", "[]bool"],
        ]);
        match self.function.result.clone() {
            Some(result) => self.replace(result, random.pick(&types)?),
            None if self.language == Language::TypeScript && self.name() != "constructor" => {
                self.insert_statement("if (Date.now() < 0) return \"early\";")
            }
            None if self.language == Language::Python => self.insert_statement("if id(0):\n    return 1.5"),
            None => None,
        }
    }

    fn rename(&self, random: &mut Random) -> Edit {
        let (name, new_name) = (self.name(), format!("{}Renamed", self.name()));
        let is_exported =
            self.language != Language::TypeScript || self.masked[self.function.line..].starts_with("export");
        if !self.function.is_top_level || !is_exported {
            return None;
        }
        let rename_in = |(path, text): (&str, &str)| {
            Operation::Splice(
                path.into(),
                occurrences(text, name).map(|range| (range, new_name.clone())).collect(),
            )
        };
        // A name that is also a keyword or a common word cannot be replaced blindly.
        let is_distinct = name.len() > 9 || name.contains(|c: char| c == '_' || c.is_uppercase());
        match random.below(3) {
            0 => self.replace(self.function.name.clone(), &new_name),
            1 if is_distinct => Some(("rename in this file".into(), vec![rename_in((self.path, self.text))])),
            2 if is_distinct => Some((
                "rename everywhere".into(),
                self.users().chain([(self.path, self.text)]).map(rename_in).collect(),
            )),
            _ => None,
        }
    }

    fn move_file(&self, random: &mut Random) -> Edit {
        let extension = self.language.extension();
        let stem = self.path.strip_suffix(extension)?.rsplit('/').next()?;
        let home = match self.language {
            Language::Go if random.below(2) == 0 => {
                folder(random.pick(&self.sources().collect::<Vec<_>>())?.0)
            }
            _ => folder(self.path),
        };
        // Two package names in one folder stop the Go compiler before it checks anything.
        let mut operations = Vec::new();
        if home != folder(self.path) {
            let start = self.masked.find("\npackage ")? + "\npackage ".len();
            let name = start..start + self.masked[start..].find(char::is_whitespace)?;
            let imports_project = self.text.contains("\"corpus/");
            operations
                .push(Operation::Splice(self.path.into(), vec![(name, home.rsplit('/').next()?.into())]));
            // It could close an import cycle, which has no position.
            if imports_project {
                return None;
            }
        }
        let target = format!("{home}/{stem}_moved{extension}");
        if !self.is_module() || matches!(stem, "mod" | "__init__") {
            return None;
        }
        let updates_importers = self.language != Language::Go && random.below(2) == 0;
        for (path, text) in self.sources().filter(|_| updates_importers) {
            let is_import = |range: &Range<usize>| {
                let (before, after) =
                    (text[..range.start].rsplit('\n').next().unwrap_or_default(), &text[range.end..]);
                match self.language {
                    Language::TypeScript => {
                        before.ends_with('/')
                            && before.contains("from ")
                            && (after.starts_with(['"', '\'']) || after.starts_with(".js"))
                    }
                    Language::Python => {
                        after.starts_with(" import")
                            && (folder(path) == home && before.ends_with(" .")
                                || before.ends_with(&format!("{}.", home.replace('/', "."))))
                    }
                    _ => before.ends_with("mod ") && after.starts_with(';') && folder(path) == home,
                }
            };
            let splice = |range: Range<usize>| match self.language {
                Language::Rust => {
                    let line = text[..range.start].rfind('\n').map_or(0, |at| at + 1);
                    (line..line, format!("#[path = \"{stem}_moved.rs\"]\n"))
                }
                _ => (range, format!("{stem}_moved")),
            };
            let splices: Vec<_> = occurrences(text, stem).filter(is_import).map(splice).collect();
            operations.extend((!splices.is_empty()).then(|| Operation::Splice(path.into(), splices)));
        }
        let what = format!(
            "move the file to {target}{}",
            if updates_importers { ", and update importers" } else { "" }
        );
        operations.push(Operation::Move(self.path.into(), target));
        Some((what, operations))
    }

    fn body(&self, random: &mut Random) -> Edit {
        let harmless = self.choose(["const probe = 1;", "probe = 1", "let _probe = 1;", "_ = 1"]);
        let wrong = self.choose([
            "const probe: number = \"a\";",
            "probe: int = \"a\"",
            "let _probe: u8 = \"a\";",
            "var _ int = \"a\"",
        ]);
        match random.below(3) {
            0 => self.insert_statement(harmless),
            1 => self.insert_statement(wrong),
            // Inside one body, yet it changes the type of a member for every file.
            _ if self.language == Language::Python
                && self.masked[self.function.parameters.clone()].trim_start().starts_with("self") =>
            {
                let members: Vec<_> = self
                    .masked
                    .lines()
                    .filter_map(|line| Some(line.trim().strip_prefix("self.")?.split_once(" = ")?.0))
                    .collect();
                self.insert_statement(&format!("self.{} = 1.5", random.pick(&members)?))
            }
            _ => self.insert_statement(self.choose([
                "if (Date.now() < 0) return null;",
                "return None",
                "return;",
                "return",
            ])),
        }
    }

    fn comment(&self, random: &mut Random) -> Edit {
        let marker = self.choose(["//", "#", "//", "//"]);
        let suppression = ["# type: ignore", "@ts-ignore", "@ts-expect-error"]
            .into_iter()
            .find_map(|text| Some((self.text.find(text)?, text)));
        match (random.below(3), suppression) {
            (0, Some((at, text))) => self.replace(at..at + text.len(), "# was suppressed"),
            (1, _) => self.insert(
                self.function.line,
                &format!("{marker} A note, café 🍜.\n").repeat(1 + random.below(20)),
            ),
            _ => self.insert(0, &format!("{marker} A note.\n\n")),
        }
    }

    fn reformat(&self, random: &mut Random) -> Edit {
        let insertion = |at: usize, text: &str| (at..at, text.to_owned());
        let (what, splices): (_, Vec<_>) = match random.below(3) {
            0 => {
                let indentation = |at: usize| {
                    &self.masked
                        [at..self.masked.len() - self.masked[at..].trim_start_matches([' ', '\t']).len()]
                };
                (
                    "double the indentation",
                    line_starts(self.masked).map(|at| insertion(at, indentation(at))).collect(),
                )
            }
            1 => {
                let mut brackets = Vec::new();
                let breaks = self.masked.bytes().enumerate().filter(|&(at, byte)| {
                    match byte {
                        b'(' | b'[' | b'{' => brackets.push(byte),
                        b')' | b']' | b'}' => drop(brackets.pop()),
                        _ => {}
                    }
                    brackets.last() == Some(&b'(') && self.masked[at..].starts_with(", ")
                });
                (
                    "put each argument on its own line",
                    breaks.map(|(at, _)| insertion(at + 1, "\n     ")).collect(),
                )
            }
            _ => {
                let ends = self.text.match_indices('\n').filter(|(at, _)| !self.text[..*at].ends_with('\r'));
                (
                    "end lines with CRLF, and add one",
                    [insertion(0, "\r\n")]
                        .into_iter()
                        .chain(ends.map(|(at, _)| insertion(at, "\r")))
                        .collect(),
                )
            }
        };
        splices
            .iter()
            .any(|(_, text)| !text.is_empty())
            .then(|| (what.into(), vec![Operation::Splice(self.path.into(), splices)]))
    }

    fn config(&self, random: &mut Random) -> Edit {
        let path = self.choose(["tsconfig.json", "pyrightconfig.json", "Cargo.toml", "go.mod"]);
        let text = self.change.text(path)?;
        let settings: &[&str] =
            self.choose([&TYPESCRIPT_SETTINGS, &PYRIGHT_SETTINGS, &RUST_LINTS, &GO_VERSIONS]);
        let (first, second) = (*random.pick(settings)?, *random.pick(settings)?);
        let (old, new) = match self.language {
            Language::TypeScript if first == second => ("\"strict\": true", "\"strict\": false".to_owned()),
            Language::TypeScript => ("\"strict\": true", format!("\"strict\": true, {first}, {second}")),
            Language::Python => ("\"venvPath\"", format!("{first}, \"venvPath\"")),
            Language::Rust => ("[lib]", format!("[lints.rust.{first}]\nlevel = \"deny\"\n\n[lib]")),
            Language::Go => ("go 1.26", format!("go {first}")),
        };
        let splice = |old: &str, new: String| text.find(old).map(|at| (at..at + old.len(), new));
        let mut splices = vec![splice(old, new.clone())?];
        // This flag needs `strict`, and tsc checks no source after an error in its options.
        if new.ends_with("\"strict\": false") {
            let flag = "\"exactOptionalPropertyTypes\"";
            splices.extend(splice(&format!("{flag}: true"), format!("{flag}: false")));
        }
        Some((format!("{path}: {new:?}"), vec![Operation::Splice(path.into(), splices)]))
    }
}

const TYPESCRIPT_SETTINGS: [&str; 11] = [
    r#""noUnusedLocals": true"#,
    r#""noUnusedParameters": true"#,
    r#""noImplicitReturns": true"#,
    r#""noFallthroughCasesInSwitch": true"#,
    r#""noPropertyAccessFromIndexSignature": true"#,
    r#""useUnknownInCatchVariables": false"#,
    r#""strictFunctionTypes": false"#,
    r#""strictBindCallApply": false"#,
    r#""allowUnreachableCode": false"#,
    r#""verbatimModuleSyntax": true"#,
    r#""erasableSyntaxOnly": true"#,
];
const PYRIGHT_SETTINGS: [&str; 7] = [
    r#""reportUnusedVariable": "error""#,
    r#""reportUnnecessaryIsInstance": "error""#,
    r#""reportConstantRedefinition": "error""#,
    r#""reportAttributeAccessIssue": "none""#,
    r#""enableTypeIgnoreComments": false"#,
    r#""strictListInference": true"#,
    r#""pythonPlatform": "Windows""#,
];
const RUST_LINTS: [&str; 5] =
    ["unsafe_code", "trivial_casts", "unused_qualifications", "variant_size_differences", "non_ascii_idents"];
const GO_VERSIONS: [&str; 4] = ["1.21", "1.22", "1.23", "1.25"];
