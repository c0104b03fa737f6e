//! Scans, commits, stored snapshots and shadows, on real folders with real git.

#![allow(clippy::unwrap_used)]

use std::process::Command;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Content, RelPath, Snapshot};
use lspsteer_os::RealPath;
use lspsteer_tree::{
    AllToolFolders, Commits, Git, Interest, PackageLayout, PathPatterns, Redirection, Scanner, StepKind,
    TextStore, ToolFolders, are_worktrees_of_one_repository, find_root, superproject, write_shadow,
};

struct Scratch {
    _folder: tempfile::TempDir,
    root: Utf8PathBuf,
    scanner: Scanner,
    commits: Commits,
}

/// Packages lie in `node_modules`, in its `@s`, or in a folder with a `config`. A `.path` file names a folder.
struct Installer;

impl ToolFolders for Installer {
    fn holds_packages(&self, folder: &Utf8Path) -> bool {
        folder.ends_with("node_modules") || folder.join("config").is_file()
    }

    fn layout(&self, folder: &Utf8Path) -> PackageLayout {
        let lists = [folder.to_owned(), folder.join("@s")].into_iter().filter(|list| list.is_dir());
        PackageLayout { lists: lists.collect(), ..PackageLayout::default() }
    }

    fn redirect(&self, file: &Utf8Path, shadow: &Redirection<'_>) -> Option<String> {
        let text = std::fs::read_to_string(file).ok().filter(|_| file.extension() == Some("path"))?;
        (shadow.counterpart)(text.trim().into()).map(String::from)
    }
}

fn interest() -> Interest {
    let is_source = Arc::new(|path: &RelPath| matches!(path.extension(), "ts" | "py"));
    let tool_folders = AllToolFolders(Arc::new([Box::new(Installer) as _]));
    Interest {
        reads: is_source.clone(),
        reads_ignored: is_source,
        is_data: Arc::new(|_| false),
        tool_folders,
        file_bytes: 100,
        files: 50,
    }
}

impl Scratch {
    fn new(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(folder.path()).unwrap().real().unwrap().join("project");
        std::fs::create_dir(&root).unwrap();
        let scratch = Self {
            scanner: Scanner::new(&root, interest()),
            commits: Commits::new(&root, interest()),
            root,
            _folder: folder,
        };
        scratch.run("git init -q -b main");
        scratch.run(script);
        scratch
    }

    fn run(&self, script: &str) {
        let prelude = "commit() { git add -A && git -c user.name=t -c user.email=t@example.invalid commit -qm \"${1:-x}\"; }";
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", &format!("{prelude}\n{script}")])
            .current_dir(&self.root)
            .env("HOME", self.root.parent().unwrap());
        assert!(shell.status().unwrap().success(), "{script}");
    }

    fn scan(&mut self) -> Arc<Snapshot> {
        self.scanner.scan().unwrap()
    }

    /// Also asserts that what was read earlier makes no difference.
    fn baseline(&mut self) -> Arc<Snapshot> {
        let (live, head) = (self.scan(), self.commits.head().unwrap().unwrap());
        let warm = self.commits.baseline(&head, &live).unwrap();
        let cold = Commits::new(&self.root, interest()).baseline(&head, &live).unwrap();
        assert_eq!(warm.files(), cold.files());
        warm
    }

    fn changes_since_head(&mut self) -> Vec<String> {
        let changes = self.scan().changes_since(&self.baseline());
        changes.iter().map(|change| format!("{:?} {}", change.kind, change.path)).collect()
    }
}

fn paths(snapshot: &Snapshot) -> Vec<&str> {
    snapshot.files().keys().map(RelPath::as_str).collect()
}

fn path(text: &str) -> RelPath {
    RelPath::new(text).unwrap()
}

