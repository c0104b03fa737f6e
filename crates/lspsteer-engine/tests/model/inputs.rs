//! What a checker says that it read concerns its unit, and nothing else does.

use crate::bench::Bench;

async fn bench_that_uses(path: &str) -> Bench {
    let mut bench = Bench::new();
    bench.write(path, "def x int\n");
    bench.write("a/1.toy", &format!("use {path} x int\n"));
    bench.commit_and_warm().await;
    bench
}

#[tokio::test]
async fn an_edit_starts_only_the_units_that_read_it() {
    let bench = bench_that_uses("b/0.toy").await;
    bench.write("b/5.toy", "def x int b5\nuse b/6.toy x int\n");
    assert_eq!(bench.result().await, "Clean");
    let starts = std::mem::take(&mut bench.toy.controls().starts);
    assert!(!starts.is_empty() && starts.iter().all(|start| start.ends_with("in b")), "{starts:?}");

    bench.write("b/0.toy", "def x text\n");
    assert_eq!(bench.result().await, "Errors a/1.toy:1");
}

#[tokio::test]
async fn a_turn_that_changes_an_ignored_an_outside_or_a_data_file_is_blocked() {
    for path in ["made/one.data", "../beside/one.data", "data/one.data"] {
        let bench = bench_that_uses(path).await;
        bench.prompt().await;
        bench.tool(|| bench.write(path, "def x text\n")).await;
        let reply = bench.stop().await;
        assert!(reply.model.as_ref().is_some_and(|reason| reason.contains("a/1.toy:1")), "{path}: {reply:?}");
        bench.tool(|| bench.write("a/1.toy", &format!("use {path} x text\n"))).await;
        assert_eq!(bench.stop().await, Default::default(), "{path}");
    }
}

#[tokio::test]
async fn a_change_while_no_engine_runs_is_seen() {
    let mut bench = bench_that_uses("../beside/one.data").await;
    bench.write("a/2.toy", "use ../beside/one.data x int\n");
    assert_eq!(bench.result().await, "Clean");
    bench.write("../beside/one.data", "def x text\n");
    bench.restart().await;
    assert_eq!(bench.result().await, "Errors a/2.toy:1");
}

#[tokio::test]
async fn a_committed_data_file_has_its_old_bytes_in_the_baseline() {
    let mut bench = bench_that_uses("data/one.data").await;
    bench.client().restart(None).await.unwrap();
    bench.write("data/one.data", "def x text\n");
    bench.restart().await;
    assert_eq!(bench.result().await, "Errors a/1.toy:1");
}
