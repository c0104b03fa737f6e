//! Real code, fetched by pinned version and made into a git repository with one commit.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::Places;
use crate::checker::Checker;
use crate::process::{stdout, write};

const PIP_INSTALL: &str = "python3 -m pip install -q --no-deps --no-compile --target";

const GO_PACKAGES: [&str; 11] = [
    "go/ast",
    "go/constant",
    "go/parser",
    "go/scanner",
    "go/token",
    "go/types",
    "go/version",
    "go/internal/scannerhooks",
    "internal/types/errors",
    "internal/goversion",
    "internal/gover",
];

const GODEBUG: &str = r#"// Package godebug is a stand-in: the real one is linked into the runtime.
package godebug

type Setting struct{}

func New(string) *Setting       { return &Setting{} }
func (*Setting) Value() string  { return "" }
func (*Setting) IncNonDefault() {}
"#;

/// The folder of the corpus, which is fetched first if it is not there.
pub(crate) fn find(places: &Places, name: &str) -> Result<PathBuf> {
    let folder = places.corpora.join(name);
    if folder.join(".git").exists() {
        return Ok(folder);
    }
    println!("fetching {name}");
    // Outside this repository, whose Cargo workspace would claim the crate.
    let scratch = tempfile::tempdir()?;
    let root = scratch.path().join("corpus");
    fs::create_dir(&root)?;
    Fetch { places, scratch: scratch.path(), root: &root }
        .corpus(name)
        .with_context(|| format!("cannot fetch {name}"))?;
    write(&root.join(".gitignore"), "node_modules/\n.venv/\ntarget/\n*.tsbuildinfo\n")?;
    commit(&root)?;
    fs::create_dir_all(&places.corpora)?;
    let partial = tempfile::tempdir_in(&places.corpora)?;
    copy(&root, &partial.path().join(name))?;
    fs::rename(partial.path().join(name), &folder)?;
    Ok(folder)
}

/// Unpacks a release, named as npm or pip takes it, in `folder`.
pub(crate) fn download(places: &Places, release: &str, folder: &Path) -> Result<()> {
    let fetch = Fetch { places, scratch: folder, root: folder };
    match release.contains("==") {
        true => fetch.run(folder, &format!("{PIP_INSTALL} . {release}")).map(drop),
        false => fetch.unpack(release, folder),
    }
}

pub(crate) fn copy(from: &Path, to: &Path) -> Result<()> {
    stdout(Command::new("cp").arg("-RP").args([&from.join("."), to]))?;
    stdout(Command::new("chmod").args(["-R", "u+w"]).arg(to)).map(drop)
}

pub(crate) fn commit(root: &Path) -> Result<()> {
    for words in ["init -q", "add -A", "commit -q --no-verify -m corpus"] {
        let settings =
            "-c user.name=corpus -c user.email=corpus@example.invalid -c commit.gpgsign=false -c gc.auto=0";
        stdout(Command::new("git").args(settings.split(' ')).args(words.split(' ')).current_dir(root))?;
    }
    Ok(())
}

struct Fetch<'a> {
    places: &'a Places,
    scratch: &'a Path,
    root: &'a Path,
}

