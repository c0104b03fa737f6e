//! Files that tsc reads and that no scan lists: in packages, ignored by git, or outside the repository.

use lspsteer_testkit::needs;

use crate::session::{Session, harbour};

const USER: &str = "src/use.ts";

/// `setup` makes `file`, which gives `specifier` a `name`. The session renames that, and then its use.
fn a_rename_blocks_until_its_use_follows(setup: &str, file: &str, specifier: &str) {
    let project = harbour();
    let options = r#"{"strict": true, "noEmit": true, "allowJs": true, "module": "preserve"}"#;
    let using = |name| format!("import * as found from '{specifier}';\nexport const used = found.{name};\n");
    project.write("tsconfig.json", format!(r#"{{"compilerOptions": {options}, "include": ["src"]}}"#));
    project.write(".gitignore", "node_modules\nmade\n").write(USER, using("name")).shell(setup);
    project.commit();
    project.check(&["--all"]);

    let session = Session::begin(&project, "one");
    session.shell(&format!("sed s/name/title/ {file} > renamed && cat renamed > {file} && rm renamed"));
    session.stop().blocks_for("src/use.ts:2").omits("old.ts");
    session.edit(USER, &using("title"));
    session.stop().lets_go();
    assert_eq!(project.check(&[])["verdict"], "clean");
}

#[needs(TypeScript7)]
#[test]
fn a_client_that_is_generated_among_packages() {
    let setup = "mkdir -p node_modules/client node_modules/.generated && cd node_modules
                 echo 'export * from \".generated/index\";' > client/index.d.ts
                 echo 'export const name: string;' > .generated/index.d.ts";
    a_rename_blocks_until_its_use_follows(setup, "node_modules/.generated/index.d.ts", "client");
}

#[needs(TypeScript7)]
#[test]
fn ignored_javascript_in_a_big_folder() {
    let setup = "mkdir -p made/cache && (cd made/cache && seq 5100 | xargs touch)
                 echo 'export const name = 1;' > made/texts.js";
    a_rename_blocks_until_its_use_follows(setup, "made/texts.js", "../made/texts.js");
}

#[needs(TypeScript7)]
#[test]
fn ignored_json() {
    let setup = r#"mkdir made && echo '{"name": 1}' > made/settings.json"#;
    a_rename_blocks_until_its_use_follows(setup, "made/settings.json", "../made/settings.json");
}

#[needs(TypeScript7)]
#[test]
fn a_folder_outside_the_repository_that_a_link_leads_to() {
    let setup = "mkdir ../kit && ln -s ../kit kit && echo 'export const name = 1;' > kit/names.ts";
    a_rename_blocks_until_its_use_follows(setup, "../kit/names.ts", "../kit/names");
}
