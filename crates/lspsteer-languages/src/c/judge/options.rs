//! Keeps the options of a compile command that decide its errors, and drops those that write or reformat.
//!
//! The compiler runs in a private folder, so an option that is unknown here cannot write by a relative path.

use camino::{Utf8Path, Utf8PathBuf};

use super::database::Entry;
use super::paths::Roots;

/// Dropped with their value, whether it is the next word or joined to them.
#[rustfmt::skip]
const DROPPED_WITH_VALUE: &[&str] = &[
    "-o", "--output", "-MF", "-MT", "-MQ", "-MJ", "-dependency-file", "-dependency-dot", "-header-include-file",
    "--serialize-diagnostics", "-serialize-diagnostics", "-serialize-diagnostic-file", "-diagnostic-log-file",
    "-aux-info", "-dumpbase", "-dumpbase-ext", "-dumpdir", "-index-store-path", "-index-unit-output-path",
    "-gen-cdb-fragment-path", "-module-dependency-dir", "-working-directory", "-include-pch", "-mllvm", "-Xlinker",
    "-Xassembler", "-wrapper",
];

const DROPPED: &[&str] =
    &["-c", "-S", "-E", "-v", "-H", "-P", "--", "-###", "-Wfatal-errors", "--precompile"];

#[rustfmt::skip]
const DROPPED_PREFIXES: &[&str] = &[
    // These write files.
    "-M", "--write-", "-save-", "--save-", "--coverage", "-coverage", "-ftest-coverage", "-fprofile-", "-fdump-",
    "-fopt-info", "-fstack-usage", "-fcallgraph-info", "-ftime-", "-fsave-optimization", "-foptimization-record",
    "-fproc-stat-report", "-fcrash-diagnostics", "-gsplit-dwarf", "-emit-", "--analyze", "-time", "-stats-file",
    "-fdeps-", "-fmodules-cache-path", "-fmodule-output", "-fmodule-mapper", "-fixit", "-Wl,",
    // These change what is printed.
    "-fdiagnostics-", "-fno-diagnostics-", "-fcolor-diagnostics", "-fmessage-length", "-fno-show-", "-fmax-errors",
    "-ferror-limit",
];

const SEARCHED_FOLDERS: &[&str] = &["-I", "-iquote", "-isystem", "-idirafter", "--include-directory", "-F"];

/// Their value is a path if it exists, and otherwise a name that the compiler looks for.
#[rustfmt::skip]
const READ_PATHS: &[&str] = &[
    "-include", "--include", "-imacros", "--sysroot", "-isysroot", "-B", "-specs", "--specs", "--config", "-fplugin",
    "--gcc-toolchain", "-resource-dir", "-fmodule-map-file", "-fsanitize-ignorelist", "-fsanitize-blacklist",
    "--embed-dir", "--warning-suppression-mappings",
];

/// Other files that the same command compiles or links.
const OPERAND_EXTENSIONS: &[&str] = &["c", "cc", "cpp", "cxx", "C", "m", "mm", "s", "S", "o", "a", "so"];

/// Paths are absolute, and spelled as in the project.
#[derive(Debug, Default)]
pub(super) struct Options {
    pub(super) arguments: Vec<String>,
    pub(super) searched_folders: Vec<Utf8PathBuf>,
    /// What `-include` names.
    pub(super) forced_includes: Vec<Utf8PathBuf>,
    pub(super) sysroot: Option<Utf8PathBuf>,
}

impl Options {
    pub(super) fn of(entry: &Entry, arguments: Vec<String>, roots: &Roots<'_>) -> Self {
        let mut options = Self::default();
        let mut words = arguments.into_iter();
        while let Some(word) = words.next() {
            let is_wrapper = matches!(word.as_str(), "-Xclang" | "-Xpreprocessor");
            let (wrapper, word) =
                if is_wrapper { (Some(word), words.next().unwrap_or_default()) } else { (None, word) };
            let mut next = || words.nth(usize::from(is_wrapper)).unwrap_or_default();
            let takes_file = is_wrapper && matches!(word.as_str(), "-MD" | "-MMD");
            if DROPPED_WITH_VALUE.contains(&word.as_str()) || takes_file {
                next();
            } else if matches!(word.as_str(), "-D" | "-U") {
                options.arguments.push(word + &next());
            } else if let Some(parts) = word.strip_prefix("-Wp,") {
                // What follows `-MD` is its file.
                let kept = parts.split(',').filter(|part| part.starts_with('-') && !is_dropped(part));
                options.arguments.extend(kept.map(|part| format!("-Wp,{part}")));
            } else if let Some(parts) = word.strip_prefix("-Wa,") {
                if !parts
                    .split(',')
                    .any(|part| ["-a", "-o", "--MD"].iter().any(|sign| part.starts_with(sign)))
                {
                    options.arguments.push(word);
                }
            } else if is_dropped(&word) || (!is_wrapper && is_operand(&word, entry, roots)) {
            } else if let Some((name, joined)) = path_option(&word) {
                let value = if joined.is_empty() { next() } else { joined.to_owned() };
                options.add_path(name, &value, entry, roots);
            } else {
                options.arguments.extend(wrapper.into_iter().chain([word]));
            }
        }
        options
    }

