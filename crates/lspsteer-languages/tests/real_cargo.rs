//! The checker against the cargo that built it.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::Report;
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
    runs: AtomicUsize,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(scratch.path()).unwrap().join("the [é] project");
        let project = Self { scratch, root, arguments: Vec::new(), runs: AtomicUsize::new(0) };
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

    async fn observe(&self) -> Result<Vec<(RelPath, Observation)>, Gap> {
        Ok(self.report().await?.files.into_iter().collect())
    }

    /// Also asserts that the project is as it was.
    async fn report(&self) -> Result<Report, Gap> {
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
        let report = assert_send(check.observe(&|_| _ = self.runs.fetch_add(1, Ordering::Relaxed))).await;
        assert_eq!(self.texts(), texts);
        report
    }

    /// A line for each file that is not final and clean: its state, then its errors.
    async fn summary(&self) -> Vec<String> {
        let line = |(path, observation): (RelPath, Observation)| {
            let mut line = match &observation {
                Observation::Final(_) => String::new(),
                Observation::Partial(_, gap) if gap.kind == GapKind::Masked => " masked".into(),
                Observation::Partial(_, gap) if gap.kind == GapKind::Unbuilt => " unbuilt".into(),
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

    /// How often cargo ran since this was last asked.
    fn take_runs(&self) -> usize {
        self.runs.swap(0, Ordering::Relaxed)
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
    assert_eq!((gap.kind, gap.hint.as_str()), (GapKind::Uninstalled, "run `cargo fetch`"));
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
async fn features_that_are_off_get_a_build_of_their_own_unless_the_user_chooses() {
    let source =
        format!("#[cfg(feature = \"deep\")] {WRONG_TYPE}#[cfg(not(feature = \"deep\"))] {WRONG_TYPE}");
    let manifest = member("dock", "[features]\ndefault = [\"deep\"]\ndeep = []\n");
    let mut project = Project::new(&[("Cargo.toml", &manifest), ("src/lib.rs", &source)]);
    assert_eq!((project.summary().await, project.take_runs()), (vec!["src/lib.rs E0308@1".into()], 2));
    project.write("Cargo.toml", &member("dock", "[features]\ndeep = []\n"));
    assert_eq!(
        (project.summary().await, project.take_runs()),
        (vec!["src/lib.rs E0308@1 E0308@2".into()], 3)
    );
    assert!(project.messages().await[0].ends_with("(with `--all-features`)"));
    project.arguments = vec!["check".into(), "--features=deep".into()];
    project.take_runs();
    assert_eq!((project.summary().await, project.take_runs()), (vec!["src/lib.rs E0308@1".into()], 2));
}

/// A module for each feature, and an error in each module.
fn with_modules(project: &Project, folder: &str, head: &str, features: &[&str]) {
    let modules = features.iter().map(|name| format!("#[cfg(feature = \"{name}\")]\npub mod {name};\n"));
    project.write(&format!("{folder}/lib.rs"), &(head.to_owned() + &modules.collect::<String>()));
    features.iter().for_each(|name| project.write(&format!("{folder}/{name}.rs"), WRONG_TYPE));
}

#[tokio::test]
async fn features_that_exclude_each_other_are_built_apart() {
    let features =
        "[features]\ndefault = [\"a\"]\na = []\nb = []\nc = []\nd = []\nnightly = []\nfull = [\"nightly\"]\n";
    let head = "#![cfg_attr(feature = \"nightly\", feature(never_type))]\n\
        #[cfg(all(feature = \"a\", feature = \"b\"))]\ncompile_error!(\"choose one\");\n\
        #[cfg(feature = \"c\")]\npub fn twice() {}\n#[cfg(feature = \"d\")]\npub fn twice() {}\n";
    // The two resolvers spell the features of a root package differently.
    for edition in ["2018", "2021"] {
        let manifest =
            member("dock", features).replace("2021", edition) + "[workspace]\nmembers = [\"pier\"]\n";
        let project = Project::new(&[("Cargo.toml", &manifest)]);
        project.write("pier/Cargo.toml", &member("pier", "[features]\ne = []\n"));
        with_modules(&project, "src", head, &["a", "b", "c", "d", "nightly"]);
        with_modules(&project, "pier/src", "", &["e"]);
        let errors =
            ["pier/src/e", "src/a", "src/b", "src/c", "src/d"].map(|file| format!("{file}.rs E0308@1"));
        assert_eq!(project.summary().await, [&errors[..], &["src/nightly.rs unbuilt".into()]].concat());
    }
}

#[tokio::test]
async fn a_feature_that_cannot_be_built_hides_no_other() {
    let rest = "[features]\nplain = []\nrotten = []\nlinked = [\"dep:system\"]\nfetched = [\"dep:itoa\"]\n\
        [dependencies]\nsystem = { path = \"../system\", optional = true }\nitoa = { version = \"1\", optional = true }\n";
    let project = Project::new(&[
        ("Cargo.toml", &member("dock", rest)),
        ("../system/Cargo.toml", &member("system", "")),
        ("../system/build.rs", "fn main() { panic!(\"no library\") }"),
        ("../system/src/lib.rs", ""),
        // A registry that knows of a package, and from which nothing is downloaded.
        (
            "../cargo/config.toml",
            "source.crates-io.replace-with = \"own\"\nsource.own.local-registry = \"registry\"",
        ),
        (
            "../registry/index/it/oa/itoa",
            r#"{"name":"itoa","vers":"1.0.0","deps":[],"features":{},"cksum":"0"}"#,
        ),
    ]);
    with_modules(&project, "src", "", &["fetched", "linked", "plain", "rotten"]);
    project.write("src/rotten.rs", "use nowhere::T;\n");
    let expected = [
        "src/fetched.rs unbuilt",
        "src/linked.rs unbuilt",
        "src/plain.rs E0308@1",
        "src/rotten.rs unbuilt E0432@1",
    ];
    assert_eq!(project.summary().await, expected);
}

#[tokio::test]
async fn inputs_are_what_rustc_and_build_scripts_read_or_looked_for() {
    let script =
        r#"fn main() { println!("cargo::rerun-if-changed=../data\ncargo:rerun-if-changed=.git/HEAD"); }"#;
    let project = Project::new(&[
        ("Cargo.toml", &member("dock", "[dependencies]\nbeside = { path = \"../beside\" }\n")),
        ("build.rs", script),
        ("src/lib.rs", "pub const A: &str = include_str!(\"../../a b.txt\");\n"),
        ("src/main.rs", "fn main() { include_str!(\"../../gone.txt\"); }\n"),
        ("../a b.txt", ""),
        ("../data/deep/d.txt", ""),
        ("../beside/Cargo.toml", &member("beside", "")),
        ("../beside/src/lib.rs", ""),
    ]);
    let inputs = project.report().await.unwrap().inputs.unwrap().files;
    let scratch = lspsteer_os::real_path(project.scratch.path().try_into().unwrap());
    let names = inputs.iter().map(|input| input.strip_prefix(&scratch).unwrap().as_str());
    let names: Vec<_> = names.map(|name| name.replace("the [é] project", ".")).collect();
    let outside = [
        "a b.txt",
        "beside/Cargo.toml",
        "beside/src/lib.rs",
        "data",
        "data/deep",
        "data/deep/d.txt",
        "gone.txt",
    ];
    assert_eq!(
        names,
        [&outside[..], &["./Cargo.toml", "./build.rs", "./src/lib.rs", "./src/main.rs"]].concat()
    );
}
