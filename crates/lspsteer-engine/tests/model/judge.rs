//! Who answers: the server or the judge, and what happens when they differ or fail.

use std::time::Duration;

use lspsteer_core::{RelPath, Verdict};

use crate::bench::{Bench, eventually};

/// Over the time up to which a judge is asked at every stop.
const SLOW: Duration = Duration::from_millis(3_100);

/// `a/1.toy` uses `a/0.toy`.
async fn warm_bench(judge_time: Duration) -> Bench {
    let mut bench = Bench::new();
    bench.write("a/1.toy", "use a/0.toy x int\n");
    bench.toy.controls().judge_time = judge_time;
    bench.commit_and_warm().await;
    bench.toy.controls().judge_time = Duration::ZERO;
    bench
}

fn judge_runs(bench: &Bench) -> Vec<String> {
    bench.toy.controls().starts.iter().filter(|start| start.starts_with("toyc")).cloned().collect()
}

#[tokio::test]
async fn the_server_answers_a_narrow_change_and_the_judge_a_wide_one() {
    let bench = warm_bench(Duration::ZERO).await;
    bench.write("a/0.toy", "def x text\n");
    assert_eq!(bench.result().await, "Errors a/1.toy:1");
    assert_eq!(judge_runs(&bench), [""; 0]);

    bench.write("a/2.toy", "use a/0.toy x int\n");
    assert_eq!(bench.result().await, "Errors a/2.toy:1 a/1.toy:1");
    assert_eq!(judge_runs(&bench), ["toyc in a"]);
}

#[tokio::test]
async fn a_cold_check_is_the_judges() {
    let mut bench = Bench::new();
    bench.set("LSPSTEER_BACKGROUND", "0");
    bench.commit();
    bench.write("a/0.toy", "def x text\n");
    assert_eq!(bench.result().await, "Clean");
    assert_eq!(bench.toy.controls().server_answers, 0);
}

#[tokio::test]
async fn a_spare_core_takes_a_large_units_baseline_before_any_error_asks_for_it() {
    let has_spare_core = std::thread::available_parallelism().unwrap().get() > 1;
    for (old, new, result, needs_baseline) in
        [("", "", "Clean", false), ("use a/0.toy y int\n", "use a/0.toy y int\n", "Errors a/new.toy:1", true)]
    {
        let mut bench = Bench::new();
        bench.set("LSPSTEER_BACKGROUND", "0");
        bench.toy.controls().judge_time = Duration::from_millis(500);
        (0..60).for_each(|number| bench.write(&format!("a/more{number}.toy"), old));
        bench.commit();
        bench.write("a/new.toy", new);
        assert_eq!(bench.result().await, result);
        let shadows = judge_runs(&bench).iter().filter(|run| run.ends_with("(shadow)")).count();
        assert_eq!(shadows, usize::from(has_spare_core || needs_baseline));
    }
}

#[tokio::test]
async fn an_error_with_no_file_lies_at_its_units_folder() {
    let bench = warm_bench(Duration::ZERO).await;
    bench.write("a/2.toy", "def x int a2\nglobal\n");
    assert_eq!(bench.result().await, "Errors a:1");
}

#[tokio::test]
async fn two_checkers_of_one_file_both_count_and_the_file_counts_once() {
    let bench = warm_bench(Duration::ZERO).await;
    bench.write("a/1.toy", "use a/0.toy x text\ntodo\n");
    let report = bench.check().await;
    let sources: Vec<_> = report.introduced.iter().map(|new| new.diagnostic.source.as_str()).collect();
    assert_eq!((sources, report.coverage.checked, report.coverage.total()), (vec!["toy", "lint"], 16, 16));
}

#[tokio::test]
async fn the_audit_finds_what_a_wrong_cutoff_missed_and_the_session_is_told() {
    let bench = warm_bench(SLOW).await;
    bench.toy.controls().is_cutoff_wrong = true;
    bench.prompt().await;
    assert_eq!(bench.tool(|| bench.write("a/0.toy", "def x text\n")).await, "");
    assert_eq!(bench.stop().await, Default::default());

    bench.prompt().await;
    let note = eventually("the audit is told", async || {
        Some(bench.tool(|| {}).await).filter(|note| !note.is_empty())
    })
    .await;
    assert!(
        note.contains("1 new error in 1 file that the last stop missed") && note.contains("a/1.toy:1"),
        "{note}"
    );
    assert_eq!(bench.client().status().await.audit_disagreements, 1);
    assert_eq!(bench.result().await, "Errors a/1.toy:1");
}

