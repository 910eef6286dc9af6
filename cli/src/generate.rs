//! `rocclr completions` and `rocclr man`, made from the command line's own description.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::CommandFactory;

use crate::Command;
use crate::output::Staged;

/// Prints the script that completes this command's arguments in a shell
#[derive(clap::Args)]
pub(crate) struct Completions {
    shell: clap_complete::Shell,
}

/// Writes a man page for this command and each subcommand
#[derive(clap::Args)]
pub(crate) struct Man {
    /// The folder to write to, such as /usr/local/share/man/man1
    folder: PathBuf,
}

pub(crate) fn completions(args: Completions) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Command::command(), "rocclr", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn man(Man { folder }: Man) -> anyhow::Result<ExitCode> {
    fs::create_dir_all(&folder)
        .with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let drafts = tempfile::tempdir()?;
    clap_mangen::generate_to(Command::command(), &drafts)?;
    let pages = fs::read_dir(&drafts)?.map(|page| {
        let page = page?;
        Staged::new(&folder.join(page.file_name()), &fs::read(page.path())?)
    });
    Staged::commit_all(pages.collect::<Result<_, _>>()?)?;
    Ok(ExitCode::SUCCESS)
}
