//! Reads a scenario: the fenced blocks of a Markdown file, in order. Prose is for the reader.

use std::fs;
use std::ops::Range;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_testkit::tools::Tool;

const OPTIONS: &[&str] =
    &["no-git", "no-commit", "no-server", "no-turn", "linked-root", "needs-judge", "packages", "trusted"];

#[derive(Clone)]
pub(crate) struct Scenario {
    pub(crate) name: String,
    /// What makes the project, before its first commit.
    pub(crate) setup: Vec<Change>,
    pub(crate) steps: Vec<Step>,
    /// Each set is a run of its own. Empty if the name's prefix chooses.
    pub(crate) tool_sets: Vec<Vec<Tool>>,
    options: Vec<String>,
    path: Utf8PathBuf,
}

/// Some changes, and what a check must then say.
#[derive(Clone)]
pub(crate) struct Step {
    pub(crate) changes: Vec<Change>,
    pub(crate) arguments: Vec<String>,
    pub(crate) result: Block,
    pub(crate) note: Option<Block>,
}

#[derive(Clone)]
pub(crate) enum Change {
    Write { path: String, text: String },
    Delete(Vec<String>),
    Shell(String),
}

#[derive(Clone)]
pub(crate) struct Block {
    pub(crate) text: String,
    /// Where `text` is in the scenario's file.
    bytes: Range<usize>,
}

impl Scenario {
    pub(crate) fn read(path: &Utf8Path) -> Self {
        let name = path.file_stem().unwrap().to_owned();
        let (mut setup, mut steps, mut options) = (Vec::new(), Vec::<Step>::new(), Vec::new());
        let (mut changes, mut tool_sets) = (Vec::new(), Vec::new());
        for (info, block) in blocks(&fs::read_to_string(path).unwrap()) {
            let (kind, rest) = info.split_once(' ').unwrap_or((&info, ""));
            let write = |path: &str| Change::Write { path: path.to_owned(), text: block.text.clone() };
            match (kind, rest.split_once('=').unwrap_or((rest, ""))) {
                ("options", _) => options.extend(block.text.split_whitespace().map(str::to_owned)),
                ("tools", _) => {
                    let tool = |word: &str| word.parse().unwrap_or_else(|_| panic!("{name}: no tool {word}"));
                    tool_sets
                        .extend(block.text.lines().map(|line| line.split_whitespace().map(tool).collect()))
                }
                ("check", _) => {
                    let arguments = rest.split_whitespace().map(str::to_owned).collect();
                    steps.push(Step {
                        changes: std::mem::take(&mut changes),
                        arguments,
                        result: block,
                        note: None,
                    });
                }
                ("note", _) => steps.last_mut().expect("a note follows a check").note = Some(block),
                ("delete", _) => {
                    changes.push(Change::Delete(block.text.lines().map(str::to_owned).collect()))
                }
                ("sh", ("setup", _)) => setup.push(Change::Shell(block.text)),
                ("sh", ("run", _)) => changes.push(Change::Shell(block.text)),
                (_, ("file", path)) => setup.push(write(path)),
                (_, ("edit", path)) => changes.push(write(path)),
                _ => panic!("{name}: unknown block `{info}`"),
            }
        }
        assert!(!steps.is_empty() && changes.is_empty(), "{name}: a scenario ends with a check");
        assert!(options.iter().all(|option| OPTIONS.contains(&option.as_str())), "{name}: unknown option");
        Self { name, setup, steps, tool_sets, options, path: path.to_owned() }
    }

    pub(crate) fn language(&self) -> &str {
        self.name.split('-').next().unwrap()
    }

    pub(crate) fn has_option(&self, option: &str) -> bool {
        self.options.iter().any(|own| own == option)
    }

    /// Replaces the text of blocks, which are given in the file's order.
    pub(crate) fn update(&self, replacements: &[(&Block, String)]) {
        let mut text = fs::read_to_string(&self.path).unwrap();
        for (block, replacement) in replacements.iter().rev() {
            text.replace_range(block.bytes.clone(), replacement);
        }
        fs::write(&self.path, text).unwrap();
    }
}

/// Each fenced block, with what follows its opening fence.
fn blocks(markdown: &str) -> Vec<(String, Block)> {
    let mut blocks = Vec::new();
    let mut open = None;
    let mut offset = 0;
    for line in markdown.split_inclusive('\n') {
        if let Some(info) = line.strip_prefix("```") {
            match open.take() {
                None => open = Some((info.trim().to_owned(), offset + line.len())),
                Some((info, start)) => {
                    blocks.push((
                        info,
                        Block { text: markdown[start..offset].to_owned(), bytes: start..offset },
                    ));
                }
            }
        }
        offset += line.len();
    }
    assert!(open.is_none(), "a block is not closed");
    blocks
}
