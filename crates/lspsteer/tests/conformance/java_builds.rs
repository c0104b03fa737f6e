//! Maven and Gradle projects of two modules, each imported once by the real jdtls.

use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Project, is_running, wait_until};
use lspsteer_testkit::tools::Tool;

use crate::trial::{check, note, places};

const TIDES: &str = "tides/src/main/java/tides/Tides.java";
const CHART: &str = "chart/src/main/java/chart/Chart.java";

/// The plugins and goals that the Maven inside jdtls 1.57 binds to a `jar` project.
const MAVEN_PLUGINS: [(&str, &str, &[&str]); 8] = [
    ("clean", "3.2.0", &["clean"]),
    ("resources", "3.3.1", &["resources", "testResources"]),
    ("compiler", "3.13.0", &["compile", "testCompile"]),
    ("surefire", "3.2.5", &["test"]),
    ("jar", "3.4.1", &["jar"]),
    ("install", "3.1.2", &["install"]),
    ("deploy", "3.1.2", &["deploy"]),
    ("site", "3.12.1", &["site", "deploy"]),
];

#[needs(Jdtls)]
#[test]
fn jdtls_with_maven() {
    let project = sources();
    write_maven_build(&project);
    write_stand_in_plugins(&project);
    project.commit();
    // The import makes output folders and lspsteer removes them, which changes the times that `check` compares.
    project.check(&["--all"]);
    break_and_fix_the_other_module(&project);
}

#[needs(Jdtls)]
#[test]
fn jdtls_with_a_maven_library_that_was_never_fetched() {
    let project = sources();
    write_maven_build(&project);
    write_stand_in_plugins(&project);
    let library = format!("<dependency>{}</dependency></dependencies>", coordinates("moon", "moon", "1"));
    project.write("chart/pom.xml", project.read("chart/pom.xml").replace("</dependencies>", &library));
    project.commit();

    let report = project.check(&["--all"]);
    assert_eq!(report["verdict"], "incomplete", "{}", note(&report));
    assert!(note(&report).contains("run `mvn test-compile`"), "{}", note(&report));
    assert_eq!(project.shell("git clean -ndx"), "", "the import leaves nothing in the project");
}

#[needs(Gradle, Jdtls)]
#[test]
fn jdtls_with_gradle() {
    let (project, gradle) = (sources(), Tool::Gradle.installed());
    let project = project.with_tool(&gradle);
    project.write("settings.gradle", "include 'tides', 'chart'\n");
    project.write("tides/build.gradle", "plugins { id 'java-library' }\n");
    let chart = "plugins { id 'java' }\ndependencies { implementation project(':tides') }\n";
    project.write("chart/build.gradle", chart);
    project.commit();
    break_and_fix_the_other_module(&project);
}

fn break_and_fix_the_other_module(project: &Project) {
    let report = check(project, &["--all"]);
    assert_eq!(project.shell("git clean -ndx"), "", "the import leaves nothing in the project");
    assert_eq!(places(&report["existing_errors"]), [format!("{CHART}:5")].into(), "{}", note(&report));
    let server = project.status()["servers"][0]["pid"].as_u64().expect("jdtls is running");

    project.write(TIDES, project.read(TIDES).replace("int hour", "int hour, String port"));
    let report = check(project, &[]);
    assert_eq!(report["verdict"], "errors", "{}", note(&report));
    assert_eq!(places(&report["introduced"]), [format!("{CHART}:4")].into(), "{}", note(&report));
    assert!(note(&report).contains("tideAt(int, String)"), "{}", note(&report));
    assert!(places(&report["unattributed"]).is_empty(), "{}", note(&report));

    project.write(CHART, project.read(CHART).replace("(12)", "(12, \"Hull\")"));
    let report = check(project, &[]);
    assert_eq!(report["verdict"], "clean", "{}", note(&report));

    assert_eq!(project.status()["servers"][0]["pid"], server, "one server gave every verdict");
    project.lspsteer(&["stop"]).succeeded();
    wait_until("the server has ended", || !is_running(server as u32));
    assert_eq!(project.shell("git clean -ndx"), "", "nothing is left in the project");
}

/// `chart` uses `tides`, and has an old error.
fn sources() -> Project {
    let project = Project::new(env!("CARGO_BIN_EXE_lspsteer")).with_tool(&Tool::Jdtls.installed());
    let tides = "package tides;\n\npublic class Tides {\n    public static int tideAt(int hour) {\n        \
        return hour * 2;\n    }\n}\n";
    let chart = "package chart;\n\nclass Chart {\n    int noon = tides.Tides.tideAt(12);\n    \
        int depth = \"deep\";\n}\n";
    project.write(TIDES, tides).write(CHART, chart);
    // Java takes the home folder from the account, whatever HOME says.
    project.write_user_config("pass_environment = [\"JAVA_TOOL_OPTIONS\"]\n");
    let (options, gradle) = (format!("-Duser.home={}", project.home), project.home.join(".gradle"));
    project.with_variable("JAVA_TOOL_OPTIONS", &options).with_variable("GRADLE_USER_HOME", gradle.as_str())
}

fn write_maven_build(project: &Project) {
    let harbour = |name| coordinates("harbour", name, "1");
    let modules = "<packaging>pom</packaging><modules><module>tides</module><module>chart</module></modules>";
    let release = "<properties><maven.compiler.release>21</maven.compiler.release></properties>";
    let parent = format!("<parent>{}</parent>", harbour("parent"));
    let uses = format!("<dependencies><dependency>{}</dependency></dependencies>", harbour("tides"));
    project.write("pom.xml", pom(&format!("{}{modules}{release}", harbour("parent"))));
    project.write("tides/pom.xml", pom(&format!("{parent}<artifactId>tides</artifactId>")));
    project.write("chart/pom.xml", pom(&format!("{parent}<artifactId>chart</artifactId>{uses}")));
}

/// Fills the local repository as a first build would. An import reads these descriptors and runs no goal.
fn write_stand_in_plugins(project: &Project) {
    let compiler = r#"<configuration>
        <compilerId implementation="java.lang.String" default-value="javac"/>
        <release implementation="java.lang.String">${maven.compiler.release}</release>
        </configuration><parameters>
        <parameter><name>compilerId</name><type>java.lang.String</type></parameter>
        <parameter><name>release</name><type>java.lang.String</type></parameter>
        </parameters>"#;
    for (prefix, version, goals) in MAVEN_PLUGINS {
        let name = format!("maven-{prefix}-plugin");
        let id = coordinates("org.apache.maven.plugins", &name, version);
        let settings = if prefix == "compiler" { compiler } else { "" };
        let mojo = |goal| {
            format!(
                "<mojo><goal>{goal}</goal><implementation>java.lang.Object</implementation>{settings}</mojo>"
            )
        };
        let mojos: String = goals.iter().map(mojo).collect();
        let folder = project.home.join(format!(".m2/repository/org/apache/maven/plugins/{name}/{version}"));
        project.write(folder.join(format!("{name}-{version}.pom")), pom(&id));
        project.write(
            folder.join("META-INF/maven/plugin.xml"),
            format!("<plugin>{id}<goalPrefix>{prefix}</goalPrefix><mojos>{mojos}</mojos></plugin>"),
        );
        project.shell(&format!("cd '{folder}'; python3 -m zipfile -c {name}-{version}.jar META-INF"));
    }
}

fn coordinates(group: &str, name: &str, version: &str) -> String {
    format!("<groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>")
}

fn pom(body: &str) -> String {
    format!("<project><modelVersion>4.0.0</modelVersion>{body}</project>\n")
}
