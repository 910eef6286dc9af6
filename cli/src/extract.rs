//! `rocclr extract`.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use rayon::iter::{ParallelBridge, ParallelIterator};
use rocclr::elfio::ClBinary;

use crate::binary_file::{BinaryFile, Picked, Selection, content_type};
use crate::output::Staged;

/// Leaves room in a 255-byte file name for the other parts.
const MAX_NAME_PART: usize = 100;

/// Writes the code objects of a binary, or the sections of a program binary, to files
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// The folder to write to
    #[arg(short, long, value_name = "FOLDER", default_value = ".")]
    output: PathBuf,
}

pub(crate) fn run(Args { selection, output }: Args) -> anyhow::Result<ExitCode> {
    let file = BinaryFile::open(&selection.file)?;
    let path = || selection.file.display().to_string();
    let mut files = Extraction::new(&selection.file, output);
    if let Some(legacy) = crate::legacy::read(&selection, &file)? {
        legacy
            .parts
            .iter()
            .try_for_each(|part| files.add(&part.label, part.extension, &part.bytes))?;
    } else if ClBinary::detect(&file) {
        selection.require_unfiltered()?;
        for section in ClBinary::parse(&file).with_context(path)?.sections {
            files.add(section.name, content_type(section.bytes).1, section.bytes)?;
        }
    } else {
        files.add_entries(&selection.pick(&file)?).with_context(path)?;
    }
    files.commit()?;
    Ok(ExitCode::SUCCESS)
}

/// Files named `INPUT.LABEL.EXTENSION` in one folder, which appear together or not at all.
pub(crate) struct Extraction {
    folder: PathBuf,
    stem: String,
    uses_of_name: HashMap<String, usize>,
    staged: Vec<(PathBuf, Staged)>,
}

impl Extraction {
    fn new(input: &Path, folder: PathBuf) -> Self {
        let stem = input.file_stem().unwrap_or_default().to_string_lossy();
        let stem = stem[..stem.floor_char_boundary(MAX_NAME_PART)].to_owned();
        Self { folder, stem, uses_of_name: HashMap::new(), staged: Vec::new() }
    }

    /// `label` may come from the binary: it cannot leave the folder or take another file's name.
    pub(crate) fn add(&mut self, label: &str, extension: &str, bytes: &[u8]) -> anyhow::Result<()> {
        let path = self.new_path(label, extension)?;
        let staged = Staged::replacing(&path, bytes)?;
        self.staged.push((path, staged));
        Ok(())
    }

    /// Writing is most of the work, so it goes on beside the unpacking, on several threads.
    fn add_entries(&mut self, picked: &Picked<'_>) -> anyhow::Result<()> {
        let named = picked.contents().map(|(place, code)| {
            let code = code.with_context(|| place.to_string())?;
            let id = place.entry.target_id();
            let label = match place.is_only_bundle {
                true => id.to_owned(),
                false => format!("{}.{id}", place.bundle_index),
            };
            anyhow::Ok((self.new_path(&label, content_type(&code).1)?, code))
        });
        let staged = named.enumerate().par_bridge().map(|(index, named)| {
            let (path, code) = named?;
            anyhow::Ok((index, (path.clone(), Staged::replacing(&path, &code)?)))
        });
        let in_order: BTreeMap<_, _> = staged.collect::<anyhow::Result<_>>()?;
        self.staged.extend(in_order.into_values());
        Ok(())
    }

    fn new_path(&mut self, label: &str, extension: &str) -> anyhow::Result<PathBuf> {
        if self.uses_of_name.is_empty() {
            std::fs::create_dir_all(&self.folder)
                .with_context(|| format!("cannot make the folder {}", self.folder.display()))?;
        }
        let plain = |c: char| if c.is_ascii_alphanumeric() || "+-.".contains(c) { c } else { '_' };
        let label: String =
            label.trim_matches('.').chars().take(MAX_NAME_PART).map(plain).collect();
        let uses = self.uses_of_name.entry(label.to_ascii_lowercase()).or_default();
        *uses += 1;
        let repeat = if *uses > 1 { format!("~{uses}") } else { String::new() };
        Ok(self.folder.join(format!("{}.{label}{repeat}.{extension}", self.stem)))
    }

    fn commit(self) -> anyhow::Result<()> {
        let (paths, staged): (Vec<_>, _) = self.staged.into_iter().unzip();
        Staged::commit_all(staged)?;
        let listing: String = paths.iter().map(|path| format!("{}\n", path.display())).collect();
        Ok(std::io::stdout().write_all(listing.as_bytes())?)
    }
}
