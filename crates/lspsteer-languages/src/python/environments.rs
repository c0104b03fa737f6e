//! Finds the environment that a project's package manager made, though no shell has activated it.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Environment, sha256};

use super::plan::Setup;
use crate::discover::{Search, installed_program};

const BASE_64: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/// A conda environment that is active comes last, since `base` often is for no reason.
pub(super) fn nearest(search: &Search<'_>, setup: &Setup) -> Option<Utf8PathBuf> {
    let variables = &search.environment;
    let folders: Vec<_> =
        search.layout.folder.ancestors().map(|above| above.to_absolute(search.root)).collect();
    let of_uv = variables
        .get("UV_PROJECT_ENVIRONMENT")
        .into_iter()
        .flat_map(|path| folders.iter().map(move |folder| folder.join(path)));
    let known = setup.environments.iter().map(|folder| folder.to_absolute(search.root));
    let usual =
        folders.iter().flat_map(|folder| [".venv", ".pixi/envs/default"].map(|name| folder.join(name)));
    let active = |name| variables.get(name).map(Utf8PathBuf::from);
    let managed = folders.iter().flat_map(|folder| managed(folder, variables));
    let mut all = of_uv
        .chain(known)
        .chain(usual)
        .chain(active("VIRTUAL_ENV"))
        .chain(managed)
        .chain(active("CONDA_PREFIX"));
    all.find(|folder| installed_program(folder, "python").is_some())
}

/// The second is for an environment that was made on Windows.
pub(super) fn program_folders(environment: Utf8PathBuf) -> [Utf8PathBuf; 2] {
    ["bin", "Scripts"].map(|name| environment.join(name))
}

/// The environment or installation that an interpreter is of. On Windows it may lie at the top of that.
pub(super) fn prefix_of(interpreter: &Utf8Path) -> Option<Utf8PathBuf> {
    let folder = interpreter.parent()?;
    if folder.join("Lib").is_dir() { Some(folder) } else { folder.parent() }.map(Utf8Path::to_owned)
}

/// Those that Poetry, Hatch, Pipenv and conda keep elsewhere for the project in this folder.
fn managed(project: &Utf8Path, variables: &Environment) -> Vec<Utf8PathBuf> {
    let home = Utf8Path::new(variables.home().unwrap_or("/"));
    let set = |name| variables.get(name).map(Utf8PathBuf::from);
    let places = |variable, usual, on_mac, name| {
        let on_windows = set("LOCALAPPDATA")
            .into_iter()
            .flat_map(move |local| [local.join(name).join("Cache"), local.join(name)]);
        [set(variable).unwrap_or(home.join(usual)).join(name), home.join(on_mac).join(name)]
            .into_iter()
            .chain(on_windows)
    };
    let mut found = Vec::new();
    if project.join("pyproject.toml").is_file() {
        // On Windows, both tools put the path in lower case.
        let id = short_hash(&if project.as_str().starts_with('/') {
            project.to_string()
        } else {
            project.as_str().to_lowercase()
        });
        let caches = set("POETRY_CACHE_DIR").into_iter().chain(places(
            "XDG_CACHE_HOME",
            ".cache",
            "Library/Caches",
            "pypoetry",
        ));
        let of_poetry =
            set("POETRY_VIRTUALENVS_PATH").into_iter().chain(caches.map(|cache| cache.join("virtualenvs")));
        found.extend(
            of_poetry.flat_map(entries).filter(|folder| folder.as_str().contains(&format!("-{id}-py"))),
        );
        let data = set("HATCH_DATA_DIR").into_iter().chain(places(
            "XDG_DATA_HOME",
            ".local/share",
            "Library/Application Support",
            "hatch",
        ));
        for folder in data.flat_map(|data| entries(data.join("env/virtual"))) {
            // The default environment has the project's name. Hatch's template keeps mypy in another.
            let mut own = entries(folder.join(&id));
            own.sort_by_key(|own| (!has_checker(own), own.file_name() != folder.file_name()));
            found.extend(
                own.into_iter().filter(|own| has_checker(own) || own.file_name() == folder.file_name()),
            );
        }
    }
    if project.join("Pipfile").is_file() {
        let store = set("WORKON_HOME").into_iter().chain(places(
            "XDG_DATA_HOME",
            ".local/share",
            ".local/share",
            "virtualenvs",
        ));
        found.extend(
            store
                .chain([home.join(".virtualenvs")])
                .flat_map(entries)
                .filter(|folder| text(&folder.join(".project")).trim() == project),
        );
    }
    let description = ["environment.yml", "environment.yaml"].map(|name| text(&project.join(name))).concat();
    if let Some(name) =
        description.lines().find_map(|line| line.trim_start_matches('\u{feff}').strip_prefix("name:"))
    {
        let name = name.split('#').next().unwrap_or_default().trim().trim_matches(['"', '\'']);
        let listed = text(&home.join(".conda/environments.txt"));
        found.extend(listed.lines().map(Utf8PathBuf::from).filter(|folder| folder.file_name() == Some(name)));
    }
    found
}

