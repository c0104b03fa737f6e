//! `git.exe` for the tests under Wine, where Git for Windows does not run. It hands its work to Linux's git.
//!
//! Wine starts a program of Linux, but gives no pipes to it and no way to wait for it. So all passes through files.
//! `git.txt`, beside this program, names the real git and Wine's folder of drives.

use std::io::{self, Read, Write};
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};

fn main() -> Result<ExitCode> {
    let settings = fs::read_to_string(env::current_exe()?.with_extension("txt"))?;
    let (git, drives) = settings.split_once('\n').context("git.txt has two lines")?;
    let for_linux = |word: &str| {
        let word = match word.as_bytes() {
            [_, b':', b'\\' | b'/', ..] => {
                format!("{drives}/{}{}", word[..2].to_lowercase(), word[2..].replace('\\', "/"))
            }
            [b'\\', b'\\', ..] => format!("{drives}/unc{}", word[1..].replace('\\', "/")),
            _ => word.to_owned(),
        };
        format!("'{}'", word.replace('\'', r"'\''"))
    };
    let scratch = tempfile::tempdir()?;
    let [input, output, errors, status, script] =
        ["input", "output", "errors", "status", "script"].map(|name| scratch.path().join(name));
    let named = |path: &std::path::Path| for_linux(&path.to_string_lossy());

    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    fs::write(&input, bytes)?;
    let variables = env::vars().filter_map(|(name, value)| match name.as_str() {
        "USERPROFILE" => Some(format!("HOME={}", for_linux(&value))),
        _ => name.starts_with("GIT_").then(|| format!("{name}={}", for_linux(&value))),
    });
    let words = variables.chain([for_linux(git)]).chain(env::args().skip(1).map(|word| for_linux(&word)));
    let line = Vec::from_iter(words).join(" ");
    let [folder, from, to, errors_to, status_to] =
        [&env::current_dir()?, &input, &output, &errors, &status].map(|path| named(path));
    let text = format!(
        "cd {folder} && /usr/bin/env -i PATH=/usr/bin:/bin {line} <{from} >{to} 2>{errors_to}\necho $? >{status_to}\n"
    );
    fs::write(&script, text)?;
    let mut shell = Command::new(r"Z:\bin\sh.");
    shell
        .arg(named(&script).trim_matches('\''))
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    // There is no handle to wait on.
    drop(shell.spawn()?);

    let code = loop {
        match fs::read_to_string(&status) {
            Ok(text) if text.ends_with('\n') => break text.trim().parse::<u8>()?,
            _ => std::thread::sleep(Duration::from_millis(2)),
        }
    };
    io::stdout().write_all(&fs::read(output)?)?;
    io::stderr().write_all(&fs::read(errors)?)?;
    Ok(code.into())
}
