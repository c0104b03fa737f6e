//! Python servers check any file that is opened, and only log what is wrong with their config. So we work
//! out which files the batch checker reports on, and what it says of the config.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use lspsteer_core::{Gap, Lines, Position, RelPath};
use serde_json::{Value, json};

use super::{Answer, Answers};
use crate::Server;
use crate::catalog::ConfigFormat;
use crate::diagnostic::config_error;
use crate::plan::python::Setup;
use crate::plan::{config, folder_of};

const PYRIGHT_EXCLUDES: [&str; 4] = ["**/node_modules", "**/__pycache__", "**/.*", "**/__editable__.*"];
const TY_EXCLUDES: [&str; 10] = [
    "**/.direnv",
    "**/.eggs",
    "**/.nox",
    "**/.tox",
    "**/.venv",
    "**/__pypackages__",
    "**/_build",
    "**/dist",
    "**/node_modules",
    "**/venv",
];

/// The files that the batch checker reports on.
pub(super) struct Scope {
    include: GlobSet,
    exclude: GlobSet,
    /// Files that are read, but whose diagnostics are dropped.
    ignore: GlobSet,
}

impl Scope {
    pub(super) fn new(format: ConfigFormat, setup: &Setup, workspace: &RelPath) -> Self {
        let patterns = |(folder, list): (RelPath, &Value)| -> Vec<_> {
            config::strings(list).map(|text| (folder.clone(), text.to_owned())).collect()
        };
        let setting = |key| match format {
            ConfigFormat::Pyright => setup.pyright_setting(key).map(patterns),
            ConfigFormat::Ty => setup
                .ty
                .as_ref()
                .and_then(|(path, values)| Some(patterns((folder_of(path), values["src"].get(key)?)))),
        };
        let defaults: &[&str] =
            if format == ConfigFormat::Pyright { &PYRIGHT_EXCLUDES } else { &TY_EXCLUDES };
        let includes = setting("include").filter(|patterns| !patterns.is_empty());
        let mut excludes = setting("exclude").unwrap_or_default();
        let reinstated: Vec<_> = excludes
            .iter()
            .filter_map(|(_, text)| Some(text.strip_prefix('!')?.trim_end_matches('/').to_owned()))
            .collect();
        let defaults = defaults.iter().filter(|text| !reinstated.iter().any(|back| text.ends_with(back)));
        excludes.extend(defaults.map(|text| (workspace.clone(), (*text).to_owned())));
        Self {
            include: globs(format, &includes.unwrap_or_else(|| vec![(workspace.clone(), String::new())])),
            exclude: globs(format, &excludes),
            ignore: globs(format, &setting("ignore").unwrap_or_default()),
        }
    }

    fn includes(&self, file: &RelPath) -> bool {
        self.include.is_match(file.as_str()) && !self.exclude.is_match(file.as_str())
    }

    pub(super) fn reports(&self, file: &RelPath) -> bool {
        self.includes(file) && !self.ignore.is_match(file.as_str())
    }
}

/// Each pattern counts from a folder, and covers what it names and everything below.
fn globs(format: ConfigFormat, patterns: &[(RelPath, String)]) -> GlobSet {
    let mut set = GlobSetBuilder::new();
    let literal = |text: &str, special: &[char]| -> String {
        text.chars()
            .flat_map(|character| special.contains(&character).then_some('\\').into_iter().chain([character]))
            .collect()
    };
    for (folder, text) in patterns {
        let text = literal(
            &text.replace('\\', "/"),
            if format == ConfigFormat::Pyright { &['[', ']', '{', '}'] } else { &['{', '}'] },
        );
        let folder = RelPath::new(&literal(folder.as_str(), &['[', ']', '{', '}', '*', '?', '\\']));
        let Some(pattern) = folder.and_then(|folder| folder.join(&text)) else { continue };
        let below = if pattern.is_root() { "**".to_owned() } else { format!("{}/**", pattern.as_str()) };
        for glob in [pattern.as_str(), &below]
            .into_iter()
            .flat_map(|text| GlobBuilder::new(text).literal_separator(true).build())
        {
            set.add(glob);
        }
    }
    set.build().unwrap_or_default()
}

