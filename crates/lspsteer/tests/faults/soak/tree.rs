//! A small TypeScript and Python project, and random changes to it.
//!
//! A module always has the same lines in the same order, each in one of a few variants, so an error can
//! be followed from tree to tree without anything like lspsteer's own matching.

use std::collections::BTreeMap;
use std::fs;

use lspsteer_testkit::project::Project;

use super::Dice;

/// The text of each source file, by its path from the root.
pub(super) type Tree = BTreeMap<String, String>;

pub(super) struct Language {
    /// Also the folder of its files.
    pub(super) extension: &'static str,
    modules: usize,
    /// The variants of each line. The first ones fit together. `$` is the module's number, and `@` that
    /// of the module that it uses.
    lines: &'static [&'static [&'static str]],
}

pub(super) const LANGUAGES: [Language; 2] = [
    Language {
        extension: "ts",
        modules: 12,
        lines: &[
            &["import { take@, value@ } from './a@'; // $", "import { take@, value@ } from './b@'; // $"],
            &[
                "export function take$(amount: number): void {}",
                "export function take$(amount: string): void {}",
            ],
            &["export const value$ = value@;", "export const value$ = 'one';", "export const value$ = 1;"],
            &["export const call$ = take@(1);", "export const call$ = take@('one');"],
            &["export const typed$: number = value@;", "export const typed$: string = value@;"],
            &["export function body$(): number {"],
            &["  return $;", "  return $ + 1;", "  return '$';"],
            &["} // $"],
        ],
    },
    Language {
        extension: "py",
        modules: 7,
        lines: &[
            &["from .a@ import take@, value@  # $", "from .b@ import take@, value@  # $"],
            &["def take$(amount: int) -> None: ...", "def take$(amount: str) -> None: ..."],
            &["value$ = value@", "value$ = 'one'", "value$ = 1"],
            &["call$ = take@(1)", "call$ = take@('one')"],
            &["typed$: int = value@", "typed$: str = value@"],
            &["def body$() -> int:"],
            &["    return $", "    return $ + 1", "    return '$'"],
        ],
    },
];

pub(super) const CONFIGS: [(&str, &str); 2] = [
    (
        "tsconfig.json",
        r#"{"compilerOptions": {"strict": true, "noEmit": true, "lib": ["es5"], "types": []}}"#,
    ),
    ("pyrightconfig.json", "{}"),
];

/// Lines that never change keep a moved file recognizable.
const COMMENTS: usize = 8;

pub(super) fn create(project: &Project) {
    for (name, text) in CONFIGS {
        project.write(name, text);
    }
    project.write("ts/a0.ts", "export function take0(amount: number): void {}\nexport const value0 = 1;\n");
    project.write("py/a0.py", "def take0(amount: int) -> None: ...\nvalue0 = 1\n");
    project.write("py/__init__.py", "");
    for language in &LANGUAGES {
        for number in 1..=language.modules {
            project.write(language.path('a', number), language.fresh(number));
        }
    }
}

pub(super) fn read(project: &Project) -> Tree {
    let files =
        LANGUAGES.iter().flat_map(|language| project.root.join(language.extension).read_dir_utf8().unwrap());
    let paths = files.map(|file| file.unwrap().path().strip_prefix(&project.root).unwrap().to_string());
    paths.map(|path| (path.clone(), project.read(&path))).collect()
}

/// One module, whether or not its file exists.
pub(super) struct Module<'a> {
    project: &'a Project,
    language: &'static Language,
    number: usize,
    is_moved: bool,
}

impl<'a> Module<'a> {
    pub(super) fn pick(project: &'a Project, dice: &mut Dice) -> Self {
        let language = &LANGUAGES[usize::from(dice.below(3) == 0)];
        let number = 1 + dice.below(language.modules);
        Self { project, language, number, is_moved: project.root.join(language.path('b', number)).exists() }
    }

    /// Changes one line or shifts them all, or creates the file. Any reader sees the old text or the new.
    pub(super) fn edit(&self, dice: &mut Dice) {
        let old = fs::read_to_string(self.file()).unwrap_or_else(|_| self.language.fresh(self.number));
        let mut lines: Vec<_> = old.trim_start().lines().map(str::to_owned).collect();
        let index = dice.below(self.language.lines.len());
        let variants = self.language.lines[index];
        lines[index] = fill(variants[dice.below(variants.len())], self.number);
        let draft = self.project.scratch.join("draft");
        fs::write(&draft, "\n".repeat(dice.below(3)) + &lines.join("\n") + "\n").unwrap();
        fs::rename(draft, self.file()).unwrap();
    }

    /// Each of these creates the file if it is missing.
    pub(super) fn delete(&self, dice: &mut Dice) {
        fs::remove_file(self.file()).unwrap_or_else(|_| self.edit(dice));
    }

    pub(super) fn rename(&self, dice: &mut Dice) {
        let other = Self { is_moved: !self.is_moved, ..*self };
        fs::rename(self.file(), other.file()).unwrap_or_else(|_| self.edit(dice));
    }

    fn file(&self) -> camino::Utf8PathBuf {
        self.project.root.join(self.language.path(if self.is_moved { 'b' } else { 'a' }, self.number))
    }
}

impl Language {
    fn path(&self, letter: char, number: usize) -> String {
        format!("{0}/{letter}{number}.{0}", self.extension)
    }

    fn fresh(&self, number: usize) -> String {
        let mark = if self.extension == "py" { "#" } else { "//" };
        let comments =
            (0..COMMENTS).map(|line| format!("{mark} Module {number} has this as comment {line}.\n"));
        self.lines.iter().map(|variants| fill(variants[0], number) + "\n").chain(comments).collect()
    }
}

/// What a line is in every tree: its language and module, and its place among that module's lines.
pub(super) fn identify(tree: &Tree, path: &str, line: usize) -> Option<(String, usize)> {
    let blank_lines = tree.get(path)?.lines().take_while(|line| line.is_empty()).count();
    Some((path.replace("/b", "/a"), line.checked_sub(blank_lines)?))
}

fn fill(line: &str, number: usize) -> String {
    line.replace('$', &number.to_string()).replace('@', &(number * 2 / 3).to_string())
}
