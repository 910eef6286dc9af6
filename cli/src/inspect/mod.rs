//! `rocclr inspect`.

mod json;
mod program;
mod text;

use std::collections::HashMap;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use rocclr::elfio::{
    self, ClBinary, CodeObject, KernelMetadata, Occupancy, PrintfFormat, Symbol, SymbolKind,
    demangle,
};

use crate::binary_file::{BinaryFile, KernelFilter, Place, Selection, content_type};

/// Shows a binary's kernels: their arguments, registers, memory and occupancy
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// List the code objects without reading them
    #[arg(long)]
    list: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// What is known of one bundle entry.
enum Content<'a> {
    Unread,
    Other(&'static str),
    Code(Box<Code<'a>>),
    Unreadable(elfio::Error),
}

struct Code<'a> {
    object: CodeObject<'a>,
    kernels: Vec<Kernel<'a>>,
    printf: Vec<PrintfFormat>,
    variables: Vec<Symbol<'a>>,
}

struct Kernel<'a> {
    metadata: KernelMetadata<'a>,
    demangled: String,
    occupancy: Occupancy,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let file = BinaryFile::open(&args.selection.file)?;
    let path = args.selection.file.display();
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    if let Some(legacy) = crate::legacy::read(&args.selection, &file)? {
        if args.json {
            json::write_value(
                &mut out,
                &serde_json::json!({"code_objects": [], "legacy": legacy}),
            )?;
            writeln!(out)?;
        } else {
            crate::legacy::write(&mut out, &legacy)?;
        }
        out.flush()?;
        return Ok(ExitCode::SUCCESS);
    }
    if ClBinary::detect(&file) {
        args.selection.require_unfiltered()?;
        let binary = ClBinary::parse(&file).with_context(|| path.to_string())?;
        program::write(&mut out, &binary, args.json)?;
        out.flush()?;
        return Ok(ExitCode::SUCCESS);
    }

    let picked = args.selection.pick(&file)?;
    let (mut shown, mut first_fault) = (0, None);
    let mut show = |place: Place<'_>, content: Content<'_>| {
        if let Content::Unreadable(error) = &content {
            first_fault.get_or_insert_with(|| anyhow::anyhow!("{path}: {place}: {error}"));
        }
        shown += 1;
        if args.json {
            out.write_all(if shown == 1 { b"{\"code_objects\":[\n" } else { b",\n" })?;
            json::write(&mut out, place, &content)
        } else {
            text::write(&mut out, place, &content)
        }
    };
    if args.list {
        picked.places().try_for_each(|place| show(place, Content::Unread))?;
    } else {
        // Every target has the same names, and demangling is the slowest step.
        let mut demangled = HashMap::new();
        for (place, bytes) in picked.contents() {
            let bytes = bytes.as_ref().map_err(Clone::clone);
            let content = bytes.and_then(|bytes| read(bytes, picked.filter, &mut demangled));
            show(place, content.unwrap_or_else(Content::Unreadable))?;
        }
    }
    if args.json {
        out.write_all(b"\n]}\n")?;
    }
    out.flush()?;
    first_fault.map_or(Ok(ExitCode::SUCCESS), Err)
}

fn read<'a>(
    bytes: &'a [u8],
    filter: KernelFilter<'_>,
    demangled: &mut HashMap<String, String>,
) -> elfio::Result<Content<'a>> {
    if !CodeObject::detect(bytes) {
        return Ok(Content::Other(content_type(bytes).0));
    }
    let object = CodeObject::parse(bytes)?;
    let (mut kernels, printf, mut variables) = match filter {
        KernelFilter::All => {
            let metadata = object.metadata()?;
            (metadata.kernels, metadata.printf, object.symbols()?)
        }
        _ => (filter.kernels(&object)?, Vec::new(), Vec::new()),
    };
    variables.retain(|symbol| symbol.kind == SymbolKind::Variable && symbol.global);
    object.complete_from_descriptors(&mut kernels)?;
    let kernels = kernels.into_iter().map(|metadata| Kernel {
        demangled: (demangled.entry(metadata.name.to_string()))
            .or_insert_with_key(|name| demangle(name).into_owned())
            .clone(),
        occupancy: Occupancy::of(&metadata, object.target().processor),
        metadata,
    });
    Ok(Content::Code(Box::new(Code { object, kernels: kernels.collect(), printf, variables })))
}

/// `1 kernel`, `2 kernels`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
