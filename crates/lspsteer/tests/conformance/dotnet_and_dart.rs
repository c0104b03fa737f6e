//! What `dotnet build` and `dart analyze` leave unsaid.

use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Project, assert_has, findings};
use lspsteer_testkit::tools::Tool;

use crate::trial::{check, note};

fn project(tool: Tool) -> Project {
    Project::new(env!("CARGO_BIN_EXE_lspsteer")).with_tool(&tool.installed())
}

fn project_file(more: &str) -> String {
    let framework = "<PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup>";
    format!(r#"<Project Sdk="Microsoft.NET.Sdk">{framework}{more}</Project>"#)
}

#[needs(Dotnet)]
#[test]
fn an_old_error_in_a_declaration_hides_those_in_bodies_so_nothing_is_clean() {
    let project = project(Tool::Dotnet);
    project.write("sea.csproj", project_file("")).write("Old.cs", "class Old { Unknown field; }\n").commit();
    project.write("New.cs", "class New { int Depth() => \"deep\"; }\n");
    let report = check(&project, &[]);
    assert_eq!(report["verdict"], "incomplete", "{}", note(&report));
    assert_has(note(&report), &["other errors keep dotnet"]);
}

#[needs(Dotnet)]
#[test]
fn a_source_with_an_old_time_is_compiled_and_a_missing_package_is_a_gap() {
    let project = project(Tool::Dotnet);
    project
        .write("sea.csproj", project_file(""))
        .write("Sea.cs", "class Sea { int Depth() => 1; }\n")
        .commit();
    assert_eq!(check(&project, &["--all"])["verdict"], "clean");
    project.write("Sea.cs", "class Sea { int Depth() => \"\"; }\n").shell("touch -t 202001010000 Sea.cs");
    assert_eq!(findings(&check(&project, &[]), "introduced"), ["Sea.cs:1:28 CS0029"]);

    project.write(
        "sea.csproj",
        project_file(r#"<ItemGroup><PackageReference Include="Absent" Version="1.0.0" /></ItemGroup>"#),
    );
    let report = check(&project, &[]);
    assert_eq!(report["verdict"], "incomplete");
    assert_has(note(&report), &["Absent", "dotnet restore"]);
}

#[needs(Dart)]
#[test]
fn dart_needs_its_packages_and_follows_the_projects_rule_on_warnings() {
    let project = project(Tool::Dart);
    let manifest = "name: sea\nenvironment:\n  sdk: ^3.0.0\n";
    project
        .write("pubspec.yaml", manifest)
        .write("Makefile", "check:\n\tdart analyze --no-fatal-warnings\n")
        .commit();
    project.write("lib/sea.dart", "void rise() {\n  var unused = 1;\n}\n");
    assert_eq!(check(&project, &[])["verdict"], "clean");

    project.write("pubspec.yaml", format!("{manifest}dependencies:\n  absent: any\n"));
    project.write("lib/sea.dart", "export 'package:absent/absent.dart';\n");
    let report = check(&project, &[]);
    assert_eq!(report["verdict"], "incomplete");
    assert_has(note(&report), &["`absent`", "dart pub get"]);
}

#[needs(Dotnet)]
#[test]
fn an_error_in_a_solutions_project_of_another_language_counts() {
    let project = project(Tool::Dotnet);
    let solution =
        r#"<Solution><Project Path="sea/sea.csproj" /><Project Path="chart/chart.vbproj" /></Solution>"#;
    let reference = r#"<ItemGroup><ProjectReference Include="../sea/sea.csproj" /></ItemGroup>"#;
    project.write("all.slnx", solution).write("sea/sea.csproj", project_file(""));
    project.write("sea/Tides.cs", "public static class Tides { public const int High = 1; }\n");
    project.write("chart/chart.vbproj", project_file(reference));
    project
        .write("chart/Chart.vb", "Module Chart\n    Dim noon As Integer = Tides.High\nEnd Module\n")
        .commit();
    project.write("sea/Tides.cs", "public static class Tides { public const int Low = 1; }\n");
    let report = check(&project, &[]);
    assert_eq!(findings(&report, "introduced"), ["chart/Chart.vb:2:27 BC30456"], "{}", note(&report));
}
