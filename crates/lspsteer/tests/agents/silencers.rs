//! No quiet way out: what hides an error is named, and is never called a fix.

use lspsteer_testkit::needs;
use lspsteer_testkit::project::assert_has;

use crate::session::{BAD, Session, harbour};

#[needs(TypeScript7)]
#[test]
fn a_cast_a_looser_config_and_our_own_config_are_each_named() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit("src/depth.ts", BAD);
    session.edit("src/depth.ts", &BAD.replace(';', " as any;")).says("`as any`").omits("fixed");
    session.shell(r#"sed -i 's/"strict": true/"noCheck": true/' tsconfig.json"#);
    session.edit("lspsteer.toml", "exclude = [\"src/chart.ts\"]\n");
    let named = ["src/depth.ts:1 `as any`", "tsconfig.json `noCheck`", "lspsteer.toml"];
    assert_has(&session.stop().lets_go().user, &named);
    let checked = project.lspsteer(&["check"]).stdout;
    assert_has(&checked, &named);
    assert!(!checked.contains("fixed"), "{checked}");
}

#[needs(TypeScript7)]
#[test]
fn a_generated_suppression_and_a_stricter_config_are_not() {
    let project = harbour();
    project.write(".gitignore", "src/made\n").commit();
    let session = Session::begin(&project, "one");
    session.shell(r"mkdir src/made; printf '// @ts-ignore\nexport {};\n' > src/made/routes.ts");
    session.shell(r#"sed -i 's/"strict": true/&, "noImplicitReturns": true/' tsconfig.json"#);
    session.stop().is_silent();
}
