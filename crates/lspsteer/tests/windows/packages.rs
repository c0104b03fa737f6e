//! What `cargo xtask dist windows` wrote, installed as a user would. `cargo xtask try-dist windows` runs these.

use lspsteer_testkit::project::{Project, assert_has, run};
use serde_json::json;

use crate::hooks::{cmd, run_a_turn};
use crate::{given, harbour};

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn put_to_work(project: &Project, program: &str) {
    std::fs::remove_file(project.scratch.join("bin/lspsteer.exe")).unwrap();
    let lspsteer = |words: &str| run(&mut cmd(project, &format!("{program} {words}")), "").succeeded().stdout;
    assert_has(&lspsteer("demo"), &["2 new errors"]);
    lspsteer("init --claude");
    run_a_turn(project, cmd, "one");
    assert_has(&lspsteer("stop"), &["Stopped the daemon"]);
}

#[test]
#[ignore = "it needs the packages"]
fn the_wheel_works() {
    let project = harbour("typescript-7");
    let wheel = given("LSPSTEER_TEST_DIST").join(format!("lspsteer-{VERSION}-py3-none-win_amd64.whl"));
    run(project.command("python").args(["-m", "venv", ".venv"]), "").succeeded();
    let mut python = project.command(project.root.join(".venv/Scripts/python.exe"));
    run(python.args(["-m", "pip", "install", "--no-index", wheel.as_str()]), "").succeeded();
    put_to_work(&project, r".venv\Scripts\lspsteer");
}

#[test]
#[ignore = "it needs the packages"]
fn the_npm_packages_work() {
    let project = harbour("typescript-7");
    let file =
        |name: &str| format!("file:{}", given("LSPSTEER_TEST_DIST").join(format!("{name}-{VERSION}.tgz")));
    // Nothing is in a registry before it is released.
    let manifest = json!({
        "devDependencies": {"lspsteer": file("lspsteer")},
        "overrides": {"@lspsteer/win32-x64": file("lspsteer-win32-x64")},
    });
    project.write("package.json", manifest.to_string());
    run(&mut cmd(&project, "npm install --offline --no-audit --no-fund --ignore-scripts"), "").succeeded();
    // npm's own shim fails in a folder with an `&` in its name.
    put_to_work(&project, r"node node_modules\lspsteer\launcher.js");
}