impl Server {
    pub(super) async fn answer_python(
        &mut self,
        format: ConfigFormat,
        sources: &[RelPath],
        configs: &[RelPath],
    ) -> Result<Answers, Gap> {
        let subproject = self.unit.subproject.clone();
        let read: Vec<_> = match format {
            ConfigFormat::Pyright => subproject.python.pyright.iter().map(|(path, _)| path).collect(),
            ConfigFormat::Ty => subproject.python.ty.iter().map(|(path, _)| path).collect(),
        };
        let configs: Vec<_> = configs.iter().filter(|config| read.contains(config)).cloned().collect();
        if let Some(answers) = self.answer_unparsed(read.iter().copied(), sources, &configs) {
            return Ok(answers);
        }
        let scope = self.memory.python_scope.as_ref();
        let reported: Vec<_> = sources
            .iter()
            .filter(|source| scope.is_none_or(|scope| scope.reports(source)))
            .cloned()
            .collect();
        let mut answers = self.answer_sources(&reported).await?;
        for config in &configs {
            let answer = match format {
                ConfigFormat::Pyright if read[0] == config => self.logged_config_errors(config).await?,
                // The log does not say which config of a chain is at fault, so the first takes the blame.
                ConfigFormat::Pyright => Answer::Found(Vec::new()),
                // ty pushes these as it loads, so before it answers about any source.
                ConfigFormat::Ty => {
                    self.answer_sources(&Vec::from_iter(self.first_included())).await?;
                    self.last_push(config)
                }
            };
            answers.insert(config.clone(), answer);
        }
        // ty goes on with its defaults, whose errors would not be the project's.
        let has_failed = self
            .connection
            .state()
            .errors
            .iter()
            .any(|message| message.starts_with("Failed to load project"));
        Ok(match read.first().filter(|_| has_failed) {
            Some(broken) => {
                let message =
                    format!("{} cannot load this config; its batch checker says why.", self.profile.name);
                let error = config_error(&self.profile, &self.root, Position::START, "config", &message);
                self.masked_by(broken, error, sources, &configs)
            }
            None => answers,
        })
    }

    /// Whether the server can import the file, yet ignores events about it. Pyright 1.1.414 takes a change
    /// to such a file from `didChange`, and its creation or deletion from nothing but a restart.
    pub(crate) fn is_unwatched_module(&self, file: &RelPath) -> bool {
        self.profile.watches_only_included
            && self.memory.python_scope.as_ref().is_some_and(|scope| !scope.includes(file))
            && !file.as_str().starts_with('.')
    }

    /// Any source that the config covers, to ask about when only the load matters.
    fn first_included(&self) -> Option<RelPath> {
        let (scope, disk) = (self.memory.python_scope.as_ref()?, &self.documents.view.disk);
        let is_covered = |file: &&RelPath| self.unit.is_source(file) && scope.includes(file);
        disk.files().keys().filter(is_covered).find(|file| disk.text(file).is_some()).cloned()
    }

    async fn logged_config_errors(&mut self, config: &RelPath) -> Result<Answer, Gap> {
        let text = self.documents.view.text(config).cloned().unwrap_or_default();
        let messages = match self.first_included() {
            None => vec!["No source files found: `include` and `exclude` leave nothing to check.".to_owned()],
            Some(source) => {
                // Any request about a file waits until the config is loaded.
                self.documents.open_only(std::slice::from_ref(&source));
                let symbols = self
                    .request(
                        "textDocument/documentSymbol",
                        json!({"textDocument": {"uri": self.uri(&source)}}),
                    )
                    .await;
                if let Answer::Missing(gap) = self.answer_of(symbols.map(Answer::Sent))? {
                    return Ok(Answer::Missing(gap));
                }
                self.connection
                    .state()
                    .errors
                    .iter()
                    .filter(|message| message.starts_with("Config "))
                    .cloned()
                    .collect()
            }
        };
        let error = |message: &String| {
            let key = message.split('"').nth(1).unwrap_or("include");
            let start = text.find(key).map_or(Position::START, |offset| Lines::new(&text).position(offset));
            config_error(&self.profile, &self.root, start, "config", message)
        };
        Ok(Answer::Found(messages.iter().map(error).collect()))
    }
}
