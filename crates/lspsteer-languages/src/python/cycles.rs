//! `reportImportCycles`. A server finds a circle only by chance, and the error can be in any module on it.

use lspsteer_core::{RelPath, Snapshot};
use serde_json::Value;

use super::imports;
use super::plan::Setup;

const RULE: &str = "reportImportCycles";

/// Whether the change can open or close a circle of imports that the checker reports.
pub(super) fn may_change(setup: &Setup, old: &Snapshot, new: &Snapshot, changed: &[RelPath]) -> bool {
    let has_same_imports = |path: &RelPath| {
        matches!(path.extension(), "py" | "pyi")
            && (old.text(path).zip(new.text(path)))
                .is_some_and(|(old, new)| imports::statements(old).eq(imports::statements(new)))
    };
    let has_rule_in_comment = |path: &RelPath| new.text(path).is_some_and(|text| text.contains(RULE));
    (is_reported(setup) || changed.iter().any(has_rule_in_comment)) && !changed.iter().all(has_same_imports)
}

fn is_reported(setup: &Setup) -> bool {
    let setting = |key| setup.pyright_setting(key).map(|(_, value)| value);
    let is_on = |level: &Value| *level == true || *level == "error" || *level == "warning";
    let by_mode = || match setting("typeCheckingMode") {
        Some(mode) => *mode == "recommended" || *mode == "all",
        None => setup.checkers.contains(&"basedpyright"),
    };
    let mut environments = setting("executionEnvironments").and_then(Value::as_array).into_iter().flatten();
    setting(RULE).map_or_else(by_mode, is_on) || environments.any(|environment| is_on(&environment[RULE]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_changed_import_under_the_rule_counts() {
        let may_change = |config: Value, text| {
            let setup = Setup { pyright: vec![(RelPath::root(), config)], ..Setup::default() };
            let [old, new] = ["import b\nx = 1", text].map(|text| Snapshot::of_texts([("a.py", text)]));
            may_change(&setup, &old, &new, &[RelPath::new("a.py").unwrap()])
        };
        assert!(may_change(json!({RULE: "error"}), "import b, c\nx = 1"));
        assert!(may_change(json!({"typeCheckingMode": "all"}), "import b, c\nx = 1"));
        assert!(!may_change(json!({RULE: "error"}), "import b\nx = 2"));
        assert!(!may_change(json!({"typeCheckingMode": "strict"}), "import b, c\nx = 1"));
    }
}
