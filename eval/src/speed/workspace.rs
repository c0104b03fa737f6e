//! Times `check` after one package's tsconfig is edited, in a generated workspace of project references.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;

use super::turn::timed;
use super::{Target, duration, median};
use crate::checker::Checker;
use crate::process::{stdout, write};
use crate::project::{Files, Project};
use crate::{Places, corpus};

const PACKAGES: usize = 50;
const MODULES: usize = 20;
/// It refers to one package, and six others come to refer to it.
const EDITED: usize = 7;
const OPTIONS: [&str; 3] = ["noImplicitReturns", "noImplicitOverride", "noUncheckedIndexedAccess"];
/// The judge checks a package, and then writes its declarations. A third run's time is left for the rest.
const MOST_PACKAGES: f64 = 3.0;

pub(super) fn measure(places: &Places) -> Result<Target> {
    let (mut project, mut rival) = (generate(places)?, generate(places)?);
    let (_, whole) = timed(|| stdout(&mut rival.command("tsc -b")))?;
    project.warm_up()?;
    project.wait_until_idle()?;
    let (mut checks, mut builds) = (Vec::new(), Vec::new());
    for option in OPTIONS {
        let files = Files::from([(config_path(EDITED), Some(config(EDITED, option)))]);
        rival.set(&files)?;
        let state = rival.scratch.path().join(option);
        let mut build = rival.command(&format!("tsc -p {} --tsBuildInfoFile", config_path(EDITED)));
        builds.push(timed(|| stdout(build.arg(&state)))?.1);
        project.set(&files)?;
        let (report, time) = timed(|| project.check("check"))?;
        ensure!(report.verdict == "clean", "`{option}` should be clean, not: {}", report.note);
        checks.push(time);
        project.wait_until_idle()?;
    }
    let (check, one) = (median(checks), median(builds));
    Ok(Target {
        measure: format!("One tsconfig edit among {PACKAGES} packages"),
        result: format!(
            "{}, {:.1} builds of that package; all take {}",
            duration(check),
            check / one,
            duration(whole)
        ),
        target: format!("about one package: {MOST_PACKAGES} builds"),
        holds: check / one <= MOST_PACKAGES,
    })
}

fn generate(places: &Places) -> Result<Project<'_>> {
    let project = Project::empty(places, Checker::TypeScript7)?;
    for package in 0..PACKAGES {
        write(&project.root.join(config_path(package)), config(package, "strict"))?;
        for number in 0..MODULES {
            let (import, start) = match reference(package) {
                Some(other) => (
                    format!("import {{ size as base }} from '../../p{other}/src/m{number}';\n"),
                    "base(text)",
                ),
                None => (String::new(), "text.length"),
            };
            let text =
                format!("{import}export function size(text: string) {{\n  return {start} + {number};\n}}\n");
            write(&project.root.join(format!("packages/p{package}/src/m{number}.ts")), text)?;
        }
    }
    let references = Vec::from_iter((0..PACKAGES).map(|package| json!({"path": config_path(package)})));
    write(&project.root.join("tsconfig.json"), json!({"files": [], "references": references}).to_string())?;
    write(&project.root.join(".gitignore"), "dist/\n*.tsbuildinfo\n")?;
    // Neither git nor lspsteer trusts the time of a file that was written a moment ago.
    std::thread::sleep(Duration::from_secs(2));
    corpus::commit(&project.root)?;
    Ok(project)
}

/// The packages form a binary tree.
fn reference(package: usize) -> Option<usize> {
    package.checked_sub(1).map(|before| before / 2)
}

fn config_path(package: usize) -> String {
    format!("packages/p{package}/tsconfig.json")
}

fn config(package: usize, option: &str) -> String {
    let mut options = json!({
        "strict": true, "composite": true, "rootDir": "src", "outDir": "dist", "types": [],
        "module": "esnext", "moduleResolution": "bundler", "skipLibCheck": true,
    });
    options[option] = true.into();
    let references = Vec::from_iter(reference(package).map(|other| json!({"path": format!("../p{other}")})));
    json!({"compilerOptions": options, "include": ["src"], "references": references}).to_string()
}
