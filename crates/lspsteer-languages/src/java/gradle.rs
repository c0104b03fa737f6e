//! Finds an installed Gradle for jdtls, which would otherwise download one.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Gap, RelPath};
use lspsteer_os::RealPath;

use crate::discover::{Search, setup_gap};

/// The version that the build's wrapper has already fetched, or else any installed one.
pub(super) fn home(search: &Search<'_>, build: &RelPath) -> Result<Utf8PathBuf, Gap> {
    let named = search.environment.get("GRADLE_HOME").map(Utf8PathBuf::from);
    let on_path = search
        .on_path("gradle")
        .and_then(|program| Some(program.real().ok()?.parent()?.parent()?.to_owned()));
    // Some package managers put a script on `PATH`, and the installation beside it.
    let installed = named
        .into_iter()
        .chain(on_path)
        .flat_map(|home| [home.join("libexec"), home.join("libexec/gradle"), home]);
    fetched_by_wrapper(search, build).into_iter().chain(installed).find(|home| is_gradle(home)).ok_or_else(
        || {
            setup_gap(
                "the project is built with Gradle, which is not installed",
                "run `./gradlew classes` once, or set GRADLE_HOME",
            )
        },
    )
}

fn fetched_by_wrapper(search: &Search<'_>, build: &RelPath) -> Option<Utf8PathBuf> {
    let properties = std::fs::read_to_string(
        build.to_absolute(search.root).join("gradle/wrapper/gradle-wrapper.properties"),
    )
    .ok()?;
    let address = properties.lines().find(|line| line.starts_with("distributionUrl"))?;
    let name = address.trim().rsplit('/').next()?.strip_suffix(".zip")?;
    let named = search.environment.get("GRADLE_USER_HOME").map(Utf8PathBuf::from);
    let user_home = named.or_else(|| Some(Utf8Path::new(search.environment.home()?).join(".gradle")))?;
    children(&user_home.join("wrapper/dists").join(name))
        .iter()
        .flat_map(|copy| children(copy))
        .find(|home| is_gradle(home))
}

fn is_gradle(home: &Utf8Path) -> bool {
    home.join("lib/plugins").is_dir()
}

fn children(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    folder.read_dir_utf8().into_iter().flatten().flatten().map(|entry| entry.into_path()).collect()
}