#[test]
fn a_warm_scan_always_equals_a_cold_one() {
    let mut scratch = Scratch::new("mkdir -p src/deep; echo 1 > src/a.ts; echo 1 > src/deep/b.ts; commit");
    for script in [
        "true",
        "touch -r src/a.ts time; echo 2 > src/a.ts; touch -r time src/a.ts; rm time",
        "mv src/deep src/other",
        "rm src/a.ts; mkdir src/a.ts; echo 1 > src/a.ts/c.ts",
        "rm -r src/a.ts; echo 3 > src/a.ts",
        "echo other > src/.gitignore; echo x > src/other/notes.txt",
        "git add -f src/other/notes.txt",
        ": > src/.gitignore",
        "echo b.ts > ../ignored; git rm -q --cached src/deep/b.ts; git config include.path ../../more",
        "printf '[core]\\nexcludesFile = ../ignored\\n' > ../more",
        "echo 1 > src/other/c.ts; mkdir src/other/d; echo 1 > src/other/d/b.ts",
        "git init -q src/other",
        "git rm -q --cached src/other/notes.txt",
        "echo c.ts > src/other/.git/info/exclude",
        "rm -rf src/other/.git",
        "mkdir -p env/a; echo 1 > env/a/b.py",
        "touch env/config",
        "echo 22 > env/a/b.py",
        "rm env/config",
        "ln -s a.ts src/link.ts; ln -s gone src/ghost.ts; ln -s .. src/loop; mkfifo src/pipe.ts",
        "echo 4 > src/a.ts; echo 5 > src/gone",
        "rm -r src env",
    ] {
        scratch.run(script);
        let (warm, cold) = (scratch.scan(), Scanner::new(&scratch.root, interest()).scan().unwrap());
        assert_eq!(
            (warm.files(), warm.packages(), warm.id()),
            (cold.files(), cold.packages(), cold.id()),
            "after {script}"
        );
        assert!(Arc::ptr_eq(&warm, &scratch.scan()), "after {script}");
    }
}

#[test]
fn ignored_sources_are_generated_and_packages_are_a_fingerprint() {
    let mut scratch = Scratch::new(
        "printf 'out\\nnode_modules\\n' > .gitignore; mkdir -p out node_modules/a .claude; echo 1 > a.ts; commit
         echo 1 > out/api.ts; echo 1 > out/bundle.js; echo 1 > node_modules/a/index.ts; git worktree add -q .claude/tree",
    );
    let before = scratch.scan();
    assert_eq!(paths(&before), [".gitignore", "a.ts", "out/api.ts"]);
    assert!(before.files()[&path("out/api.ts")].is_generated);
    scratch.run("mkdir node_modules/.cache; echo 1 > node_modules/.cache/x");
    assert_eq!(scratch.scan().id(), before.id());
    scratch.run("rm -r node_modules/a");
    assert_eq!(scratch.scan().package_changes_since(&before).collect::<Vec<_>>(), [&path("node_modules")]);
}

#[test]
fn odd_files_are_named_and_too_many_are_refused() {
    let mut scratch = Scratch::new("printf '\\0\\351' > junk.ts; seq 100 > large.ts");
    let snapshot = scratch.scan();
    let contents = ["junk.ts", "large.ts"].map(|name| snapshot.files()[&path(name)].content.clone());
    assert_eq!(contents, [Content::NotUtf8, Content::TooLarge]);
    scratch.run("for n in $(seq 60); do : > $n.txt; done");
    assert!(scratch.scanner.scan().unwrap_err().to_string().contains("more than 50 files"));
    scratch.run("rm *.txt");
    assert_eq!(scratch.scan().id(), snapshot.id());
}

#[test]
fn a_commit_differs_from_the_disk_only_where_git_says_so() {
    let mut scratch = Scratch::new(
        "mkdir sparse; printf 'a\\r\\n' > crlf.ts; echo a > lf.ts; echo b > b.ts; echo c > sparse/c.ts; seq 100 > large.ts
         seq 100 > image.png; ln -s b.ts link.ts; ln -s sparse folder; commit
         printf 'a\\r\\n' > lf.ts; git sparse-checkout set",
    );
    assert_eq!(scratch.changes_since_head(), [""; 0]);
    scratch.run("echo changed > b.ts; rm crlf.ts; echo new > new.ts; seq 2 101 > large.ts");
    assert_eq!(
        scratch.changes_since_head(),
        ["Modified b.ts", "Deleted crlf.ts", "Modified large.ts", "Modified link.ts", "Created new.ts"]
    );
}

