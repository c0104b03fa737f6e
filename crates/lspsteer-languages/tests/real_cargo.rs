//! The checker against the cargo that built it.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::fs;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Gap, GapKind, Observation, RelPath, Severity, Snapshot};
use lspsteer_languages::rust::CargoCheck;
use lspsteer_os::Command;

const MANIFEST: &str = "[package]\nname = \"dock\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
const LOCK: &str = "version = 4\n\n[[package]]\nname = \"dock\"\nversion = \"0.1.0\"\n";
const WRONG_TYPE: &str = "pub fn depth() -> u32 { \"deep\" }\n";

struct Project {
    scratch: tempfile::TempDir,
    root: Utf8PathBuf,
    arguments: Vec<String>,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(scratch.path()).unwrap().join("the [é] project");
        let project = Self { scratch, root, arguments: Vec::new() };
        project.write("Cargo.toml", MANIFEST);
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.root.join(path).parent().unwrap()).unwrap();
        fs::write(self.root.join(path), text).unwrap();
    }

    fn write_with_old_time(&self, path: &str, text: &str) {
        self.write(path, text);
        let file = fs::File::options().write(true).open(self.root.join(path)).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30)).unwrap();
    }

    fn texts(&self) -> BTreeMap<String, String> {
        let (mut texts, mut folders) = (BTreeMap::new(), vec![self.root.clone()]);
        while let Some(folder) = folders.pop() {
            for path in folder.read_dir_utf8().unwrap().map(|entry| entry.unwrap().into_path()) {
                if path.is_dir() {
                    folders.extend((!path.is_symlink()).then_some(path));
                } else {
                    texts.insert(
                        path.strip_prefix(&self.root).unwrap().to_string(),
                        fs::read_to_string(&path).unwrap(),
                    );
                }
            }
        }
        texts
    }

    /// Also asserts that the project is as it was.
    async fn observe(&self) -> Result<Vec<(RelPath, Observation)>, Gap> {
        let texts = self.texts();
        let snapshot = Snapshot::of_texts(texts.iter().map(|(path, text)| (path.as_str(), text.as_str())));
        let files = snapshot.files().keys().filter(|path| matches!(path.extension(), "rs" | "toml"));
        let scratch = Utf8Path::from_path(self.scratch.path()).unwrap();
        let program = Utf8Path::new(env!("CARGO"));
        let path = format!("{}:{}", program.parent().unwrap(), std::env::var("PATH").unwrap());
        let environment = [("PATH".into(), path), ("CARGO_HOME".into(), scratch.join("cargo").into())].into();
        let cargo = Command {
            program: program.into(),
            arguments: self.arguments.clone(),
            environment,
            ..Command::default()
        };
        let check = CargoCheck {
            cargo: &cargo,
            root: &self.root,
            snapshot: &snapshot,
            folder: &RelPath::root(),
            private: &scratch.join("private"),
            files: &files.cloned().collect::<Vec<_>>(),
        };
        let observations = assert_send(check.observe(|_| {})).await;
        assert_eq!(self.texts(), texts);
        observations
    }

    /// A line for each file that is not final and clean: its state, then its errors.
    async fn summary(&self) -> Vec<String> {
        let line = |(path, observation): (RelPath, Observation)| {
            let mut line = match &observation {
                Observation::Final(_) => String::new(),
                Observation::Partial(_, gap) if gap.kind == GapKind::Masked => " masked".into(),
                Observation::Outside => " outside".into(),
                other => panic!("{path}: {other:?}"),
            };
            for error in observation.diagnostics().iter().filter(|found| found.severity == Severity::Error) {
                let name = if error.code.is_empty() { &error.source } else { &error.code };
                line += &format!(" {name}@{}", error.range.start.line);
            }
            (!line.is_empty()).then(|| format!("{path}{line}"))
        };
        self.observe().await.unwrap().into_iter().filter_map(line).collect()
    }

    async fn messages(&self) -> Vec<String> {
        let observations = self.observe().await.unwrap();
        let diagnostics = observations.iter().flat_map(|(_, observation)| observation.diagnostics());
        diagnostics
            .filter(|found| found.severity == Severity::Error)
            .map(|found| found.message.clone())
            .collect()
    }
}

