//! Applies the user's settings to the built-in entries, and refuses those that cannot be meant.

use std::collections::BTreeMap;

use lspsteer_config::{ServerSettings, Settings};
use lspsteer_core::{Problem, quote};
use lspsteer_lsp::{Habits, Signal};
use serde_json::{Map, Value};

use super::language::{Language, Names};
use super::profile::{Profile, ServerOption, merge};
use super::{Entries, linguist};

const SIGNALS: [(&str, Signal); 4] = [
    ("pull", Signal::Pull),
    ("versioned-push", Signal::VersionedPush),
    ("pull-then-push", Signal::PullThenPush),
    ("none", Signal::None),
];

pub(super) fn apply(entries: &mut Entries, settings: &Settings) -> Result<(), Problem> {
    for (name, server) in &settings.servers {
        if !entries.profiles.contains_key(name) && server.extensions.is_none() {
            refuse_retired(&format!("servers.{name}"), name)?;
            let problem = unknown(&format!("servers.{name}"), "server", name, entries.profiles.keys());
            let hint = format!(
                "{}; to add a server of your own, give its `extensions`",
                problem.hint.as_deref().unwrap_or("")
            );
            return Err(problem.with_hint(hint));
        }
        let profile = entries.profiles.entry(name.clone()).or_insert_with(|| Profile {
            name: name.clone(),
            program: name.clone(),
            push_settings: true,
            signal: Some(Signal::Pull),
            habits: Habits {
                pull_needs_open: true,
                opens_changed_files: true,
                ..entries.every_server.habits.clone()
            },
            ..entries.every_server.clone()
        });
        change_profile(profile, server)?;
        attach_to_language(&mut entries.languages, name, server, settings)?;
    }
    let checkers = &settings.checkers;
    for (name, settings) in &settings.languages {
        let Some(language) = entries.languages.get_mut(name) else {
            if !checkers.contains_key(name) && !linguist::names().any(|listed| listed == name) {
                return Err(unknown_language(name, &entries.languages));
            }
            let Some(server) = &settings.server else { continue };
            return Err(unknown(
                &format!("languages.{name}.server"),
                &format!("{name} server"),
                server,
                [""; 0],
            ));
        };
        let Some(server) = &settings.server else { continue };
        let known = language.servers.iter().chain(&language.question_servers);
        if !known.clone().any(|known| known == server) {
            refuse_retired(&format!("languages.{name}.server"), server)?;
            let kind = format!("{} server", language.title);
            return Err(unknown(&format!("languages.{name}.server"), &kind, server, known));
        }
        language.choice = Some(server.clone());
    }
    Ok(())
}

/// Released configs may name a server that is built in no more.
fn refuse_retired(key: &str, server: &str) -> Result<(), Problem> {
    if server != "typescript-language-server" {
        return Ok(());
    }
    let hint =
        format!("remove `{key}`; TypeScript 5 and 6 now run on their own `tsserver`, which needs no setting");
    Err(Problem::new(format!("`{key}`: lspsteer no longer uses {server}")).with_hint(hint))
}

fn change_profile(profile: &mut Profile, server: &ServerSettings) -> Result<(), Problem> {
    let key = format!("servers.{}", profile.name);
    profile.path.clone_from(&server.path);
    profile.is_retuned = server.args.as_ref().is_some_and(|args| *args != profile.args)
        || server.signal.is_some()
        || !server.settings.is_empty()
        || !server.initialization_options.is_empty();
    if let Some(args) = &server.args {
        profile.args.clone_from(args);
    }
    profile.environment.extend(server.environment.clone());
    merge(&mut profile.settings, json(&server.settings));
    merge(&mut profile.initialization_options, json(&server.initialization_options));
    profile.habits.error_codes.extend(server.error_codes.iter().flatten().cloned());
    profile.memory_mb = server.memory_mb.or(profile.memory_mb);
    profile.address_space_mb = server.address_space_mb;
    profile.cpu_seconds = server.cpu_seconds;
    if let Some(name) = &server.signal {
        let known = SIGNALS.iter().find(|(known, _)| known == name);
        let names = SIGNALS.map(|(name, _)| name);
        profile.signal =
            Some(known.ok_or_else(|| unknown(&format!("{key}.signal"), "signal", name, names))?.1);
    }
    for (name, value) in &server.options {
        let key = format!("{key}.options.{name}");
        let Some(option) = profile.options.get_mut(name) else {
            return Err(unknown(&key, "option", name, profile.options.keys()));
        };
        option.value = option_value(&key, option, value)?;
    }
    Ok(())
}

fn option_value(key: &str, option: &ServerOption, value: &toml::Value) -> Result<String, Problem> {
    let value = match value {
        toml::Value::String(text) => text.as_str(),
        toml::Value::Boolean(true) if !option.choices.is_empty() => "enable",
        toml::Value::Boolean(false) if !option.choices.is_empty() => "disable",
        other => {
            return Err(Problem::new(format!(
                "`{key}` must be a string, but is of type {}",
                other.type_str()
            )));
        }
    };
    if !option.choices.is_empty() && !option.choices.iter().any(|choice| choice == value) {
        return Err(unknown(key, "value", value, &option.choices));
    }
    Ok(value.to_owned())
}

