//! How a snapshot is split into units, and which settings are refused.

use lspsteer_checker::Ecosystems;
use lspsteer_config::Settings;
use lspsteer_core::{Problem, Snapshot};
use lspsteer_languages::{Catalog, Languages};

use crate::bench::{Bench, path};

/// Each unit as `language folder: files`.
fn units(bench: &Bench) -> Vec<String> {
    let plan = bench.plan().into_iter();
    plan.map(|unit| {
        let files: Vec<_> = unit.files.iter().map(|file| file.as_str()).collect();
        format!("{} {}: {}", unit.language, unit.folder, files.join(" "))
    })
    .collect()
}

fn refusal(config: &str) -> String {
    let settings = toml::from_str(config).expect("valid TOML");
    let Problem { message, hint } = Catalog::new(&settings).err().expect("a refusal");
    format!("{message} | {}", hint.unwrap_or_default())
}

#[test]
fn every_language_has_a_probe_that_it_plans_and_every_server_can_be_got() {
    let catalog = Catalog::new(&Settings::default()).unwrap();
    let ecosystems = Languages::default().configure(&Settings::default()).unwrap();
    for language in catalog.language_names() {
        let probe = catalog.probe(language).unwrap();
        let snapshot =
            Snapshot::of_texts(probe.files.iter().map(|(name, text)| (name.as_str(), text.as_str())));
        let units: Vec<_> = ecosystems.iter().flat_map(|ecosystem| ecosystem.plan(&snapshot)).collect();
        let keeps_text = |file| ecosystems.iter().any(|ecosystem| ecosystem.keeps_text(file));
        let [unit] = &units[..] else { panic!("{language} should have one unit") };
        assert_eq!(unit.language, language);
        assert!(unit.files.contains(&path(&probe.error_path)));
        assert!(
            snapshot.files().keys().all(|file| keeps_text(file) && unit.subproject.may_read(file)),
            "{language}"
        );
    }
    assert!(catalog.server_names().all(|server| catalog.install_recipe(server).is_some()));
}

#[test]
fn typescript_is_split_only_where_a_package_has_another_installation() {
    let wants = |version: &str| format!("{{\"devDependencies\": {{\"typescript\": \"{version}\"}}}}");
    let (seven, five) = (wants("^7"), wants("^5"));
    let mut bench = Bench::new(
        "",
        &[
            ("a/package.json", &seven),
            ("b/package.json", &seven),
            ("old/package.json", &five),
            ("a/a.ts", ""),
            ("b/b.ts", ""),
            ("old/o.ts", ""),
        ],
    );
    assert_eq!(units(&bench), ["typescript .: a/a.ts b/b.ts old/o.ts"]);
    ["a", "b", "old"].iter().for_each(|folder| bench.install(&format!("{folder}/node_modules"), ""));
    assert_eq!(units(&bench), ["typescript .: a/a.ts b/b.ts", "typescript old: old/o.ts"]);
}

#[test]
fn a_tsconfig_brings_what_it_extends_and_refers_to() {
    let root = "\u{feff}{\r\n// comment\r\n\"extends\": [\"./base\", \"@us/config/strict.json\"], \"references\": [{\"path\": \"./app.json\"}],}";
    let others = [
        ("base.json", "{\"extends\": \"./tsconfig.json\"}"),
        ("app.json", "{}"),
        ("data.json", "{}"),
        ("config/package.json", "{\"name\": \"@us/config\"}"),
        ("config/strict.json", "{}"),
    ];
    let bench = Bench::new("", &[&[("tsconfig.json", root)], &others[..]].concat());
    assert_eq!(units(&bench), ["typescript .: app.json base.json config/strict.json tsconfig.json"]);
}

#[test]
fn python_is_split_by_config_and_by_environment() {
    let mut bench = Bench::new(
        "",
        &[
            ("api/pyproject.toml", "[tool.pyright]\nbroken ="),
            ("api/a.py", ""),
            ("jobs/j.py", ""),
            ("lib/pyproject.toml", "[project]"),
            ("lib/l.py", ""),
            ("web/env/pyvenv.cfg", ""),
            ("web/env/lib/installed.py", ""),
            ("web/w.py", ""),
        ],
    );
    bench.install("jobs/.venv", "");
    assert_eq!(
        units(&bench),
        [
            "python .: lib/l.py",
            "python api: api/a.py api/pyproject.toml",
            "python jobs: jobs/j.py",
            "python web: web/w.py"
        ]
    );
    let jobs = &bench.plan()[2];
    assert!(
        jobs.subproject.may_read(&path("lib/l.py"))
            && jobs.subproject.is_lockfile(&path("uv.lock"))
            && jobs.subproject.uses_packages(&path("jobs/.venv"))
    );
    assert!(
        !jobs.subproject.may_read(&path("api/pyproject.toml"))
            && !jobs.subproject.uses_packages(&path("web/env"))
    );
}

