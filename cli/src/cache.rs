//! `rocclr cache`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use indicatif::HumanBytes;
use rocclr::cache::{CacheSettings, PROGRAMS, TOOLCHAINS};
use rocclr::store::{self, Store};

/// Shows or clears the build cache
#[derive(clap::Args)]
pub(crate) struct Args {
    /// What to do
    #[arg(value_enum, default_value = "show")]
    action: Action,
    /// Clear the work done once for each toolchain too
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, PartialEq, clap::ValueEnum)]
enum Action {
    Show,
    Clear,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let root = store::default_root().context("there is no cache folder; set ROCCLR_CACHE_DIR")?;
    let usage = |name, clear| {
        let store = Store::new(root.join(name));
        let cleared = if clear { store.clear() } else { Ok(()) };
        cleared.and_then(|()| store.usage()).with_context(|| root.join(name).display().to_string())
    };
    let clear = args.action == Action::Clear;
    let (programs, toolchains) = (usage(PROGRAMS, clear)?, usage(TOOLCHAINS, clear && args.all)?);
    let settings = CacheSettings::from_env();

    let mut out = io::stdout().lock();
    if args.json {
        let facts = serde_json::json!({
            "folder": root.to_string_lossy(),
            "enabled": settings.root.is_some(),
            "programs": { "entries": programs.entries, "bytes": programs.bytes, "max_bytes": settings.max_bytes },
            "toolchains": { "entries": toolchains.entries, "bytes": toolchains.bytes },
        });
        writeln!(out, "{facts:#}")?;
    } else {
        let off = if settings.root.is_some() { "" } else { " (off: ROCCLR_CACHE=0)" };
        let (used, limit) = (HumanBytes(programs.bytes), HumanBytes(settings.max_bytes));
        writeln!(out, "folder      {}", root.display())?;
        writeln!(out, "programs    {} entries, {used} of {limit}{off}", programs.entries)?;
        writeln!(
            out,
            "toolchains  {} entries, {}",
            toolchains.entries,
            HumanBytes(toolchains.bytes)
        )?;
    }
    Ok(ExitCode::SUCCESS)
}
