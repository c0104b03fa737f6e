//! The library against a real server. It is one test, since it counts what the whole process holds.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lspsteer_embed::{Checker, Complaint, Environment, Options, Project, Utf8Path, Verdict, async_trait};
use lspsteer_testkit::needs;
use lspsteer_testkit::project::PATIENCE;
use lspsteer_testkit::tools::Tool;

struct Broken;

#[async_trait]
impl Checker for Broken {
    fn name(&self) -> &str {
        "broken"
    }

    fn version(&self) -> &str {
        "1"
    }

    fn extensions(&self) -> &[&str] {
        &["kt"]
    }

    async fn check(&self, _: &Utf8Path, _: &[&Utf8Path]) -> anyhow::Result<Vec<Complaint>> {
        anyhow::bail!("out of ink")
    }
}

/// What a library could change or leave behind.
fn holdings() -> BTreeMap<&'static str, String> {
    let read = |name: &str| fs::read_to_string(format!("/proc/self/{name}")).unwrap_or_default();
    let names = |folder: &str| {
        fs::read_dir(format!("/proc/self/{folder}")).unwrap().map(|entry| entry.unwrap().file_name())
    };
    let children = names("task").map(|task| read(&format!("task/{}/children", task.display())));
    let status = read("status");
    let signals = status.lines().filter(|line| line.starts_with("SigCgt") || line.starts_with("SigIgn"));
    BTreeMap::from([
        ("children", children.collect()),
        ("files", names("fd").count().to_string()),
        ("limits", read("limits")),
        ("signals", signals.collect()),
        ("tasks", tokio::runtime::Handle::current().metrics().num_alive_tasks().to_string()),
    ])
}

#[needs(TypeScript7)]
#[test]
fn two_sessions_get_their_own_verdicts_and_a_dropped_project_leaves_nothing() {
    let scratch =
        lspsteer_testkit::project::Project::new("/bin/true").with_tool(&Tool::TypeScript7.installed());
    let scratch = scratch.with_variable("LSPSTEER_TIMEOUTS_AFTER_EDIT", "60");
    scratch.write("tsconfig.json", r#"{"compilerOptions": {"strict": true, "noEmit": true}}"#);
    scratch.write("tides.ts", "export const at = (hour: number) => hour;\nexport const old: string = 1;\n");
    scratch.write("chart.ts", "import { at } from './tides';\nat(12);\n").commit();

    let work = async {
        // The runtime starts its first thread, and with it the C library's own handlers.
        tokio::task::spawn_blocking(|| {}).await.unwrap();
        let (before, checker) = (holdings(), Arc::new(Broken));
        let mut options = Options::default();
        options.environment = Some(Environment(scratch.variables.clone()));
        options.checkers.push(checker.clone());
        let project = Project::open(&scratch.root, options).unwrap();
        let (one, other) = (project.session(), project.session());
        let (turn, other_turn) = (one.begin_turn().await.unwrap(), other.begin_turn().await.unwrap());

        let call = turn.begin_edit(["tides.ts"]).await.unwrap();
        scratch
            .write("tides.ts", "export const at = (hour: string) => hour;\nexport const old: string = 1;\n");
        let note = call.end().await.unwrap().unwrap();
        assert!(note.contains("chart.ts:2:4") && !note.contains("tides.ts:2"), "{note}");
        assert_eq!(turn.verdict().await.unwrap().introduced.len(), 1);
        assert_eq!(other_turn.verdict().await.unwrap().introduced.len(), 0);
        assert!(turn.stop().await.unwrap().model.unwrap().contains("chart.ts:2:4"));
        assert_eq!(other_turn.stop().await.unwrap().model, None);

        scratch.shell("git checkout -q .; echo > Boat.kt");
        let report = project.check().await.unwrap();
        assert!(
            report.verdict == Verdict::Incomplete && report.note.contains("out of ink"),
            "{}",
            report.note
        );

        // The work for this turn is still under way.
        one.begin_turn().await.unwrap();
        assert_ne!(holdings()["children"], "");
        drop(project);
        let deadline = Instant::now() + PATIENCE;
        while (holdings() != before || Arc::strong_count(&checker) > 1) && Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        assert_eq!((holdings(), Arc::strong_count(&checker)), (before, 1));
    };
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work);
}