/// Gives the server the extensions and markers that the user named. Unless it is to run beside a checker, it takes
/// them from other languages.
fn attach_to_language(
    languages: &mut BTreeMap<String, Language>,
    name: &String,
    server: &ServerSettings,
    settings: &Settings,
) -> Result<(), Problem> {
    let written = server.extensions.as_deref().unwrap_or_default();
    let extensions = plain_extensions(&format!("servers.{name}"), written)?;
    let serving = languages
        .values()
        .find(|language| language.servers.contains(name) || language.question_servers.contains(name));
    let is_new = serving.is_none();
    if is_new && extensions.is_empty() {
        return Err(Problem::new(format!("`servers.{name}.extensions` is empty"))
            .with_hint("name the files that it checks, such as [\"zig\"]"));
    }
    let by_extension = || {
        languages
            .values()
            .find(|language| extensions.first().is_some_and(|first| language.extensions.contains_key(*first)))
    };
    let is_chosen = settings.languages.values().any(|language| language.server.as_ref() == Some(name));
    if let Some(checked) = by_extension()
        .filter(|own| is_new && !own.servers.is_empty() && server.language.is_none() && !is_chosen)
    {
        let beside = beside(checked, name, &extensions, server);
        languages.entry(name.clone()).or_insert(beside);
        return Ok(());
    }
    // Settings may know the language by its server's name.
    let listed =
        || linguist::language_of(extensions.first()?).filter(|_| !settings.languages.contains_key(name));
    let language_name = (serving.map(|language| &language.name))
        .or(server.language.as_ref())
        .or_else(|| by_extension().map(|language| &language.name))
        .or_else(|| listed().map(|language| &language.name).filter(|name| !languages.contains_key(*name)))
        .unwrap_or(name)
        .clone();
    for other in languages.values_mut().filter(|other| other.name != language_name) {
        other.extensions.retain(|extension, _| !extensions.contains(&extension.as_str()));
    }
    let language = languages.entry(language_name.clone()).or_insert_with(|| Language {
        name: language_name.clone(),
        title: listed()
            .filter(|listed| listed.name == language_name)
            .map_or(&*language_name, |listed| listed.title)
            .to_owned(),
        ..Language::default()
    });
    for extension in extensions {
        language.extensions.entry(extension.to_owned()).or_insert_with(|| language_name.clone());
    }
    language.markers.0.extend(server.markers.iter().flatten().cloned());
    language.settings.0.extend(server.markers.iter().flatten().cloned());
    if is_new {
        language.servers.insert(0, name.clone());
    }
    // Adding a server, or naming a checker's program, chooses it.
    if is_new || (server.path.is_some() && language.choice.is_none() && language.servers.contains(name)) {
        language.choice = Some(name.clone());
    }
    Ok(())
}

/// For a server that is to run beside a language's own checker. It reads what that one would.
fn beside(checked: &Language, name: &str, extensions: &[&str], server: &ServerSettings) -> Language {
    let id = |extension: &str| checked.extensions.get(extension).unwrap_or(&checked.name).clone();
    let markers = server.markers.clone().unwrap_or_default();
    let mut language = Language {
        name: name.to_owned(),
        servers: vec![name.to_owned()],
        choice: Some(name.to_owned()),
        extensions: extensions.iter().map(|&extension| (extension.to_owned(), id(extension))).collect(),
        markers: Names(markers.clone()),
        imports: Some(checked.name.clone()),
        title: checked.title.clone(),
        packages: checked.packages.clone(),
        ..Language::default()
    };
    language.settings.0.extend(checked.settings.0.iter().chain(&checked.configs.0).cloned().chain(markers));
    language
}

/// Without a leading `*.` or `.`.
pub(super) fn plain_extensions<'a>(key: &str, written: &'a [String]) -> Result<Vec<&'a str>, Problem> {
    let mut extensions = Vec::new();
    for written in written {
        let extension = written.trim_start_matches(['*', '.']);
        if extension.is_empty() || extension.contains(['.', '/']) {
            let message = format!("`{key}.extensions`: `{}` is not an extension", quote(extension, 80));
            let hint = "give what follows the last dot of a file name, such as \"zig\"";
            return Err(Problem::new(message).with_hint(hint));
        }
        extensions.push(extension);
    }
    Ok(extensions)
}

fn json(table: &toml::Table) -> Map<String, Value> {
    match serde_json::to_value(table) {
        Ok(Value::Object(map)) => map,
        _ => Map::new(),
    }
}

/// Linguist's names are too many to list.
fn unknown_language(name: &str, languages: &BTreeMap<String, Language>) -> Problem {
    let near = linguist::names().filter(|listed| strsim::damerau_levenshtein(listed, name) <= 1);
    let known = languages.keys().map(String::as_str).chain(near.min().map(|near| -> &str { near }));
    unknown(&format!("languages.{name}"), "language", name, known)
}

fn unknown(key: &str, kind: &str, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Problem {
    let known: Vec<_> = known.into_iter().map(|known| known.as_ref().to_owned()).collect();
    let nearest = known.iter().min_by_key(|known| strsim::damerau_levenshtein(known, name));
    let hint = match nearest {
        Some(nearest) if strsim::damerau_levenshtein(nearest, name) <= 2 => {
            format!("did you mean `{nearest}`?")
        }
        Some(_) => format!("use one of: {}", known.join(", ")),
        None => "there are none to choose from".to_owned(),
    };
    Problem::new(format!("`{}`: there is no {kind} `{}`", quote(key, 120), quote(name, 80))).with_hint(hint)
}
