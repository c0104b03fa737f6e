//! The formats that other programs read.

use lspsteer_testkit::needs;
use lspsteer_testkit::project::run;
use lspsteer_testkit::tools::Tool;
use serde_json::{Value, json};

use crate::broken_project;

/// Takes the folder with the schema and the validator, and a log on stdin.
const VALIDATE: &str = r#"
const from = require("module").createRequire(process.argv[1] + "/");
const schema = from("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
const ajv = new (from("ajv"))({ schemaId: "auto", format: "full", validateSchema: false });
if (!ajv.validate(schema, JSON.parse(require("fs").readFileSync(0)))) throw new Error(ajv.errorsText());
"#;

#[needs(TypeScript7)]
#[test]
fn json_has_the_promised_fields() {
    let project = broken_project();
    let report = project.lspsteer(&["check", "--format", "json", "--all"]).json();
    assert_eq!(report["baseline"]["kind"], "git");
    assert!(
        project.shell("git rev-parse HEAD").starts_with(report["baseline"]["revision"].as_str().unwrap())
    );
    assert_eq!(
        (&report["existing"], &report["fixed"], &report["unattributed"]),
        (&json!(1), &json!(0), &json!([]))
    );
    assert_eq!(report["coverage"]["gaps"], json!([]));
    assert_eq!(report["coverage"]["checked"], report["coverage"]["total"]);
    let fields = ["path", "line", "column", "severity", "source", "code", "message"];
    let message = "Type 'number' is not assignable to type 'string'.";
    assert_eq!(
        json!(fields.map(|field| &report["existing_errors"][0][field])),
        json!(["old.ts", 1, 14, "error", "ts", "2322", message])
    );
}

#[needs(TypeScript7)]
#[test]
fn github_annotations_are_one_escaped_line_each() {
    let project = broken_project();
    project.write("a\n::error::forged.kt", "fun main() {}\n");
    let output = project.lspsteer(&["check", "--format", "github", "--all"]);
    let heads: Vec<_> = output.stdout.lines().filter_map(|line| line.split("::").nth(1)).collect();
    let expected = [
        "error file=api/use.ts,line=2,col=4,endColumn=5,title=ts2345",
        "error file=web%2C 100%25/use.ts,line=2,col=10,endColumn=11,title=ts2345",
        "notice file=old.ts,line=1,col=14,endColumn=17,title=ts2322",
        "warning title=lspsteer",
    ];
    assert_eq!((output.status, &heads[..]), (1, &expected[..]), "{}", output.stdout);
    assert!(output.stdout.contains("%0Awas: "), "{}", output.stdout);
}

#[needs(SarifSchema, TypeScript7)]
#[test]
fn sarif_fits_its_schema() {
    let (project, schema) = (broken_project(), Tool::SarifSchema.installed());
    let validate = |log: &Value| {
        run(project.command("node").args(["-e", VALIDATE, schema.folder.as_str()]), log.to_string())
    };
    project.write("Main.kt", "fun main() {}\n");
    let mut log = project.lspsteer(&["check", "--format", "sarif", "--all"]).json();
    validate(&log).succeeded();

    let sarif_run = &mut log["runs"][0];
    assert_eq!(sarif_run["invocations"][0]["executionSuccessful"], false);
    let levels: Vec<_> =
        sarif_run["results"].as_array().unwrap().iter().map(|result| &result["level"]).collect();
    assert_eq!(levels, ["error", "error", "note"]);
    let place = &sarif_run["results"][1]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "web%2C%20100%25/use.ts");
    assert_eq!(place["region"], json!({"startLine": 2, "startColumn": 10, "endLine": 2, "endColumn": 11}));

    sarif_run["results"][0]["level"] = "fatal".into();
    assert!(validate(&log).stderr.contains("results[0].level"), "the validator accepts anything");

    project.commit();
    validate(&project.lspsteer(&["check", "--format", "sarif"]).succeeded().json()).succeeded();
}