fn assert_send<T: Send>(value: T) -> T {
    value
}

const CLEAN: [&str; 0] = [];

fn member(name: &str, rest: &str) -> String {
    MANIFEST.replace("dock", name) + rest
}

#[tokio::test]
async fn an_error_is_told_once_and_test_code_is_checked_too() {
    let tested = "#[test]\nfn t() { crate::a::depth(1); }\n";
    let project = Project::new(&[
        ("Cargo.lock", LOCK),
        ("src/lib.rs", "pub mod a;\n#[cfg(test)]\nmod t;\n#[cfg(any())]\nmod off;\n"),
        ("src/a.rs", "pub fn depth() -> u32 { 1 }\n"),
        ("src/t.rs", ""),
        ("src/off.rs", WRONG_TYPE),
        ("src/stray.rs", WRONG_TYPE),
    ]);
    assert_eq!(project.summary().await, ["src/off.rs outside", "src/stray.rs outside"]);
    project.write("src/a.rs", WRONG_TYPE);
    project.write("src/t.rs", tested);
    let expected = ["src/a.rs E0308@1", "src/off.rs outside", "src/stray.rs outside", "src/t.rs E0061@2"];
    assert_eq!(project.summary().await, expected);
    assert_eq!(project.summary().await, expected);
    assert_eq!(project.messages().await[0], "mismatched types: expected `u32`, found `&str`");
}

#[tokio::test]
async fn columns_count_characters_whatever_the_line_ends() {
    let project = Project::new(&[(
        "src/lib.rs",
        "\u{feff}/*🍜*/ pub const A: u8 = \"\";\r\n/*é*/ pub const B: u8 = \"\";\r\n",
    )]);
    let observations = project.observe().await.unwrap();
    let starts = observations[1]
        .1
        .diagnostics()
        .iter()
        .map(|found| (found.range.start.line, found.range.start.column));
    assert_eq!(starts.collect::<Vec<_>>(), [(1, 25), (2, 25)]);
}

#[tokio::test]
async fn an_error_in_a_macro_is_placed_in_the_project_once_for_each_call() {
    let project = Project::new(&[
        ("src/lib.rs", "macro_rules! text { () => { \"\" } }\npub mod a;\n"),
        (
            "src/a.rs",
            "pub fn a() -> u8 { text!() }\npub fn b() -> u8 { text!() }\npub fn c() -> u8 { vec![1] }\n",
        ),
    ]);
    assert_eq!(project.summary().await, ["src/a.rs E0308@3", "src/lib.rs E0308@1 E0308@1"]);
    assert!(project.messages().await[2].ends_with("(in the macro called at src/a.rs:2)"));
}

/// Wherever a crate is called final, rustc must really have found the error in its other file.
#[tokio::test]
async fn only_errors_that_can_hide_others_mask_their_crate() {
    let victim = "pub fn twice(text: String) { drop(text); drop(text); }\n";
    let project = Project::new(&[("src/lib.rs", "pub mod a;\npub mod b;\n"), ("src/b.rs", victim)]);
    let contained = [
        WRONG_TYPE,
        "pub fn a() { nowhere(); } pub fn b() { 1u8.nothing(); }",
        "pub fn a() { Some(1u8).map(|| 1); } pub fn b() { Some(1u8).map(|_: &str| 1); }",
        "pub struct A; impl Clone for A {} impl Eq for A {}",
        "pub fn a<'a>(text: &'a str) -> &'static str { text }",
        "#[deny(unused_variables)] pub fn a() { let unused = 1; }",
    ];
    for source in contained {
        project.write("src/a.rs", source);
        let summary = project.summary().await;
        assert!(summary.len() == 2 && summary[1] == "src/b.rs E0382@1", "{source}: {summary:?}");
    }
    for source in ["pub fn a() {", "use nowhere::T; pub struct A; impl T for A {}", "pub trait T: T {}"] {
        project.write("src/a.rs", source);
        assert_eq!(project.summary().await[1..], ["src/b.rs masked", "src/lib.rs masked"], "{source}");
    }
    project.write("src/a.rs", "pub fn a() {");
    assert!(project.observe().await.unwrap()[1].1.diagnostics()[0].is_syntax);
}

