//! What the text of a shell command says about its writes. A command that is not understood may write.

/// Programs with no option that writes a file or runs another.
const READERS: &str = "cat cd cut df diff du echo egrep fgrep grep head ls nl printf pwd realpath sleep stat tail \
                       test tr wc which dir type Get-ChildItem Get-Content Get-Location Select-Object Select-String Test-Path";
const GIT_READERS: &str =
    "blame describe diff grep log ls-files ls-tree rev-list rev-parse shortlog show status";
const GIT_BRINGERS: &str = "am checkout cherry-pick merge pull read-tree rebase reset restore stash switch";
/// Redirections that write to no file of the project.
const HARMLESS: [&str; 5] = ["2>&1", "2>/dev/null", "2> /dev/null", ">/dev/null", "> /dev/null"];

pub(crate) fn cannot_write(command: &str) -> bool {
    let command =
        HARMLESS.iter().fold(command.to_owned(), |command, harmless| command.replace(harmless, " "));
    let is_plain = !command.contains(['>', '`']) && !command.contains("$(") && !command.contains("<(");
    let reads = |command: &str| {
        parts(command).iter().all(|part| shlex::split(part).is_some_and(|words| only_reads(&words)))
    };
    // The shell may be PowerShell, which runs what is between brackets, and where a backslash escapes nothing.
    let has_code = unquoted(&command).any(|(at, character)| {
        character == '('
            || (character == '{' && command[at..].split('}').next().is_some_and(|inner| inner.contains(' ')))
    });
    is_plain && !has_code && reads(&command) && reads(&command.replace('\\', "/"))
}

/// Whether it starts something that goes on after the call has ended.
pub(crate) fn leaves_running(command: &str) -> bool {
    let is_alone = |at: usize| {
        // At the start of a command, it is how PowerShell calls a program.
        let follows_a_word =
            command[..at].trim_end_matches(' ').ends_with(|last| !"&><|;=({\n".contains(last));
        follows_a_word && !command[at + 1..].starts_with(['&', '>'])
    };
    unquoted(command).any(|(at, character)| character == '&' && is_alone(at))
        && !command.split_whitespace().any(|word| word.trim_end_matches(';') == "wait")
}

/// Whether it has git put other commits' content into files.
pub(crate) fn takes_from_git(command: &str) -> bool {
    parts(command).iter().any(|part| {
        let words = part.split(|character: char| character.is_whitespace() || "/\\()'\"".contains(character));
        let mut arguments =
            words.skip_while(|word| !matches!(*word, "git" | "git.exe")).take_while(|word| *word != "commit");
        arguments.any(|word| GIT_BRINGERS.split_whitespace().any(|verb| verb == word))
    })
}

fn only_reads(words: &[String]) -> bool {
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let has = |starts: &[&str]| words.iter().any(|word| starts.iter().any(|start| word.starts_with(start)));
    let is_one_of = |names: &str, name: &str| names.split_whitespace().any(|own| own == name);
    match words[..] {
        [] => true,
        ["git", "--no-pager", verb, ..] | ["git", "-C", _, verb, ..] | ["git", verb, ..] => {
            is_one_of(GIT_READERS, verb) && !has(&["--output", "-O", "--open"])
        }
        ["rg", ..] => !has(&["--pre"]),
        ["find", ..] => !has(&["-delete", "-exec", "-ok", "-fprint", "-fls"]),
        ["sed", "-n", lines, ..] => {
            lines
                .strip_suffix('p')
                .is_some_and(|range| range.chars().all(|character| "0123456789,$".contains(character)))
                && !words[3..].iter().any(|word| word.starts_with('-'))
        }
        [program, ..] => is_one_of(READERS, program),
    }
}

/// The simple commands in a list or pipeline.
fn parts(command: &str) -> Vec<&str> {
    let ends = unquoted(command).filter(|(_, character)| "&|;\n".contains(*character)).map(|(at, _)| at);
    let mut start = 0;
    ends.chain([command.len()]).map(|end| &command[std::mem::replace(&mut start, end + 1)..end]).collect()
}

fn unquoted(command: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut quote, mut is_escaped) = (None, false);
    command.char_indices().filter(move |&(_, character)| {
        match quote {
            _ if std::mem::take(&mut is_escaped) => {}
            None | Some('"') if character == '\\' => is_escaped = true,
            Some(open) => quote = (character != open).then_some(open),
            None if matches!(character, '"' | '\'') => quote = Some(character),
            None => return true,
        }
        false
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_some_of_gits_verbs_take_from_it() {
        assert!(takes_from_git("make && git -C web merge --squash theirs"));
        assert!(takes_from_git("bash -lc 'git stash pop'"));
        assert!(!takes_from_git("git add -A; git commit -m 'merge two files'; make reset"));
    }

    #[test]
    fn only_a_command_whose_every_part_reads_cannot_write() {
        for command in [
            "git status",
            "cd web && git -C .. diff --stat 2>&1 | head",
            "rg 'a|b; rm' src",
            "sed -n 1,20p a.ts",
            r"Get-Content src\a.ts | Select-String total",
            "cat src/{a,b}.ts",
        ] {
            assert!(cannot_write(command), "{command}");
        }
        for command in [
            "git status >a.ts",
            "git status && sed -i s/a/b/ a.ts",
            "ls\nmake",
            "cat $(make)",
            "git diff --output=a.ts",
            "git stash",
            "find . -delete",
            "sed -n 1p -i a.ts",
            "X=1 ls",
            "echo 'open",
            "echo (Set-Content a.ts x)",
            r"cd src\; rm a.ts",
            "ls | Select-Object {rm $_}",
        ] {
            assert!(!cannot_write(command), "{command}");
        }
    }

    #[test]
    fn a_lone_ampersand_leaves_a_command_running() {
        assert!(leaves_running("nohup sh codemod.sh >log 2>&1 &"));
        assert!(
            !["a && b 2>&1", "curl 'x?a&b'", "a &>log", "a & b & wait", "cd a; & ./b.ps1"]
                .into_iter()
                .any(leaves_running)
        );
    }
}
