//! Names the output files, and writes all of them or none.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use rocclr::elfio::{compress_bundle, printable, write_bundle};

use super::{Common, Made, Unit, depfile};
use crate::output::Staged;

/// A file to write.
pub(super) struct Output<'a> {
    unit: &'a Unit,
    /// Its name in a folder, without the extension.
    stem: OsString,
    /// The tasks whose results go into it.
    tasks: Range<usize>,
}

impl<'a> Output<'a> {
    /// One output for each unit and target, or with `--bundle` for each unit.
    pub(super) fn plan(args: &Common, units: &'a [Unit]) -> anyhow::Result<Vec<Self>> {
        let mut targets = HashSet::new();
        if let Some(repeated) = args.targets.iter().find(|target| !targets.insert(*target)) {
            bail!("the target {repeated} is given twice");
        }
        let per_output = if args.bundle { args.targets.len() } else { 1 };
        let mut stems = HashMap::new();
        let mut outputs = Vec::new();
        for unit in units {
            let file = &unit.files[0];
            let stem = stem(file, args);
            if let Some(other) = stems.insert(stem.clone(), file) {
                bail!(
                    "{} and {} would have the same output; build them separately",
                    other.display(),
                    file.display()
                );
            }
            for target in args.targets.iter().step_by(per_output) {
                let mut stem = stem.clone();
                if !args.bundle {
                    stem.push(format!(".{target}").replace(':', "_"));
                }
                let first = outputs.len() * per_output;
                outputs.push(Self { unit, stem, tasks: first..first + per_output });
            }
        }
        Ok(outputs)
    }
}

/// A file's name without its extension, nor a target that an earlier step put there.
fn stem(file: &Path, args: &Common) -> OsString {
    let stem = Path::new(file.file_stem().unwrap_or_default());
    let is_target = |end: &std::ffi::OsStr| {
        args.targets.iter().any(|target| *end == *target.to_string().replace(':', "_"))
    };
    if stem.extension().is_some_and(is_target) {
        stem.with_extension("").into()
    } else {
        stem.into()
    }
}

/// Writes each output whose tasks all succeeded, and the depfile. Prints the lowered names.
pub(super) fn write(
    args: &Common,
    outputs: &[Output],
    results: &[Option<Made>],
) -> anyhow::Result<()> {
    let file = args.output.as_ref().filter(|path| {
        outputs.len() == 1 && !path.is_dir() && !path.as_os_str().as_bytes().ends_with(b"/")
    });
    let folder = args.output.as_deref().filter(|_| file.is_none());
    if let Some(folder) = folder {
        fs::create_dir_all(folder)
            .with_context(|| format!("cannot make the folder {}", folder.display()))?;
    }

    let mut contents = Vec::new();
    let mut rules = Vec::new();
    let mut lowered = BTreeSet::new();
    for output in outputs {
        let Some(parts) =
            results[output.tasks.clone()].iter().map(Option::as_ref).collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        let mut name = output.stem.clone();
        name.push(match (args.bundle, parts[0].extension) {
            (true, "co") => ".hipfb".into(),
            (_, extension) => format!(".{extension}"),
        });
        let path = file.cloned().unwrap_or_else(|| folder.unwrap_or(Path::new("")).join(name));
        let included = parts.iter().flat_map(|made| &made.report.dependencies);
        rules.push((
            path.clone(),
            output.unit.files.iter().chain(included).cloned().collect::<Vec<_>>(),
        ));
        lowered.extend(parts.iter().flat_map(|made| &made.report.lowered_names));
        contents.push((path, content(args, &parts)?));
    }
    if let Some(path) = &args.depfile {
        contents.push((path.clone(), depfile::write(&rules)?));
    }

    let real = |path: &PathBuf| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let inputs: HashSet<_> = rules.iter().flat_map(|(_, inputs)| inputs).collect();
    let mut taken: HashSet<_> = inputs.into_iter().filter_map(real).collect();
    for (path, _) in &contents {
        ensure!(
            real(path).is_none_or(|path| taken.insert(path)),
            "{} would overwrite an input or another output",
            path.display()
        );
    }
    let staged: Vec<_> =
        contents.iter().map(|(path, bytes)| Staged::new(path, bytes)).collect::<Result<_, _>>()?;
    Staged::commit_all(staged)?;

    for (expression, symbol) in lowered {
        writeln!(io::stdout(), "{}\t{}", printable(expression), printable(symbol))?;
    }
    Ok(())
}

fn content(args: &Common, parts: &[&Made]) -> anyhow::Result<Vec<u8>> {
    if !args.bundle {
        return Ok(parts[0].bytes.clone());
    }
    let entries: Vec<_> = parts.iter().map(|made| (made.report.target, &made.bytes)).collect();
    let bundle = write_bundle(&entries)?;
    Ok(if args.compress { compress_bundle(&bundle)? } else { bundle })
}