#[test]
fn a_submodule_is_compared_with_its_own_commit() {
    let mut scratch = Scratch::new(
        "git init -q ../library; (cd ../library; echo 1 > a.ts; echo 1 > kept.log; commit; echo '*.log' > .gitignore; commit)
         git -c protocol.file.allow=always submodule add -q ../library vendor; commit",
    );
    assert_eq!(scratch.changes_since_head(), [""; 0]);
    scratch.run("echo 2 > vendor/a.ts");
    assert_eq!(scratch.changes_since_head(), ["Modified vendor/a.ts"]);
}

#[test]
fn a_commit_follows_a_sparse_checkout() {
    let mut scratch = Scratch::new("mkdir a b; echo 1 > a/a.ts; echo 1 > b/b.ts; echo 1 > b/c.ts; commit");
    for script in ["git sparse-checkout set a", "git sparse-checkout set b", "git sparse-checkout set a"] {
        scratch.run(script);
        assert_eq!(scratch.changes_since_head(), [""; 0], "after {script}");
    }
    scratch.run("git sparse-checkout add b; rm b/c.ts");
    assert_eq!(scratch.changes_since_head(), ["Deleted b/c.ts"]);
}

#[test]
fn a_nested_repository_is_compared_with_its_own_head() {
    let mut scratch = Scratch::new(
        "mkdir own; echo 1 > own/a.ts; echo ignored > .gitignore; commit
         for name in own nested nested/inner ignored; do git init -q $name; done
         for name in nested nested/inner ignored; do (cd $name; echo 1 > a.ts; echo inner > .git/info/exclude; commit); done
         : > nested/.git/info/exclude; git worktree add -q second",
    );
    assert_eq!(paths(&scratch.scan()), [".gitignore", "nested/a.ts", "nested/inner/a.ts", "own/a.ts"]);
    assert_eq!(scratch.changes_since_head(), [""; 0]);
    scratch.run("echo 2 > nested/inner/a.ts; echo 2 > nested/b.ts");
    assert_eq!(scratch.changes_since_head(), ["Created nested/b.ts", "Modified nested/inner/a.ts"]);
    scratch.run("cd nested/inner; commit");
    assert_eq!(scratch.changes_since_head(), ["Created nested/b.ts"]);
    let around = ["nested", "ignored", "second"].map(|name| superproject(&scratch.root.join(name)));
    assert_eq!(around, [Some(scratch.root.clone()), None, None]);
}

#[test]
fn what_a_clone_brought_is_told_from_work_in_it() {
    let mut scratch = Scratch::new("git init -q ../far; cd ../far; echo 1 > a.ts; echo 1 > b.ts; commit");
    let before = scratch.scan();
    scratch.run(
        "git clone -q ../far near; (cd near; echo 2 > b.ts; echo 2 > c.ts; commit)
         git init -q new; cd new; echo 1 > a.ts; commit",
    );
    let live = scratch.scan();
    let fetched = scratch.commits.fetched_by_inner_repositories(&live.changes_since(&before), &live);
    let fetched: Vec<_> =
        fetched.iter().map(|(path, entry)| (path.as_str(), entry.bytes().unwrap())).collect();
    assert_eq!(fetched, [("near/a.ts", &b"1\n"[..]), ("near/b.ts", b"1\n")]);
}

