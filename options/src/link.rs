//! Works out the options of a linked program from those of its parts.

use crate::options::Options;
use crate::setting::Setting;
use crate::table::{Effect, Link};
use crate::values::Math;

/// One input of a link.
#[derive(Clone, Copy, Debug)]
pub struct LinkInput<'a> {
    /// What it was compiled with.
    pub options: &'a Options,
    /// False for a library made without `-enable-link-options`, whose math a link may not relax.
    pub takes_link_options: bool,
}

/// The outcome of [`merge`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Merged {
    /// The options to generate code with.
    pub options: Options,
    /// Whether the inputs disagree, which deserves a warning.
    pub mixed: bool,
}

/// Combines the first input's options with the link's.
///
/// The parts become one module, so math is relaxed only as far as every part allows.
pub fn merge(inputs: &[LinkInput], link: &Options) -> Merged {
    let linked = |input: &LinkInput| -> Options {
        let applies = |setting: &&Setting| {
            setting.spec.link != Link::Library
                && (input.takes_link_options || math(setting).is_empty())
        };
        input
            .options
            .settings()
            .iter()
            .chain(link.settings().iter().filter(applies))
            .cloned()
            .collect()
    };
    let parts: Vec<Options> = inputs.iter().map(linked).collect();
    let Some(first) = parts.first() else {
        return Merged { options: link.clone(), mixed: false };
    };
    let allowed = parts.iter().fold(Math::all(), |allowed, part| allowed & part.math());
    let kept = first.settings().iter().filter(|setting| allowed.contains(math(setting)));
    Merged {
        options: kept.cloned().collect(),
        mixed: parts.iter().any(|part| !part.equal_for_linking(first)),
    }
}

fn math(setting: &Setting) -> Math {
    match setting.spec.effect {
        Effect::Relax(math) => math,
        _ => Math::empty(),
    }
}

impl Options {
    /// Keeps what shapes the code, for options that were read from someone else's binary.
    ///
    /// Dumps, logs and help are dropped. So are the arguments for clang and LLVM that could make
    /// them read, write or load a file; those are returned too, for a warning.
    pub fn confined(&self) -> (Self, Vec<String>) {
        let mut refused = Vec::new();
        let mut kept = Vec::new();
        let mut settings = self.settings().iter();
        while let Some(setting) = settings.next() {
            let mut group = vec![setting.clone()];
            let text = setting.value.text();
            let is_harmless = match setting.spec.effect {
                Effect::Dump(_) | Effect::DumpFlags | Effect::DumpPrefix | Effect::BuildLog => {
                    continue;
                }
                Effect::Help | Effect::Time => continue,
                Effect::LlvmList => text.split(',').all(is_harmless_for_llvm),
                Effect::ClangList => text.split(',').all(is_harmless_for_clang),
                Effect::ClangArgument if text == "-mllvm" => {
                    group.extend(settings.next().cloned());
                    group.get(1).is_some_and(|next| is_harmless_for_llvm(next.value.text()))
                }
                // HIP's other arguments were for the front end, whose work is done.
                Effect::ClangArgument if !is_harmless_for_clang(text) => continue,
                _ => true,
            };
            if is_harmless {
                kept.extend(group);
            } else {
                refused.push(Self::from_iter(group).to_string());
            }
        }
        (kept.into_iter().collect(), refused)
    }
}

/// A switch or a number, under a name that suggests no file.
fn is_harmless_for_llvm(argument: &str) -> bool {
    const FILING: [&str; 12] = [
        "file", "dir", "path", "out", "dump", "dot", "view", "load", "print", "save", "log",
        "prefix",
    ];
    let (name, value) = argument.split_once('=').unwrap_or((argument, "1"));
    name.starts_with('-')
        && (matches!(value, "true" | "false") || value.parse::<i64>().is_ok())
        && !FILING.iter().any(|word| name.contains(word))
}

fn is_harmless_for_clang(argument: &str) -> bool {
    const STARTS: [&str; 13] = [
        "-D",
        "-U",
        "-O",
        "-g0",
        "-gline-",
        "-cl-",
        "-fno-",
        "-mno-",
        "-ffp-",
        "-mcumode",
        "-mwavefrontsize",
        "-mcode-object-version=",
        "-munsafe-fp-atomics",
    ];
    // A bare `-D` or `-U` would take the next argument as its own.
    matches!(argument, "-g" | "-w" | "-ffast-math" | "-fgpu-rdc")
        || argument.len() > 2 && STARTS.iter().any(|start| argument.starts_with(start))
}