#[tokio::test]
async fn targets_behind_a_broken_crate_are_masked_and_the_others_are_not() {
    let project = Project::new(&[
        (
            "Cargo.toml",
            "[workspace]\nmembers = [\"base\", \"user\", \"tester\", \"apart\"]\nresolver = \"2\"\n",
        ),
        ("base/Cargo.toml", &member("base", "")),
        ("base/src/lib.rs", WRONG_TYPE),
        ("base/tests/t.rs", ""),
        ("user/Cargo.toml", &member("user", "[dependencies]\nbase = { path = \"../base\" }\n")),
        ("user/src/main.rs", "mod a;\nfn main() {}\n"),
        ("user/src/a.rs", WRONG_TYPE),
        ("tester/Cargo.toml", &member("tester", "[dev-dependencies]\nbase = { path = \"../base\" }\n")),
        ("tester/src/lib.rs", ""),
        ("apart/Cargo.toml", &member("apart", "")),
        ("apart/src/lib.rs", WRONG_TYPE),
    ]);
    let masked = [
        "base/tests/t.rs masked",
        "tester/src/lib.rs masked",
        "user/src/a.rs masked",
        "user/src/main.rs masked",
    ];
    let summary = project.summary().await;
    assert_eq!(summary[..2], ["apart/src/lib.rs E0308@1", "base/src/lib.rs E0308@1"]);
    assert_eq!(summary[2..], masked);
    project.write("base/src/lib.rs", "");
    assert_eq!(project.summary().await, ["apart/src/lib.rs E0308@1", "user/src/a.rs E0308@1"]);
}

#[tokio::test]
async fn a_broken_manifest_is_an_error_in_that_manifest() {
    let root = format!("{MANIFEST}[workspace]\nmembers = [\"pier\"]\n");
    let project = Project::new(&[("Cargo.toml", &root), ("src/lib.rs", ""), ("pier/src/lib.rs", "")]);
    let faults = [
        ("[dependencies\n", 5),
        ("publish = 3\n", 5),
        ("[features]\na = [\"nothing\"]\n", 1),
        ("[dependencies]\ngone = { path = \"../gone\" }\n", 1),
        ("[dependencies]\ndock = { path = \"..\", features = [\"nothing\"] }\n", 1),
    ];
    for (fault, line) in faults {
        project.write("pier/Cargo.toml", &member("pier", fault));
        let manifest = format!("pier/Cargo.toml masked cargo@{line}");
        let expected = ["Cargo.toml masked", &manifest, "pier/src/lib.rs masked", "src/lib.rs masked"];
        assert_eq!(project.summary().await, expected, "{fault}");
        assert!(!project.messages().await[0].contains("project"), "{fault}");
    }
}

#[tokio::test]
async fn a_package_that_is_not_downloaded_is_a_gap() {
    let project = Project::new(&[
        ("Cargo.toml", &member("dock", "[dependencies]\nitoa = \"1\"\n")),
        ("src/lib.rs", ""),
    ]);
    let gap = project.observe().await.unwrap_err();
    assert_eq!((gap.kind, gap.hint.as_str()), (GapKind::Setup, "run `cargo fetch`"));
}

