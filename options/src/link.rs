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
