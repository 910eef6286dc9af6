//! `rocclr check`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail};
use rocclr::elfio::{ClBinary, Container, Entry, Target};

use crate::binary_file::BinaryFile;

/// Says whether a binary would load on a GPU, and if not why
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A code object, an offload bundle, or an executable, library or archive
    file: PathBuf,
    /// The GPU, such as gfx90a:sramecc+:xnack-
    #[arg(short, long, value_name = "T")]
    target: Target,
}

pub(crate) fn run(Args { file: path, target }: Args) -> anyhow::Result<ExitCode> {
    let file = BinaryFile::open(&path)?;
    let refusal = || format!("{} would not load on {target}", path.display());
    if ClBinary::detect(&file) {
        ClBinary::parse(&file).with_context(refusal)?;
        bail!("{}: it is not a code object yet; `rocclr build` makes one of it", refusal());
    }
    let container = Container::parse(&file).with_context(refusal)?;
    let entries = container.check_loadable(&target).with_context(refusal)?;
    let mut ids: Vec<_> = entries.iter().copied().map(Entry::target_id).collect();
    ids.sort_unstable();
    ids.dedup();
    writeln!(
        std::io::stdout(),
        "{} would load on {target}: {} for {}",
        path.display(),
        crate::inspect::counted(entries.len(), "code object"),
        ids.join(" and ")
    )?;
    Ok(ExitCode::SUCCESS)
}
