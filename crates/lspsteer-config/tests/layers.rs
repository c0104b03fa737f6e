//! Layers, messages and trust, through the crate's public functions.
#![cfg(test)]

use std::fs;
use std::time::Duration;

use camino::Utf8PathBuf;
use lspsteer_config::{Environment, Folders, Loaded, Settings, StopMode, load, revoke_trust, trust};
use lspsteer_os::RealPath;

struct Scratch {
    _folder: tempfile::TempDir,
    root: Utf8PathBuf,
    folders: Folders,
}

fn environment(variables: &[(&str, &str)]) -> Environment {
    Environment(variables.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect())
}

impl Scratch {
    fn new(user: &str, project: impl AsRef<[u8]>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = Utf8PathBuf::try_from(folder.path().to_owned()).unwrap().real().unwrap();
        let folders = Folders::locate(&environment(&[("LSPSTEER_HOME", home.as_str())])).unwrap();
        let scratch = Self { _folder: folder, root: home.join("project"), folders };
        fs::create_dir(&scratch.root).unwrap();
        fs::write(&scratch.folders.config, user).unwrap();
        scratch.write(project);
        scratch
    }

    fn write(&self, project: impl AsRef<[u8]>) {
        fs::write(self.root.join("lspsteer.toml"), project).unwrap();
    }

    fn load(&self, variables: &[(&str, &str)]) -> Loaded {
        load(&self.root, &self.folders, &environment(variables))
    }

    fn error(&self) -> String {
        self.load(&[]).error.unwrap().message.replace(&format!("{}/", self.root), "")
    }
}

#[test]
fn each_layer_overrides_the_one_below_key_by_key() {
    let scratch = Scratch::new(
        "stop = 'off'\n[timeouts]\nstop = 1\ncheck = 2\nhang = 3",
        "timeouts.check = 20\ntimeouts.hang = 30",
    );
    let loaded = scratch.load(&[("LSPSTEER_TIMEOUTS_HANG", "0.5"), ("LSPSTEER_TEST_TOOLS", "/tools")]);
    assert_eq!(loaded.error, None);
    let described = |key: &str| {
        let value = loaded.values().into_iter().find(|value| value.key == key).unwrap();
        format!("{} {}", value.value, value.origin.to_string().rsplit('/').next().unwrap())
    };
    assert_eq!(described("timeouts.load"), "600.0 default");
    assert_eq!(described("timeouts.stop"), "1.0 config.toml");
    assert_eq!(described("timeouts.check"), "20.0 lspsteer.toml");
    assert_eq!(described("timeouts.hang"), "0.5 LSPSTEER_TIMEOUTS_HANG");
}

