//! Shell completions and manual pages, made from the same definitions as `--help`.

use anyhow::Context;
use camino::Utf8PathBuf;
use clap::CommandFactory;

use crate::output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print the completion script for a shell
    #[command(after_help = "\
Examples:
  lspsteer completions bash > ~/.local/share/bash-completion/completions/lspsteer
  lspsteer completions fish > ~/.config/fish/completions/lspsteer.fish")]
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    #[command(after_help = "\
Examples:
  lspsteer man --output ~/.local/share/man/man1")]
    Man {
        /// Write it into this folder instead, with a page for each command
        #[arg(long, value_name = "DIR")]
        output: Option<Utf8PathBuf>,
    },
}

pub(crate) fn run(command: Command) -> anyhow::Result<()> {
    let mut program = crate::Command::command().disable_help_subcommand(true);
    let mut text = Vec::new();
    match command {
        Command::Completions { shell } => clap_complete::generate(shell, &mut program, "lspsteer", &mut text),
        Command::Man { output: None } => clap_mangen::Man::new(program).render(&mut text)?,
        Command::Man { output: Some(folder) } => std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(program, &folder))
            .with_context(|| format!("cannot write to {folder}"))?,
    }
    output::print(String::from_utf8(text)?)
}
