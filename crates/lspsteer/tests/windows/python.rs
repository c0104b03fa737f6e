//! pyright, with an environment as Windows lays it out.

use lspsteer_testkit::project::{findings, run};

use crate::project;

#[test]
fn pyright_sees_the_projects_environment_and_an_editable_install() {
    let project = project("pyright");
    run(project.command("python").args(["-m", "venv", "--without-pip", ".venv"]), "").succeeded();
    // setuptools writes it in the code page of the machine, which for these characters is Latin-1.
    let editable: Vec<_> =
        project.root.join("library").as_str().chars().map(|character| character as u8).collect();
    let caller = "from almanac import year\r\nfrom sea.tides import tide_at\r\n\r\nnoon = tide_at(year())\r\nold: str = 1\r\n";
    project
        .write(".venv/Lib/site-packages/almanac/__init__.py", "def year() -> int: ...\n")
        .write(".venv/Lib/site-packages/sea.pth", editable)
        .write("pyrightconfig.json", "{}")
        .write("library/sea/__init__.py", "")
        .write("library/sea/tides.py", "def tide_at(hour: int) -> float:\r\n    return hour / 2\r\n")
        .write("chart.py", caller)
        .commit();
    for (text, expected) in [("hour: str", &["chart.py:4:16 reportArgumentType"][..]), ("hour: float", &[])] {
        project.write("library/sea/tides.py", format!("def tide_at({text}) -> float:\r\n    return 1\r\n"));
        let report = project.check(&[]);
        assert_ne!(report["verdict"], "incomplete", "{report:#}");
        assert_eq!(findings(&report, "introduced"), expected);
        project.lspsteer(&["symbols", "chart.py"]).succeeded();
    }
    assert!(project.status().to_string().contains(r".venv\\Scripts\\python.exe"), "{:#}", project.status());
}