#[test]
fn a_unit_always_reads_its_own_sources_and_setup_but_not_a_nested_units() {
    let bench = Bench::new("", &[("a.py", ""), ("api/pyrightconfig.json", "{}"), ("api/b.py", "")]);
    let paths = ["new.py", "api/new.py", "api/deep/new.py", "uv.lock", "api/notes.md"];
    let always_read = |unit: usize| paths.map(|name| bench.plan()[unit].subproject.always_reads(&path(name)));
    assert_eq!(always_read(0), [true, false, false, true, false]);
    assert_eq!(always_read(1), [false, true, true, true, false]);
}

#[test]
fn rust_and_go_are_split_by_workspace() {
    let cargo = [
        ("Cargo.toml", "[workspace]\nexclude = [\"fuzz\"]"),
        ("a/Cargo.toml", ""),
        ("a/a.rs", ""),
        ("fuzz/Cargo.toml", ""),
        ("fuzz/f.rs", ""),
    ];
    assert_eq!(
        units(&Bench::new("", &cargo)),
        ["rust .: Cargo.toml a/Cargo.toml a/a.rs", "rust fuzz: fuzz/Cargo.toml fuzz/f.rs"]
    );
    let go = [
        ("go.work", "use (\n\t./a\n\t// ./b\n)"),
        ("a/go.mod", ""),
        ("a/a.go", ""),
        ("b/go.mod", ""),
        ("b/b.go", ""),
    ];
    assert_eq!(units(&Bench::new("", &go)), ["go .: a/a.go a/go.mod go.work", "go b: b/b.go b/go.mod"]);
}

#[test]
fn a_package_and_its_dependencies_by_path_concern_a_unit_and_nothing_else_does() {
    let read = |files: &[(&str, &str)], paths: &[&'static str]| {
        let unit = Bench::new("", files).unit();
        paths.iter().copied().filter(|name| unit.subproject.may_read(&path(name))).collect::<Vec<_>>()
    };
    let rust = [
        ("app/Cargo.toml", "[package]\n[target.'cfg(unix)'.dependencies]\nlib.path = \"../lib\""),
        ("app/src/a.rs", "#![doc = include_str!(\n\"../../README.md\")]"),
        ("app/fuzz/Cargo.toml", "[package]"),
        ("lib/Cargo.toml", "[package]\n[dependencies]\ndeep.path = \"../deep\""),
        ("other/Cargo.toml", "[package]"),
    ];
    let inside = ["app/a.sql", "lib/a.txt", "deep/src/a.rs", "README.md", ".cargo/config.toml"];
    let outside = ["app/fuzz/a.rs", "other/a.rs", "other/Cargo.lock", "NOTES.md"];
    assert_eq!(read(&rust, &[&inside[..], &outside].concat()), inside);
    let go = [
        ("app/go.mod", "replace x.y/lib => ../lib"),
        ("app/a.go", ""),
        ("app/demo/go.mod", ""),
        ("lib/go.mod", "replace x.y/other => ../other"),
        ("other/go.mod", ""),
    ];
    let inside = ["app/web/a.html", "app/demo/go.mod", "lib/a.h", "go.work"];
    let outside = ["app/demo/a.go", "app/demo/go.sum", "other/a.go", "other/go.mod", "README.md"];
    assert_eq!(read(&go, &[&inside[..], &outside].concat()), inside);
}

#[test]
fn an_agents_own_scripts_make_no_unit() {
    let bench =
        Bench::new("", &[(".pi/extensions/lspsteer.ts", ""), (".claude/hooks/hook.py", ""), ("a.py", "")]);
    assert_eq!(units(&bench), ["python .: a.py"]);
    assert!(!bench.unit().subproject.may_read(&path(".claude/hooks/hook.py")));
}