#[test]
fn converted_files_are_compared_as_a_checkout_writes_them() {
    let mut scratch = Scratch::new(
        r"git config filter.packed.clean 'tr a-z A-Z'; git config filter.packed.smudge 'tr A-Z a-z'
         git config filter.stripped.clean 'grep -v local'
         git config filter.locked.clean 'tr a-z A-Z'; git config filter.locked.smudge false
         for name in packed stripped locked; do echo $name.ts filter=$name; echo old > $name.ts; done > .git/info/attributes
         printf 'id.ts ident\nwide.ts working-tree-encoding=UTF-16LE-BOM\n' > .gitattributes
         echo local >> stripped.ts; echo '$Id$' > id.ts; printf '\377\376a\0' > wide.ts; commit; rm id.ts; git checkout -q id.ts",
    );
    assert_eq!(scratch.changes_since_head(), [""; 0]);
    let before = scratch.scan();
    scratch.run(
        r"for name in packed stripped locked id; do echo new >> $name.ts; done; printf 'b\0' >> wide.ts",
    );
    assert_eq!(scratch.changes_since_head().len(), 5);
    let baseline = scratch.baseline();
    for name in ["packed.ts", "id.ts", "wide.ts"].map(path) {
        assert_eq!(baseline.files()[&name].bytes(), before.files()[&name].bytes(), "{name}");
    }
    assert_eq!(baseline.text(&path("wide.ts")).map(|text| &**text), Some("\u{feff}a"));
    assert!(!baseline.files()[&path("locked.ts")].content.is_kept());
}

#[test]
fn large_files_come_from_the_local_store_and_their_filter_never_runs() {
    let (digest, a) = ("4355a46b19d348dc2f57c046f8ef63d4538ebb936000f3c9ee954a27460dd865", path("a.ts"));
    let mut scratch = Scratch::new(&format!(
        r"echo '*.* filter=lfs' > .git/info/attributes
         printf 'version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 2\n' | tee a.ts > b.png; commit
         git config filter.lfs.clean 'touch ran'; git config filter.lfs.smudge 'touch ran'"
    ));
    for script in ["true", "echo 1 | tee a.ts > b.png"] {
        scratch.run(script);
        assert_eq!(scratch.changes_since_head(), [""; 0], "after {script}");
    }
    scratch.run("echo 2 > a.ts");
    assert_eq!(scratch.changes_since_head(), ["Modified a.ts"]);
    assert!(!scratch.baseline().files()[&a].content.is_kept());
    scratch.run(&format!("mkdir -p .git/lfs/objects/43/55; echo 1 > .git/lfs/objects/43/55/{digest}"));
    assert_eq!(scratch.baseline().text(&a).map(|text| &**text), Some("1\n"));
    assert!(!scratch.root.join("ran").exists());
}

#[test]
fn old_bytes_reach_stores_and_shadows_unchanged() {
    let mut scratch = Scratch::new(
        r"mkdir ../texts; printf 'caf\351' > latin.ts; printf '\377\0' > magic.bin; echo red > colour.txt; commit; echo 1 > new.txt",
    );
    let mut store =
        TextStore::new(scratch.root.with_file_name("texts"), |file, bytes| std::fs::write(file, bytes));
    let empty = Snapshot::default();
    let stored = store.save(&scratch.scan(), &empty).unwrap();
    scratch.run("for name in *; do echo changed > $name; done");
    let live = scratch.scan();
    let past = store.load(&stored, &empty, &live).unwrap();
    let recovered =
        past.files().iter().map(|(path, entry)| (path.clone(), scratch.commits.recover(path, entry)));
    let past = past.with(recovered);
    assert_eq!(paths(&past), ["colour.txt", "latin.ts", "magic.bin"]);
    let root = write_shadow(
        &scratch.root.with_file_name("shadow"),
        &scratch.root,
        &live,
        &past,
        &interest().tool_folders,
        |_| true,
    )
    .unwrap();
    let written: Vec<_> = paths(&past).iter().map(|name| std::fs::read(root.join(name)).unwrap()).collect();
    assert_eq!(written, [&b"red\n"[..], b"caf\xe9", b"\xff\0"]);
}

#[test]
fn commits_are_told_from_other_moves_of_head() {
    let scratch = Scratch::new(
        "echo 1 > a.ts; commit; git checkout -qb other; echo 2 > a.ts; commit; git checkout -q main; echo 1 > b.ts; commit",
    );
    let git = Git::at(&scratch.root).unwrap();
    let start = git.resolve("HEAD").unwrap().unwrap();
    scratch.run("echo 2 > b.ts; commit; git checkout -q main~2; git checkout -q other");
    let steps = git.steps_since(&start).unwrap();
    assert_eq!(
        steps.iter().map(|step| step.kind).collect::<Vec<_>>(),
        [StepKind::Commit, StepKind::Move, StepKind::Move]
    );
    assert_eq!(Some(&steps[2].to), git.resolve("other").unwrap().as_ref());
    assert_eq!(git.resolve("--help").unwrap(), None);
}

