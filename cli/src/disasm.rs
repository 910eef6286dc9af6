//! `rocclr disasm`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, bail};
use rocclr::compiler::{Compiler, Goal, Input, InputKind, Request};
use rocclr::elfio::{ClBinary, CodeObject, demangle, printable};

use crate::binary_file::{BinaryFile, KernelFilter, Selection, content_type};

/// Prints the instructions of a binary's kernels and functions
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    selection: Selection,
}

pub(crate) fn run(Args { selection }: Args) -> anyhow::Result<ExitCode> {
    let file = BinaryFile::open(&selection.file)?;
    let path = selection.file.display();
    if ClBinary::detect(&file) {
        bail!("{path} is not a code object yet; `rocclr build` makes one of it");
    }
    let picked = selection.pick(&file)?;
    let mut out = std::io::BufWriter::new(std::io::stdout().lock());
    for (place, code) in picked.contents() {
        let context = || format!("{path}: {place}");
        let code = code.with_context(context)?;
        if !CodeObject::detect(&code) {
            writeln!(out, "// {place}: {}, not machine code\n", content_type(&code).0)?;
            continue;
        }
        let listing = disassemble(path.to_string(), &code, picked.filter).with_context(context)?;
        writeln!(out, "// {place}\n")?;
        for block in listing.split_terminator("\n\n") {
            let name = block.lines().next().unwrap_or_default().trim_end_matches(':');
            let demangled = demangle(name);
            if demangled != name {
                writeln!(out, "// {}", printable(&demangled))?;
            }
            writeln!(out, "{}\n", block.trim_end())?;
        }
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn disassemble(name: String, bytes: &[u8], filter: KernelFilter<'_>) -> anyhow::Result<String> {
    let object = CodeObject::parse(bytes)?;
    let only_symbols = match filter {
        KernelFilter::All => Vec::new(),
        _ => filter.kernels(&object)?.into_iter().map(|kernel| kernel.name.into_owned()).collect(),
    };
    let kind = if object.is_relocatable() { InputKind::Relocatable } else { InputKind::Executable };
    let request = Request {
        target: object.target().to_string(),
        goal: Goal::Disassembly,
        inputs: vec![Input { name, kind, bytes: bytes.into() }],
        only_symbols,
        ..Request::default()
    };
    // Listings are large and quick to make, so they would only crowd programs out of the cache.
    Ok(String::from_utf8(rocclr::lightning().run(&request)?.output)?)
}
