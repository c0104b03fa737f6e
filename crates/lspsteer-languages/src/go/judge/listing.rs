//! The packages that `go list` prints.

use std::collections::{HashMap, HashSet};

use camino::Utf8PathBuf;
use serde::Deserialize;

pub(super) const OPTIONS: &[&str] = &[
    "-e",
    "-export",
    "-test",
    "-deps",
    "-json=ImportPath,Name,Dir,Standard,DepOnly,ForTest,Export,Error,Imports,Module,GoFiles,CgoFiles,\
     InvalidGoFiles,IgnoredGoFiles,CFiles,CXXFiles,MFiles,FFiles,HFiles,SFiles,SysoFiles,EmbedPatterns,\
     TestEmbedPatterns,XTestEmbedPatterns,EmbedFiles",
];

pub(super) struct Listing {
    pub(super) packages: Vec<Package>,
    indices: HashMap<String, usize>,
}

/// A package as it is compiled for the build or for one test: `a/b`, `a/b [a/b.test]`, `a/b_test [a/b.test]`.
/// The generated `main` of a test is `a/b.test`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub(super) struct Package {
    pub(super) import_path: String,
    pub(super) name: String,
    /// `None` for a package that was not found.
    pub(super) dir: Option<Utf8PathBuf>,
    pub(super) standard: bool,
    /// No pattern names it.
    pub(super) dep_only: bool,
    pub(super) for_test: Option<String>,
    /// The compiler's product, if it succeeded.
    pub(super) export: Option<String>,
    pub(super) error: Option<PackageError>,
    pub(super) imports: Vec<String>,
    pub(super) module: Option<Module>,
    go_files: Vec<String>,
    cgo_files: Vec<String>,
    pub(super) invalid_go_files: Vec<String>,
    pub(super) ignored_go_files: Vec<String>,
    c_files: Vec<String>,
    #[serde(rename = "CXXFiles")]
    cxx_files: Vec<String>,
    m_files: Vec<String>,
    f_files: Vec<String>,
    h_files: Vec<String>,
    s_files: Vec<String>,
    syso_files: Vec<String>,
    pub(super) embed_patterns: Vec<String>,
    pub(super) test_embed_patterns: Vec<String>,
    pub(super) x_test_embed_patterns: Vec<String>,
    pub(super) embed_files: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct PackageError {
    pub(super) import_stack: Option<Vec<String>>,
    /// `file:line:column`, or empty.
    pub(super) pos: String,
    /// What a compiler printed comes after a line that starts with `#`.
    pub(super) err: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Module {
    pub(super) go_mod: Option<Utf8PathBuf>,
}

impl Listing {
    pub(super) fn parse(stdout: &str) -> Option<Self> {
        let stream = serde_json::Deserializer::from_str(stdout).into_iter();
        let packages: Vec<Package> = stream.collect::<Result<_, _>>().ok()?;
        let indices = packages.iter().enumerate().map(|(at, it)| (it.import_path.clone(), at)).collect();
        Some(Self { packages, indices })
    }

    /// The packages that the patterns name, with their tests.
    pub(super) fn roots(&self) -> impl Iterator<Item = &Package> {
        self.packages.iter().filter(|package| !package.dep_only)
    }

    pub(super) fn imports<'a>(&'a self, package: &'a Package) -> impl Iterator<Item = &'a Package> {
        package.imports.iter().filter_map(|import| Some(&self.packages[*self.indices.get(import)?]))
    }

    /// The package, and all that it imports through packages that pass the test. Nearest first.
    pub(super) fn closure<'a>(
        &'a self,
        package: &'a Package,
        test: fn(&Package) -> bool,
    ) -> Vec<&'a Package> {
        let (mut closure, mut next) = (vec![package], 0);
        let mut seen = HashSet::from([&package.import_path]);
        while let Some(&importer) = closure.get(next) {
            closure.extend(self.imports(importer).filter(|it| test(it) && seen.insert(&it.import_path)));
            next += 1;
        }
        closure
    }
}

impl Package {
    /// The import path as a source spells it.
    pub(super) fn path(&self) -> &str {
        self.import_path.split(" [").next().unwrap_or_default()
    }

    /// The package whose build or test this is a part of.
    pub(super) fn subject(&self) -> &str {
        let tested = self.import_path.strip_suffix(".test").filter(|_| self.is_test_main());
        self.for_test.as_deref().or(tested).unwrap_or(&self.import_path)
    }

    /// Its source is in go's cache.
    pub(super) fn is_test_main(&self) -> bool {
        self.import_path.ends_with(".test")
            && self.go_files.iter().all(|file| camino::Utf8Path::new(file).is_absolute())
    }

    /// A package that is compiled once more, against the test variant of one that it imports.
    pub(super) fn is_copy(&self) -> bool {
        self.dep_only && self.for_test.is_some()
    }

    /// A folder that has only tests has nothing to compile.
    pub(super) fn has_failed(&self) -> bool {
        self.error.is_some() || (self.export.is_none() && !self.standard && self.sources().next().is_some())
    }

    /// The Go files that are compiled, or would be but for an error.
    pub(super) fn sources(&self) -> impl Iterator<Item = Utf8PathBuf> {
        self.paths([&self.go_files, &self.cgo_files, &self.invalid_go_files])
    }

    /// Whether it has code whose symbols only the linker resolves.
    pub(super) fn has_foreign_code(&self) -> bool {
        !self.cgo_files.is_empty() || self.foreign_files().next().is_some()
    }

    pub(super) fn foreign_files(&self) -> impl Iterator<Item = Utf8PathBuf> {
        let Self { c_files, cxx_files, m_files, f_files, h_files, s_files, syso_files, .. } = self;
        self.paths([c_files, cxx_files, m_files, f_files, h_files, s_files, syso_files])
    }

    pub(super) fn paths<const N: usize>(
        &self,
        lists: [&Vec<String>; N],
    ) -> impl Iterator<Item = Utf8PathBuf> {
        lists.into_iter().flatten().filter_map(|name| Some(self.dir.as_ref()?.join(name)))
    }
}