#[test]
fn a_stored_snapshot_comes_back_whole_or_not_at_all() {
    let mut scratch = Scratch::new("mkdir ../texts; echo 1 > a.ts; echo 2 > b.txt; ln -s gone c");
    let folder = scratch.root.with_file_name("texts");
    let (snapshot, mut store) =
        (scratch.scan(), TextStore::new(folder.clone(), |file, bytes| std::fs::write(file, bytes)));
    let (empty, a) = (Snapshot::default(), path("a.ts"));
    let stored = store.save(&snapshot, &empty).unwrap();
    let loaded = store.load(&stored, &empty, &empty).unwrap();
    assert_eq!((loaded.id(), loaded.text(&a)), (snapshot.id(), snapshot.text(&a)));
    std::fs::write(folder.join(snapshot.hash(&a).unwrap().to_string()), "9\n").unwrap();
    assert!(store.load(&stored, &empty, &empty).unwrap_err().to_string().contains("a.ts is damaged"));
}

#[test]
fn nothing_in_a_shadow_leads_to_the_new_code() {
    let mut scratch = Scratch::new(
        "mkdir -p lib node_modules/@s/other env docs; echo old > lib/a.ts; echo doc > docs/a.md; echo up > ../base.json
         ln -s ../../lib node_modules/@s/lib; echo 1 > node_modules/@s/other/i.ts; touch env/config; echo $PWD/lib > env/lib.path",
    );
    let past = scratch.scan();
    scratch.run("echo new > lib/a.ts; echo new > lib/b.ts; echo new > docs/c.ts");
    let live = scratch.scan();
    let root = write_shadow(
        &scratch.root.with_file_name("shadow"),
        &scratch.root,
        &live,
        &past,
        &interest().tool_folders,
        |path| path.extension() == "ts",
    )
    .unwrap();
    let read = |name: &str| std::fs::read_to_string(root.join(name)).ok();
    let found = [
        "node_modules/@s/lib/a.ts",
        "node_modules/@s/other/i.ts",
        "docs/a.md",
        "../base.json",
        "lib/b.ts",
        "docs/c.ts",
    ]
    .map(read);
    assert_eq!(
        found.each_ref().map(Option::as_deref),
        [Some("old\n"), Some("1\n"), Some("doc\n"), Some("up\n"), None, None]
    );
    assert_eq!(read("env/lib.path"), Some(format!("{root}/lib")));
    assert_eq!(scratch.scan().id(), live.id());
}

#[test]
fn roots_are_real_paths_and_never_the_home_folder() {
    let scratch = Scratch::new(
        "mkdir src ../forged; echo 1 > a.ts; commit; ln -s project ../link; git worktree add -q inner; echo \"gitdir: $PWD/.git\" > ../forged/.git",
    );
    let (root, home) = (&scratch.root, scratch.root.parent().unwrap());
    assert_eq!(find_root(&home.join("link/src/new.ts"), Some(home.as_str())).as_ref(), Ok(root));
    assert_eq!(find_root(&root.join("inner/a.ts"), None), Ok(root.join("inner")));
    assert!(find_root(home, Some(home.as_str())).is_err());
    assert!(are_worktrees_of_one_repository(root, &root.join("inner")));
    assert!(!are_worktrees_of_one_repository(root, &home.join("forged")));
}

#[test]
fn patterns_read_as_in_gitignore() {
    let patterns =
        PathPatterns::new(&["vendor/".into(), "./src/*.gen.ts".into(), "!src/keep.gen.ts".into()]).unwrap();
    let matched = ["a/vendor/b.ts", "src/a.gen.ts", "src/keep.gen.ts", "src/a.ts"]
        .map(|name| patterns.matches(&path(name)));
    assert_eq!(matched, [true, true, false, false]);
}
