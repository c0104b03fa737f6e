//! TypeScript under Yarn Plug'n'Play, installed by the real Yarn.

use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Project, assert_has, run};
use lspsteer_testkit::tools::Tool;

use crate::trial::{check, note, places};

/// It needs the registry that the tool came from, and so this machine's settings for it.
fn install(project: &Project) {
    let script = "YARN_NPM_REGISTRY_SERVER=$(npm -s config get registry) YARN_ENABLE_TELEMETRY=0 \
                  YARN_ENABLE_IMMUTABLE_INSTALLS=0 YARN_ENABLE_HARDENED_MODE=0 yarn install";
    let mut command = project.command("/bin/sh");
    command.envs(std::env::vars().filter(|(name, _)| name != "PATH"));
    run(command.env("YARN_GLOBAL_FOLDER", project.home.join("yarn")).args(["-ec", script]), "").succeeded();
}

#[needs(Yarn)]
#[test]
fn typescript_under_yarn_pnp() {
    let mut project = Project::new(env!("CARGO_BIN_EXE_lspsteer")).with_tool(&Tool::Yarn.installed());
    let manifest =
        r#"{"workspaces": ["text"], "dependencies": {"text": "workspace:*", "typescript": "5.9.3"}}"#;
    let config =
        r#"{"compilerOptions": {"module": "preserve", "lib": ["es5"]}, "include": ["*.ts", "text"]}"#;
    project.write("package.json", manifest).write("tsconfig.json", config);
    project.write(".gitignore", ".yarn\n.pnp.*\n").write("yarn.lock", "");
    // A peer dependency gives the workspace a virtual path.
    let workspace = r#"{"name": "text", "types": "index.ts", "peerDependencies": {"typescript": "*"}}"#;
    project.write("text/package.json", workspace).write("text/index.ts", "export const width = 1;\n");
    project.write("main.ts", "import { width } from 'text';\nexport const n: number = width;\n");
    install(&project);
    project.commit();
    assert_has(&project.lspsteer(&["doctor"]).stdout, &["tsserver (.pnp.cjs) found a known error"]);

    let assert_broken = |project: &Project, options: &[&str]| {
        let report = check(project, options);
        assert_eq!(places(&report["introduced"]), ["main.ts:2".to_owned()].into(), "{}", note(&report));
        assert!(!note(&report).contains("tsserver"), "{}", note(&report));
    };
    // The new file sends the baseline to a shadow, whose import must not lead to the project's workspace.
    project.write("text/index.ts", "export const width = '';\n").write("new.ts", "export {};\n");
    assert_broken(&project, &["--no-daemon"]);
    project.variables.insert("LSPSTEER_JUDGES".into(), "false".into());
    assert_broken(&project, &[]);
    project.write("text/index.ts", "export const width = 2;\n");
    assert_eq!(check(&project, &[])["verdict"], "clean");
    project.write("text/index.ts", "export const width = true;\n");
    assert_broken(&project, &[]);
}