#[test]
fn a_variable_is_read_as_the_type_of_its_key() {
    let loaded = Scratch::new("servers.My_Own.path = 'a'", "").load(&[
        ("HOME", "/home/me"),
        ("LSPSTEER_STOP", "off"),
        ("LSPSTEER_EARLY_CUTOFF", "0"),
        ("LSPSTEER_WARNINGS", "true"),
        ("LSPSTEER_EXCLUDE", "gen/, *.pb.ts"),
        ("LSPSTEER_TIMEOUTS_AFTER_EDIT", "3"),
        ("LSPSTEER_LIMITS_SERVER_MEMORY_MB", "1"),
        ("LSPSTEER_LANGUAGES_PYTHON_SERVER", "ty"),
        ("LSPSTEER_SERVERS_RUST_ANALYZER_ARGS", r#"["a,b", "c"]"#),
        ("LSPSTEER_SERVERS_PYRIGHT_INITIALIZATION_OPTIONS", "{ a = 1 }"),
        ("LSPSTEER_SERVERS_MY_OWN_PATH", "~/bin/own"),
    ]);
    assert_eq!(loaded.error, None);
    let settings = loaded.settings;
    assert_eq!((settings.stop, settings.early_cutoff, settings.warnings), (StopMode::Off, false, true));
    assert_eq!(settings.exclude, ["gen/", "*.pb.ts"]);
    assert_eq!(settings.timeouts.after_edit, Duration::from_secs(3));
    assert_eq!(settings.limits.server_memory_mb, Some(1));
    assert_eq!(settings.languages["python"].server.as_deref(), Some("ty"));
    assert_eq!(settings.servers["rust-analyzer"].args.as_ref().unwrap(), &["a,b", "c"]);
    assert_eq!(settings.servers["pyright"].initialization_options["a"], 1.into());
    assert_eq!(settings.servers["My_Own"].path.as_deref(), Some("/home/me/bin/own"));
}

#[test]
fn a_bad_layer_is_named_and_left_out() {
    let loaded = Scratch::new("", "warnings = true").load(&[("LSPSTEER_STOP", "reprot")]);
    let message = "LSPSTEER_STOP: unknown value `reprot`; the nearest valid value is `report`";
    assert_eq!(loaded.error.unwrap().message, message);
    assert_eq!(loaded.settings, Settings { warnings: true, ..Settings::default() });
}

#[test]
fn an_error_names_the_file_the_line_and_the_nearest_key() {
    for (text, message) in [
        ("\nwarnigs = true", "lspsteer.toml:2: unknown key `warnigs`; the nearest valid key is `warnings`"),
        (
            "[servers.a]\r\n\r\narg = []",
            "lspsteer.toml:3: unknown key `arg`; the nearest valid key is `args`",
        ),
        ("[timeouts]\nstop = '9'", "lspsteer.toml:2: `stop`: expected a number of seconds, without quotes"),
        (
            "timeouts.stop = -1",
            "lspsteer.toml:1: `timeouts.stop`: expected a number of seconds from 0 to 315360000",
        ),
        (
            "servers.a.environment = 'KEY=secret'",
            "lspsteer.toml:1: `servers.a.environment`: expected a table",
        ),
        ("auto_install = true", "lspsteer.toml: a project cannot set `auto_install`"),
    ] {
        assert_eq!(Scratch::new("", text).error(), message);
    }
    assert_eq!(Scratch::new("", b"\xff\xfes\0").error(), "cannot read lspsteer.toml: it is not UTF-8");
    assert!(Scratch::new("", "stop =\u{a0}'off'").load(&[]).error.unwrap().hint.unwrap().contains("U+00A0"));
}

#[test]
fn settings_round_trip_through_json_or_are_refused() {
    let user =
        "timeouts.stop = 0.1\n[servers.a]\nargs = []\nsettings = { a.b = [1, 2.5, 'c'], d = 2020-01-02 }";
    let loaded = Scratch::new(user, "").load(&[]);
    assert_eq!(loaded.error, None);
    let stored = serde_json::to_string(&loaded.settings).unwrap();
    assert_eq!(serde_json::from_str::<Settings>(&stored).unwrap(), loaded.settings);
    for value in ["nan", "[[inf]]", "[{ b = nan }]"] {
        let error = Scratch::new(&format!("servers.a.settings.x = {value}"), "").error();
        assert!(error.ends_with("`servers.a.settings.x` is not a finite number"), "{error}");
    }
}

const GUARDED: &str = "warnings = true\n[servers.pyright]\npath = './mine'\nargs = ['a']\nmemory_mb = 9\n";

#[test]
fn trust_is_tied_to_what_the_file_would_run() {
    let scratch = Scratch::new("", GUARDED);
    let before = scratch.load(&[]);
    let pyright = &before.settings.servers["pyright"];
    assert_eq!((before.settings.warnings, pyright.memory_mb, &pyright.path), (true, Some(9), &None));
    assert!(before.untrusted.unwrap().message.starts_with("lspsteer.toml is not trusted"));

    assert_eq!(trust(&scratch.root, &scratch.folders).unwrap().len(), 2);
    scratch.write("\u{feff}# Ours.\r\n[servers.pyright]\r\nargs = [\"a\"]\r\npath = './mine'\r\n");
    assert_eq!(scratch.load(&[]).settings.servers["pyright"].path.as_deref(), Some("./mine"));

    scratch.write(format!("pass_environment = ['*']\n{GUARDED}"));
    let changed = scratch.load(&[]);
    assert!(changed.untrusted.unwrap().message.contains("has changed since it was trusted"));
    assert!(changed.settings.pass_environment.is_empty());

    scratch.write(GUARDED);
    assert!(revoke_trust(&scratch.root, &scratch.folders).unwrap());
    assert!(scratch.load(&[]).untrusted.is_some());
}

#[test]
fn a_damaged_record_is_named_and_trusts_nothing() {
    let scratch = Scratch::new("", GUARDED);
    trust(&scratch.root, &scratch.folders).unwrap();
    fs::write(scratch.folders.project_data(&scratch.root).join("trust.json"), "{").unwrap();
    let loaded = scratch.load(&[]);
    assert!(loaded.untrusted.unwrap().message.contains("trust.json is damaged"));
    assert_eq!(loaded.settings.servers["pyright"].path, None);
}

#[test]
fn every_key_of_a_checker_needs_trust_even_where_the_user_defines_it() {
    let user = "[checkers.lint]\ncommand = ['lint']\nextensions = ['py']";
    let scratch = Scratch::new(user, "checkers.lint.markers = ['a']\ncheckers.own.command = ['./own']");
    let before = scratch.load(&[]);
    assert!(before.untrusted.unwrap().message.contains("`checkers.lint.markers` and 1 more"));
    assert_eq!((before.settings.checkers.len(), before.settings.checkers["lint"].markers.len()), (1, 0));

    trust(&scratch.root, &scratch.folders).unwrap();
    assert_eq!(scratch.load(&[]).settings.checkers["own"].command, ["./own"]);
    scratch.write("checkers.lint.markers = ['a']\ncheckers.own.command = ['./own', '--fix']");
    assert!(!scratch.load(&[]).settings.checkers.contains_key("own"));
}