    pub(super) fn has_fatal_warnings(&self) -> bool {
        self.arguments.iter().any(|argument| argument.starts_with("-Werror"))
    }

    fn add_path(&mut self, name: &str, value: &str, entry: &Entry, roots: &Roots<'_>) {
        let resolved = roots.resolve(&entry.folder, value.into());
        // `-I=/usr` is below the sysroot, and `-I-` splits the list.
        let is_searched = SEARCHED_FOLDERS.contains(&name) && !value.starts_with('=') && value != "-";
        let path =
            if is_searched || roots.in_workspace(&resolved).exists() { resolved } else { value.into() };
        match name {
            "-include" | "--include" => return self.forced_includes.push(path),
            "--sysroot" | "-isysroot" => self.sysroot = Some(path.clone()),
            _ if is_searched => self.searched_folders.push(path.clone()),
            _ => {}
        }
        let joins_with_sign = name.starts_with("--") || name.starts_with("-f") || name == "-specs";
        match name {
            _ if joins_with_sign => self.arguments.push(format!("{name}={path}")),
            "-I" => self.arguments.push(format!("-I{path}")),
            _ => self.arguments.extend([name.to_owned(), path.into_string()]),
        }
    }
}

fn is_dropped(word: &str) -> bool {
    let has_prefix = |prefix: &&str| word.starts_with(prefix) && !word.starts_with("-objc");
    DROPPED.contains(&word) || DROPPED_PREFIXES.iter().chain(DROPPED_WITH_VALUE).any(has_prefix)
}

fn is_operand(word: &str, entry: &Entry, roots: &Roots<'_>) -> bool {
    let path = Utf8Path::new(word);
    !word.starts_with('-')
        && (OPERAND_EXTENSIONS.contains(&path.extension().unwrap_or_default())
            || roots.resolve(&entry.folder, path) == entry.source)
}

/// The option's name, and the value that is joined to it.
fn path_option(word: &str) -> Option<(&'static str, &str)> {
    SEARCHED_FOLDERS.iter().chain(READ_PATHS).find_map(|&name| {
        let rest = word.strip_prefix(name)?;
        let value = if SEARCHED_FOLDERS[..4].contains(&name) { rest } else { rest.trim_start_matches('=') };
        // `-isystem-after` and `-fplugin-arg-x` are other options.
        (name == "-I" || !rest.starts_with('-')).then_some((name, value))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(command: &str) -> Options {
        let entry =
            Entry { folder: "/project/build".into(), source: "/project/a.cu".into(), words: Vec::new() };
        let roots = Roots { live: "/project".into(), workspace: "/project".into() };
        Options::of(&entry, shlex::split(command).unwrap(), &roots)
    }

    #[test]
    fn nothing_that_writes_is_kept() {
        let command = "-c ../a.cu b.c -o a.o -oa.o -MD -MF a.d -MJa.json -Wp,-MMD,.a.d,-DX -save-temps=obj --coverage \
            --serialize-diagnostics a.dia -fmodules-cache-path=/project/cache -Wa,-adhln=a.lst -ftime-trace \
            -Xclang -dependency-file -Xclang a.d -Xpreprocessor -MD -Xpreprocessor a.d -Werror";
        assert_eq!(options(command).arguments, ["-Wp,-DX", "-Werror"]);
    }

    #[test]
    fn folders_become_absolute_and_other_values_stay() {
        let options = options(
            "-I../include -isystem gen -D NAME=a.c -target arm -specs=nano.specs -Xpreprocessor -fopenmp \
            -Xclang -include-pch -Xclang all.pch -Xclang -include -Xclang all.h",
        );
        let expected = "-I/project/include -isystem /project/build/gen -DNAME=a.c -target arm -specs=nano.specs \
            -Xpreprocessor -fopenmp";
        assert_eq!(options.arguments.join(" "), expected);
        assert_eq!(options.forced_includes, ["all.h"]);
    }
}
