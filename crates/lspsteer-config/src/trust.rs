//! The user's consent to the part of a project's config that chooses what runs.
//!
//! A record is tied to that part's meaning, so comments, line ends and other keys can change freely.

use std::fs;
use std::io::ErrorKind;

use anyhow::Context;
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::Problem;
use serde::{Deserialize, Serialize};
use toml::Table;

use crate::folders::sha256;
use crate::load::{dotted, leaves, read_project_file};
use crate::{Folders, Origin, PROJECT_FILE, Value, write_private};

const FORMAT: u32 = 1;
const RECORD_FILE: &str = "trust.json";

/// The keys of a server that change nothing about what it runs. Any other needs trust.
const FREE_SERVER_KEYS: &[&str] = &["error_codes", "memory_mb", "address_space_mb", "cpu_seconds"];

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    root: Utf8PathBuf,
    sha256: String,
}

/// Trusts what the project's file now says, and gives the values that needed it.
pub fn trust(root: &Utf8Path, folders: &Folders) -> anyhow::Result<Vec<Value>> {
    let (_, guarded) = split(&read_project_file(root, folders)?);
    if !guarded.is_empty() {
        let record = Record { format: FORMAT, root: root.to_owned(), sha256: digest(&guarded) };
        let path = folders.project_data(root).join(RECORD_FILE);
        write_private(&path, &serde_json::to_vec(&record)?)
            .with_context(|| format!("cannot write {path}"))?;
    }
    let origin = Origin::File(root.join(PROJECT_FILE));
    let describe =
        |(key, value): (Vec<String>, _)| Value { key: dotted(&key), value, origin: origin.clone() };
    Ok(leaves(&guarded).into_iter().map(describe).collect())
}

/// Forgets the trust in this project and its worktrees. Tells whether there was any.
pub fn revoke_trust(root: &Utf8Path, folders: &Folders) -> anyhow::Result<bool> {
    let own = Some(folders.project_data(root).join(RECORD_FILE)).filter(|path| path.exists());
    let paths: Vec<_> = records_of_other_worktrees(root, folders).map(|(path, _)| path).chain(own).collect();
    for path in &paths {
        fs::remove_file(path).with_context(|| format!("cannot remove {path}"))?;
    }
    Ok(!paths.is_empty())
}

/// The keys that any project may set, and those that need trust.
pub(crate) fn split(project: &Table) -> (Table, Table) {
    let mut free = project.clone();
    let mut guarded = Table::from_iter(free.remove_entry("pass_environment"));
    for name in ["checkers", "generators"] {
        if let Some(toml::Value::Table(commands)) = free.remove(name) {
            insert_unless_empty(&mut guarded, name, commands);
        }
    }
    let (mut free_servers, mut guarded_servers) = (Table::new(), Table::new());
    for (name, server) in project.get("servers").and_then(toml::Value::as_table).into_iter().flatten() {
        let keys = server.as_table().cloned().unwrap_or_default().into_iter();
        let (free, guarded): (Table, Table) = keys.partition(|(key, _)| FREE_SERVER_KEYS.contains(&&**key));
        insert_unless_empty(&mut free_servers, name, free);
        insert_unless_empty(&mut guarded_servers, name, guarded);
    }
    free.insert("servers".to_owned(), free_servers.into());
    insert_unless_empty(&mut guarded, "servers", guarded_servers);
    (free, guarded)
}

/// Why the `guarded` keys cannot be used, if they cannot.
pub(crate) fn check(root: &Utf8Path, folders: &Folders, guarded: &Table) -> Result<(), Problem> {
    let keys = leaves(guarded);
    let Some((first, _)) = keys.first() else { return Ok(()) };
    let digest = digest(guarded);
    let own = read_record(&folders.project_data(root).join(RECORD_FILE));
    if own.iter().flatten().any(|record| record.sha256 == digest)
        || records_of_other_worktrees(root, folders).any(|(_, record)| record.sha256 == digest)
    {
        return Ok(());
    }
    let state = match own {
        Ok(None) => "is not trusted".to_owned(),
        Ok(Some(_)) => "has changed since it was trusted".to_owned(),
        Err(damage) => format!("is not trusted ({damage:#})"),
    };
    let ignored = match keys.len() {
        1 => format!("`{}` is", dotted(first)),
        count => format!("`{}` and {} more are", dotted(first), count - 1),
    };
    Err(Problem::new(format!("{PROJECT_FILE} {state}, so {ignored} ignored"))
        .with_hint("read the file, and if you accept the programs that it runs, run `lspsteer trust`"))
}

fn insert_unless_empty(parent: &mut Table, name: &str, table: Table) {
    if !table.is_empty() {
        parent.insert(name.to_owned(), table.into());
    }
}

fn digest(guarded: &Table) -> String {
    let mut value = serde_json::json!(guarded);
    value.sort_all_objects();
    sha256(&value.to_string())
}

fn read_record(path: &Utf8Path) -> anyhow::Result<Option<Record>> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.with_context(|| format!("cannot read the trust record {path}"))?,
    };
    let record: Record =
        serde_json::from_slice(&bytes).ok().with_context(|| format!("the trust record {path} is damaged"))?;
    anyhow::ensure!(record.format == FORMAT, "the trust record {path} is from another version of lspsteer");
    Ok(Some(record))
}

fn records_of_other_worktrees(
    root: &Utf8Path,
    folders: &Folders,
) -> impl Iterator<Item = (Utf8PathBuf, Record)> {
    let projects = folders.data.join("projects").read_dir_utf8().into_iter().flatten().flatten();
    projects.filter_map(move |project| {
        let path = project.path().join(RECORD_FILE);
        let record = read_record(&path).ok()??;
        let is_related = lspsteer_tree::are_worktrees_of_one_repository(&record.root, root);
        (record.root != root && is_related).then_some((path, record))
    })
}