#[tokio::test]
async fn a_stale_lock_file_stays_as_it_is_and_dependencies_outside_are_found() {
    let project = Project::new(&[
        ("Cargo.lock", LOCK),
        ("src/lib.rs", "pub fn a() -> u8 { beside::A }\n"),
        ("../beside/Cargo.toml", &member("beside", "")),
        ("../beside/src/lib.rs", "pub const A: u8 = 1;\n"),
    ]);
    assert_eq!(project.summary().await, ["src/lib.rs masked E0433@1"]);
    project.write("Cargo.toml", &member("dock", "[dependencies]\nbeside = { path = \"../beside\" }\n"));
    assert_eq!(project.summary().await, CLEAN);
    project.write("tests/new.rs", WRONG_TYPE);
    assert_eq!(project.summary().await, ["tests/new.rs E0308@1"]);
    project.write("../beside/src/lib.rs", WRONG_TYPE);
    let gap = project.observe().await.unwrap_err();
    assert!(gap.reason.starts_with("cargo failed: could not compile `beside`"), "{gap:?}");
}

#[tokio::test]
async fn a_file_put_back_with_an_old_time_is_checked_again() {
    let project = Project::new(&[
        ("src/lib.rs", "pub mod a;\n"),
        ("src/a.rs", "pub fn depth(_: u8) {}\n"),
        ("src/main.rs", "fn main() { dock::a::depth(1) }\n"),
    ]);
    assert_eq!(project.summary().await, CLEAN);
    project.write_with_old_time("src/a.rs", "pub fn depth() {}\n");
    assert_eq!(project.summary().await, ["src/main.rs E0061@1"]);
}

#[tokio::test]
async fn build_scripts_run_only_when_they_must_and_their_failures_are_errors() {
    let script = r#"fn main() {
    println!("cargo::rerun-if-changed=code.txt");
    let code = std::fs::read_to_string("code.txt").unwrap();
    assert!(!code.is_empty(), "no code");
    let out = std::env::var("OUT_DIR").unwrap();
    std::fs::write(format!("{out}/code.rs"), code).unwrap();
    std::fs::write(concat!(env!("CARGO_HOME"), "-ran"), "").unwrap();
}"#;
    let library = "include!(concat!(env!(\"OUT_DIR\"), \"/code.rs\"));\n";
    let project =
        Project::new(&[("build.rs", script), ("code.txt", "pub fn a() {}"), ("src/lib.rs", library)]);
    let has_run = || fs::remove_file(project.scratch.path().join("cargo-ran")).is_ok();
    assert_eq!((project.summary().await, has_run()), (vec![], true));
    project.write("src/lib.rs", &format!("{library}pub fn b() {{}}\n"));
    assert_eq!((project.summary().await, has_run()), (vec![], false));

    project.write_with_old_time("code.txt", WRONG_TYPE);
    assert_eq!(project.summary().await, ["Cargo.toml E0308@1"]);
    project.write("code.txt", "");
    assert_eq!(project.summary().await, ["build.rs cargo@4", "src/lib.rs masked"]);
    assert_eq!(project.messages().await, ["the build script of dock failed: no code"]);
}

#[tokio::test]
async fn a_file_in_a_linked_folder_is_known_by_its_real_name() {
    let project = Project::new(&[("src/lib.rs", "pub mod linked;\n"), ("shared/mod.rs", WRONG_TYPE)]);
    std::os::unix::fs::symlink("../shared", project.root.join("src/linked")).unwrap();
    assert_eq!(project.summary().await, ["shared/mod.rs E0308@1"]);
}

#[tokio::test]
async fn options_after_check_reach_that_command() {
    let manifest = member("dock", "[features]\ndeep = []\n");
    let source = format!("#[cfg(feature = \"deep\")] {WRONG_TYPE}");
    let mut project = Project::new(&[("Cargo.toml", &manifest), ("src/lib.rs", &source)]);
    assert_eq!(project.summary().await, CLEAN);
    project.arguments = vec!["check".into(), "--all-features".into()];
    assert_eq!(project.summary().await, ["src/lib.rs E0308@1"]);
}