fn has_checker(environment: &Utf8Path) -> bool {
    ["mypy", "pyright", "basedpyright", "ty", "pyrefly"]
        .iter()
        .any(|name| installed_program(environment, name).is_some())
}

/// The newest version of Python comes first.
fn entries(folder: Utf8PathBuf) -> Vec<Utf8PathBuf> {
    let mut entries: Vec<_> =
        folder.read_dir_utf8().into_iter().flatten().flatten().map(|entry| entry.into_path()).collect();
    entries.sort_by(|first, second| (second.as_str().len(), second).cmp(&(first.as_str().len(), first)));
    entries
}

fn text(file: &Utf8Path) -> String {
    std::fs::read_to_string(file).unwrap_or_default()
}

/// How Poetry and Hatch name a project: the first eight characters of its path's SHA-256, in URL-safe base 64.
fn short_hash(path: &str) -> String {
    let bits = u64::from_str_radix(&sha256(path)[..12], 16).unwrap_or_default();
    (0..8).rev().map(|place| char::from(BASE_64[(bits >> (place * 6)) as usize & 63])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_manager_s_environment_is_found_by_its_own_record() {
        let scratch = tempfile::tempdir().unwrap();
        let home = Utf8Path::from_path(scratch.path()).unwrap();
        let project = home.join("shop");
        let id = short_hash(project.as_str());
        let expected = [
            format!(".cache/pypoetry/virtualenvs/shop-{id}-py3.12"),
            format!(".cache/pypoetry/virtualenvs/shop-{id}-py3.9"),
            format!(".local/share/hatch/env/virtual/shop/{id}/types"),
            format!(".local/share/hatch/env/virtual/shop/{id}/shop"),
            ".local/share/virtualenvs/shop-x".to_owned(),
            "conda/envs/till".to_owned(),
        ]
        .map(|folder| home.join(folder));
        let others = [".cache/pypoetry/virtualenvs/shop-AAAAAAAA-py3.12", ".conda", "shop"]
            .map(|folder| home.join(folder));
        expected.iter().chain(&others).for_each(|folder| std::fs::create_dir_all(folder).unwrap());
        for folder in [expected[2].join("bin"), expected[2].with_file_name("docs")] {
            std::fs::create_dir(folder).unwrap();
        }
        for (file, text) in [
            (project.join("pyproject.toml"), String::new()),
            (project.join("Pipfile"), String::new()),
            (project.join("environment.yml"), "name: 'till' # ours\r\n".to_owned()),
            (expected[4].join(".project"), project.to_string()),
            (home.join(".conda/environments.txt"), format!("{home}/conda\n{}\n", expected[5])),
            (expected[2].join("bin/mypy"), String::new()),
        ] {
            std::fs::write(file, text).unwrap();
        }
        lspsteer_os::make_executable(&expected[2].join("bin/mypy")).unwrap();
        let mut found = managed(&project, &Environment([("HOME".to_owned(), home.to_string())].into()));
        found.dedup();
        assert_eq!(found, expected);
        assert_eq!(short_hash("/srv/shop"), "58fqC6Q1");
    }
}
