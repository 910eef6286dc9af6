//! What a compiled object or a library says about its own making.

use serde::{Deserialize, Serialize};

use super::SourceLanguage;
use crate::elfio::{self, Target};
use crate::options::{Call, Options};

/// The container section that holds the record. AMD's runtime passes over it.
pub(super) const SECTION: &str = ".rocclr";
const VERSION: u32 = 1;

#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    pub(super) target: Option<Target>,
    pub(super) language: SourceLanguage,
    /// What it was compiled with.
    pub(super) options: Option<Options>,
    pub(super) code_object_version: Option<u8>,
    pub(super) wave64: Option<bool>,
    /// Whether it is a library made with `-enable-link-options`.
    pub(super) enable_link_options: bool,
    pub(super) lowered_names: Vec<(String, String)>,
    /// Stored options that were not taken over, since they could make the compiler touch files.
    pub(super) distrusted: Vec<String>,
}

/// The record as JSON. Later releases may add keys without raising the version.
#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    target: String,
    language: SourceLanguage,
    options: Vec<String>,
    code_object_version: Option<u8>,
    wave64: Option<bool>,
    enable_link_options: bool,
    lowered_names: Vec<(String, String)>,
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

impl Record {
    pub(super) fn encode(&self) -> Vec<u8> {
        let stored = Stored {
            version: VERSION,
            target: self.target.map(|target| target.to_string()).unwrap_or_default(),
            language: self.language,
            options: self.options.as_ref().map(Options::to_args).unwrap_or_default(),
            code_object_version: self.code_object_version,
            wave64: self.wave64,
            enable_link_options: self.enable_link_options,
            lowered_names: self.lowered_names.clone(),
        };
        serde_json::to_vec(&stored).expect("strings and numbers have a JSON form")
    }

    pub(super) fn decode(bytes: &[u8]) -> elfio::Result<Self> {
        let damaged = |cause: &dyn std::fmt::Display| {
            elfio::Error::Invalid(format!(
                "section {SECTION}: {}",
                elfio::printable(&cause.to_string())
            ))
        };
        let Versioned { version } =
            serde_json::from_slice(bytes).map_err(|cause| damaged(&cause))?;
        if version != VERSION {
            return Err(elfio::Error::Unsupported(format!(
                "the binary's record has version {version}, and this release reads version {VERSION}"
            )));
        }
        let stored: Stored = serde_json::from_slice(bytes).map_err(|cause| damaged(&cause))?;
        let options = match stored.language {
            SourceLanguage::Hip => Options::from_clang(stored.options),
            _ => Options::parse(Call::Build, stored.options)
                .map_err(|error| damaged(&error.problem))?,
        };
        Ok(Self {
            target: Some(stored.target.parse()?),
            language: stored.language,
            code_object_version: stored.code_object_version,
            wave64: stored.wave64,
            enable_link_options: stored.enable_link_options,
            lowered_names: stored.lowered_names,
            ..Self::with_stored(&options)
        })
    }

    /// A record that knows only the options that a file holds.
    pub(super) fn with_stored(options: &Options) -> Self {
        let (options, distrusted) = options.confined();
        Self { options: Some(options), distrusted, ..Self::default() }
    }
}