#[test]
fn a_language_without_a_server_is_a_gap_until_it_gets_one_or_is_turned_off() {
    let files = [("App.vue", "")];
    let bench = Bench::new("", &files);
    assert!(
        bench.unit().subproject.may_read(&path("src/store.ts"))
            && !bench.unit().subproject.may_read(&path("data.json"))
    );
    assert_eq!(bench.resolve().err().unwrap().reason, "lspsteer has no checker for Vue");
    assert_eq!(units(&Bench::new("languages.vue.enabled = false", &files)), [""; 0]);
    let own = Bench::new("[servers.own]\npath = \"/bin/sh\"\nextensions = [\".vue\"]", &files);
    assert_eq!((own.unit().language, own.resolve().unwrap().name), ("vue".to_owned(), "own".to_owned()));
}

#[test]
fn a_wrong_name_is_refused_with_the_nearest_right_one() {
    assert_eq!(
        refusal("languages.pyton.enabled = false"),
        "`languages.pyton`: there is no language `pyton` | did you mean `python`?"
    );
    assert_eq!(
        refusal("languages.python.server = \"gopls\""),
        "`languages.python.server`: there is no Python server `gopls` | use one of: basedpyright, pyright, ty, pylsp"
    );
    assert!(
        refusal("servers.pyrite.args = []").ends_with("to add a server of your own, give its `extensions`")
    );
    assert!(refusal("servers.ty.signal = \"pul\"").ends_with("did you mean `pull`?"));
    assert!(
        refusal("servers.scheme-langserver.options.top_environment = \"r5rs\"")
            .contains("there is no value `r5rs`")
    );
    assert!(refusal("servers.own.extensions = [\"d.ts\"]").contains("is not an extension"));
}

#[test]
fn a_config_that_names_typescript_language_server_is_told_how_to_upgrade() {
    for (key, value) in [
        ("languages.typescript.server", "'typescript-language-server'"),
        ("servers.typescript-language-server", "{ args = ['--stdio'] }"),
    ] {
        let refusal = refusal(&format!("{key} = {value}"));
        assert!(
            refusal.contains(&format!("no longer uses typescript-language-server | remove `{key}`")),
            "{refusal}"
        );
    }
}

#[test]
fn a_language_with_no_checker_can_be_turned_off_or_given_one() {
    let files = [
        ("a.sol", ""),
        ("b.mm", ""),
        ("c.vue", ""),
        ("lint/d.sh", ""),
        ("lint/.rc", ""),
        ("e.sh", ""),
        ("f.sql", ""),
        ("g.tpp", ""),
    ];
    let checkers = |settings: &str| {
        let describe =
            |unit: lspsteer_checker::Unit| format!("{} {} {:?}", unit.language, unit.checker, unit.files);
        Vec::from_iter(Bench::new(settings, &files).plan().into_iter().map(describe))
    };
    assert!(checkers("").iter().any(|unit| unit.starts_with("objective-c ") && unit.contains("b.mm")));
    let others_off = "languages.objective-c.enabled = false\nlanguages.shell.enabled = false\n";
    assert_eq!(
        checkers(others_off),
        [r#"vue vue ["c.vue"]"#, r#"solidity no checker for Solidity ["a.sol"]"#]
    );
    let settings = "languages.objective-c.enabled = false\nservers.solc.extensions = ['sol']\n\
        checkers.lint = { command = ['lint'], extensions = ['sh'], markers = ['.rc'], needs_marker = true }\n\
        checkers.vue-tsc = { command = ['vue-tsc'], extensions = ['vue'] }";
    assert_eq!(
        checkers(settings),
        [
            r#"solidity solidity ["a.sol"]"#,
            r#"shell lint ["lint/d.sh"]"#,
            r#"vue vue-tsc ["c.vue"]"#,
            r#"shell no checker for Shell ["e.sh"]"#
        ]
    );
}

#[test]
fn a_checker_that_cannot_work_is_refused() {
    let entry = |more| refusal(&format!("[checkers.own]\ncommand = ['own']\nextensions = ['py']\n{more}"));
    assert!(entry("pattern = '('").starts_with("`checkers.own.pattern` cannot be used: unclosed group"));
    assert!(entry("pattern = '(?<file>.+)'").contains("no group `(?<message>…)`"));
    assert!(entry("pattern = '(?<file>.+)(?<col>.)(?<message>.+)'").contains("`col` is not one of"));
    assert!(refusal("checkers.own.extensions = ['py']").starts_with("`checkers.own.command` is empty"));
    assert!(refusal("checkers.python.command = ['own']").contains("a language's own checker"));
}