#[tokio::test]
async fn a_quick_judge_answers_every_stop() {
    let bench = warm_bench(Duration::ZERO).await;
    bench.toy.controls().is_cutoff_wrong = true;
    bench.prompt().await;
    assert_eq!(bench.tool(|| bench.write("a/0.toy", "def x text\n")).await, "");
    assert!(bench.stop().await.model.unwrap().contains("a/1.toy:1"));
}

#[tokio::test]
async fn in_a_large_unit_a_quick_judge_runs_after_a_turns_first_edit_and_at_its_stop() {
    let mut bench = Bench::new();
    (100..160).for_each(|n| bench.write(&format!("a/{n}.toy"), &format!("def x int a{n}\n")));
    bench.commit_and_warm().await;
    bench.prompt().await;
    for edit in 0..5 {
        bench.tool(|| bench.write("a/0.toy", &format!("def x int a0\n# {edit}\n"))).await;
        eventually("the judge runs", async || judge_runs(&bench).pop()).await;
        assert_eq!(bench.result().await, "Clean");
    }
    assert_eq!(judge_runs(&bench), ["toyc in a"]);
    assert_eq!(bench.stop().await, Default::default());
    assert_eq!(judge_runs(&bench), ["toyc in a"; 2]);
}

#[tokio::test]
async fn a_slow_judge_confirms_a_block_and_what_it_accepts_does_not_block() {
    let bench = warm_bench(SLOW).await;
    bench.toy.controls().false_error_in = RelPath::new("a/2.toy");
    bench.prompt().await;
    assert!(bench.tool(|| bench.write("a/2.toy", "def x int a2\n# odd\n")).await.contains("1 new error"));
    assert_eq!(bench.stop().await, Default::default());
    assert_eq!(bench.client().status().await.audit_disagreements, 1);
}

#[tokio::test]
async fn a_judge_that_does_not_fit_in_the_time_leaves_the_servers_block() {
    let mut bench = warm_bench(SLOW).await;
    bench.set("LSPSTEER_TIMEOUTS_STOP", "3");
    bench.set("LSPSTEER_BACKGROUND", "0");
    bench.prompt().await;
    bench.tool(|| bench.write("a/0.toy", "def x text\n")).await;
    assert!(bench.stop().await.model.unwrap().contains("a/1.toy:1"));
    assert_eq!(judge_runs(&bench), [""; 0]);
}

#[tokio::test]
async fn a_server_that_does_not_work_falls_back_to_its_judge_and_says_so() {
    for is_missing in [true, false] {
        let bench = warm_bench(Duration::ZERO).await;
        bench.toy.controls().is_server_missing = is_missing;
        bench.toy.controls().server_crashes = u32::MAX;
        bench.write("a/0.toy", "def x text\n");
        let report = bench.check().await;
        let why = if is_missing { "its language server is not installed" } else { "toy-server crashed" };
        assert_eq!((report.introduced.len(), report.coverage.gaps.len()), (1, 0), "{}", report.note);
        assert!(report.note.contains("toyc answered alone") && report.note.contains(why), "{}", report.note);
    }
}

#[tokio::test]
async fn a_judge_that_crashes_or_is_missing_is_a_gap() {
    for is_missing in [true, false] {
        let bench = warm_bench(Duration::ZERO).await;
        bench.toy.controls().is_judge_missing = is_missing;
        bench.toy.controls().judge_crashes = u32::MAX;
        bench.write("a/2.toy", "def x int a2\nglobal\n");
        let report = bench.check().await;
        assert_eq!(report.verdict, Verdict::Incomplete);
        assert!(
            report.note.contains(if is_missing { "toyc is not installed" } else { "toyc crashed" }),
            "{}",
            report.note
        );
    }
}

#[tokio::test]
async fn checkers_take_turns_where_memory_is_short() {
    let most_at_work = async |budget_mb: &str| {
        let mut bench = Bench::new();
        bench.set("LSPSTEER_LIMITS_TOTAL_MEMORY_MB", budget_mb);
        bench.toy.controls().judge_time = Duration::from_millis(400);
        bench.commit_and_warm().await;
        bench.toy.controls().most_at_work
    };
    assert_eq!(most_at_work("300").await, 1);
    assert!(most_at_work("100000").await > 1);
}