impl Fetch<'_> {
    fn corpus(&self, name: &str) -> Result<()> {
        match name {
            "rxjs" | "rxjs-strict" => {
                let strict = ["noUncheckedIndexedAccess", "exactOptionalPropertyTypes", "noImplicitOverride"];
                self.typescript("rxjs@7.8.2", if name == "rxjs" { &[] } else { &strict })?;
                self.remove(|name| {
                    name.starts_with("tsconfig.") && name != "tsconfig.json" || name == "Rx.global.js"
                })
            }
            "zod" => {
                self.typescript("zod@4.6.7", &[])?;
                self.remove(|name| matches!(name, "tests" | "benchmarks"))
            }
            "effect" => {
                self.typescript("effect@3.22.6", &["exactOptionalPropertyTypes"])?;
                for (package, version) in
                    [("fast-check", "3.23.2"), ("pure-rand", "6.1.0"), ("@standard-schema/spec", "1.0.0")]
                {
                    self.unpack(
                        &format!("{package}@{version}"),
                        &self.root.join("node_modules").join(package),
                    )?;
                }
                Ok(())
            }
            "rich" => self.python("rich", "15.0.0", "pygments==2.19.2 markdown-it-py==4.0.0 mdurl==0.1.2"),
            "django" => {
                self.python("django", "5.2.20", "asgiref==3.8.1 sqlparse==0.5.3")?;
                self.remove(|name| name.ends_with(".po") || name.ends_with(".mo"))
            }
            "sympy" => self.python("sympy", "1.14.0", "mpmath==1.3.0"),
            "regex-automata" => self.regex_automata(),
            "go-std" => self.go_std(),
            _ => bail!("there is no such corpus"),
        }
    }

    fn run(&self, folder: &Path, words: &str) -> Result<String> {
        stdout(&mut Checker::Go.command(self.places, folder, words))
    }

    fn unpack(&self, package: &str, folder: &Path) -> Result<()> {
        let archive =
            self.scratch.join(self.run(self.scratch, &format!("npm pack --silent {package}"))?.trim());
        fs::create_dir_all(folder)?;
        stdout(Command::new("tar").arg("xzf").arg(archive).arg("--strip-components=1").current_dir(folder))
            .map(drop)
    }

    fn typescript(&self, package: &str, flags: &[&str]) -> Result<()> {
        self.unpack(package, &self.scratch.join("package"))?;
        fs::rename(self.scratch.join("package/src"), self.root.join("src"))?;
        let mut options = json!({
            "strict": true, "noEmit": true, "skipLibCheck": true, "types": [], "target": "es2022",
            "lib": ["esnext", "dom"], "module": "esnext", "moduleResolution": "bundler",
        });
        for flag in flags {
            options[flag] = true.into();
        }
        self.config("tsconfig.json", &json!({"compilerOptions": options, "include": ["src"]}))
    }

    fn python(&self, package: &str, version: &str, dependencies: &str) -> Result<()> {
        self.run(self.scratch, &format!("{PIP_INSTALL} package {package}=={version}"))?;
        fs::rename(self.scratch.join("package").join(package), self.root.join(package))?;
        self.run(self.root, "python3 -m venv --without-pip .venv")?;
        let library =
            fs::read_dir(self.root.join(".venv/lib"))?.next().context("the venv has no library")??;
        self.run(
            self.root,
            &format!(
                "{PIP_INSTALL} .venv/lib/{}/site-packages {dependencies}",
                library.file_name().display()
            ),
        )?;
        let config = json!({"include": [package], "pythonVersion": "3.11", "venvPath": ".", "venv": ".venv"});
        self.config("pyrightconfig.json", &config)
    }

    fn regex_automata(&self) -> Result<()> {
        self.run(self.scratch, "cargo new -q --vcs none fetch")?;
        let fetch = self.scratch.join("fetch");
        self.run(&fetch, "cargo add -q regex-automata@=0.4.19")?;
        self.run(&fetch, "cargo vendor -q --respect-source-config")?;
        fs::rename(fetch.join("vendor/regex-automata"), self.root)?;
        // The integration tests are published without their data, and do not compile.
        self.remove(|name| matches!(name, ".cargo-checksum.json" | "tests"))?;
        let manifest = self.root.join("Cargo.toml");
        let target = "[[test]]\nname = \"integration\"\npath = \"tests/lib.rs\"\n";
        write(&manifest, fs::read_to_string(&manifest)?.replace(target, ""))?;
        self.run(self.root, "cargo fetch -q --locked").map(drop)
    }

    /// The Go type checker and what it needs, as an ordinary module. The version of Go is the pin.
    fn go_std(&self) -> Result<()> {
        let library = Path::new(self.run(self.root, "go env GOROOT")?.trim()).join("src");
        for package in GO_PACKAGES {
            for entry in fs::read_dir(library.join(package))? {
                let name = entry?.file_name().to_string_lossy().into_owned();
                if !name.ends_with(".go")
                    || name.ends_with("_test.go")
                    || matches!(&*name, "gotype.go" | "generrordocs.go")
                {
                    continue;
                }
                let text = fs::read_to_string(library.join(package).join(&name))?;
                write(
                    &self.root.join(package).join(name),
                    text.split_inclusive('\n').map(local_import).collect::<String>(),
                )?;
            }
        }
        write(&self.root.join("internal/godebug/godebug.go"), GODEBUG)?;
        write(&self.root.join("go.mod"), "module corpus\n\ngo 1.26\n")
    }

    fn config(&self, name: &str, config: &Value) -> Result<()> {
        write(&self.root.join(name), format!("{config:#}\n"))
    }

    fn remove(&self, is_unwanted: impl Fn(&str) -> bool) -> Result<()> {
        let mut folders = vec![self.root.to_owned()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder)? {
                let entry = entry?;
                match (is_unwanted(&entry.file_name().to_string_lossy()), entry.file_type()?.is_dir()) {
                    (true, true) => fs::remove_dir_all(entry.path())?,
                    (true, false) => fs::remove_file(entry.path())?,
                    (false, true) => folders.push(entry.path()),
                    (false, false) => {}
                }
            }
        }
        Ok(())
    }
}

/// Points a line that imports a copied package at the copy.
fn local_import(line: &str) -> String {
    let mut parts = line.split('"');
    let (before, package) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let is_import = before.chars().all(|c| c.is_ascii_lowercase() || "._ \t".contains(c));
    let is_copied = GO_PACKAGES.contains(&package) || package == "internal/godebug";
    if is_import && is_copied { line.replacen('"', "\"corpus/", 1) } else { line.to_owned() }
}
