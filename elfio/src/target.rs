//! Target IDs, and which code runs on which device.

use std::fmt;
use std::str::FromStr;

use crate::{Generation, Processor, printable};

const TRIPLE: &str = "amdgcn-amd-amdhsa-";

/// The setting of `xnack` or `sramecc` in a target ID.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Feature {
    /// Not stated: code runs either way, or the processor lacks the feature.
    #[default]
    Any,
    /// Written with `-`.
    Off,
    /// Written with `+`.
    On,
}

impl Feature {
    fn sign(self) -> &'static str {
        match self {
            Self::Any => "",
            Self::Off => "-",
            Self::On => "+",
        }
    }
}

/// A processor with its feature settings, such as `gfx90a:sramecc+:xnack-`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Target {
    /// The processor and its limits.
    pub processor: &'static Processor,
    /// Whether memory instructions are replayed after a page fault.
    pub xnack: Feature,
    /// Whether on-chip memory has error correction.
    pub sramecc: Feature,
}

/// Why a text or an ELF header names no target.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TargetError {
    /// The name is not in the table.
    #[error("unknown processor `{}`; the nearest known is {nearest}", printable(.name))]
    UnknownProcessor {
        /// The name given.
        name: String,
        /// The known name most like it.
        nearest: &'static str,
    },
    /// The processor number in `e_flags` is not in the table.
    #[error("unknown processor number {0:#04x} in the ELF flags")]
    UnknownMach(u8),
    /// A part after a colon is not a feature with its sign.
    #[error(
        "`{}` is not a target feature; write sramecc+, sramecc-, xnack+ or xnack-",
        printable(.0)
    )]
    UnknownFeature(String),
    /// The processor has no such setting.
    #[error("{processor} has no {feature} setting")]
    UnsupportedFeature {
        /// The processor's name.
        processor: &'static str,
        /// `xnack` or `sramecc`.
        feature: &'static str,
    },
    /// A feature appears twice.
    #[error("{0} is given twice")]
    RepeatedFeature(&'static str),
}

/// Why code for one target does not run on another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Incompatibility {
    /// The instruction sets differ.
    #[error("the code is for {code}, not {device}")]
    Processor {
        /// What the code was built for.
        code: &'static Processor,
        /// What the device is.
        device: &'static Processor,
    },
    /// The code needs a feature the other way round.
    #[error("the code needs {feature}{} and the device has {feature}{}", .code.sign(), .device.sign())]
    Feature {
        /// `xnack` or `sramecc`.
        feature: &'static str,
        /// What the code needs.
        code: Feature,
        /// What the device has.
        device: Feature,
    },
}

impl Target {
    /// The processor with no feature stated.
    pub const fn new(processor: &'static Processor) -> Self {
        Self { processor, xnack: Feature::Any, sramecc: Feature::Any }
    }

    /// The targets offered as OpenCL offline devices: gfx8 and later, with every feature setting.
    pub fn offline_devices() -> impl Iterator<Item = Self> {
        let settings = |supported| {
            [Feature::Any, Feature::Off, Feature::On].into_iter().take(if supported {
                3
            } else {
                1
            })
        };
        let offered = Processor::all().iter().filter(|p| p.generation >= Generation::Gfx8);
        offered.flat_map(move |processor| {
            settings(processor.supports_sramecc).flat_map(move |sramecc| {
                settings(processor.supports_xnack).map(move |xnack| Self {
                    processor,
                    xnack,
                    sramecc,
                })
            })
        })
    }

    /// The name that comgr and the HSA runtime use: `amdgcn-amd-amdhsa--gfx90a:xnack-`.
    pub fn isa_name(&self) -> String {
        format!("{TRIPLE}-{self}")
    }

    /// Checks that code built for this target runs on `device`.
    ///
    /// A feature that either side leaves unstated agrees with both settings.
    pub fn runs_on(&self, device: &Self) -> Result<(), Incompatibility> {
        if self.processor != device.processor
            && device.processor.generic != Some(self.processor.name)
        {
            return Err(Incompatibility::Processor {
                code: self.processor,
                device: device.processor,
            });
        }
        for ((feature, code), (_, device)) in self.features().into_iter().zip(device.features()) {
            if code != Feature::Any && device != Feature::Any && code != device {
                return Err(Incompatibility::Feature { feature, code, device });
            }
        }
        Ok(())
    }

    /// Orders code that runs on `device`; the best is greatest. The device's own processor beats
    /// a generic one, then a feature set as the device has it beats one left open. Where the
    /// device does not say, off is the usual state.
    pub(crate) fn fitness(&self, device: &Self) -> (bool, u8) {
        let closeness = |code, device| match code {
            _ if code == device => 3,
            Feature::Any => 2,
            Feature::Off => 1,
            Feature::On => 0,
        };
        let features =
            closeness(self.xnack, device.xnack) + closeness(self.sramecc, device.sramecc);
        (self.processor == device.processor, features)
    }

    /// Features in the order that a target ID has them.
    fn features(&self) -> [(&'static str, Feature); 2] {
        [("sramecc", self.sramecc), ("xnack", self.xnack)]
    }

    /// Drops settings of features that the processor lacks.
    pub(crate) fn with_features(
        processor: &'static Processor,
        xnack: Feature,
        sramecc: Feature,
    ) -> Self {
        Self {
            processor,
            xnack: if processor.supports_xnack { xnack } else { Feature::Any },
            sramecc: if processor.supports_sramecc { sramecc } else { Feature::Any },
        }
    }

    fn set_feature(&mut self, text: &str) -> Result<(), TargetError> {
        let unknown = || TargetError::UnknownFeature(text.to_owned());
        let (name, setting) = match text.strip_suffix('+') {
            Some(name) => (name, Feature::On),
            None => (text.strip_suffix('-').ok_or_else(unknown)?, Feature::Off),
        };
        let (feature, supported, slot) = match name {
            "xnack" => ("xnack", self.processor.supports_xnack, &mut self.xnack),
            "sramecc" => ("sramecc", self.processor.supports_sramecc, &mut self.sramecc),
            _ => return Err(unknown()),
        };
        if !supported {
            return Err(TargetError::UnsupportedFeature {
                processor: self.processor.name,
                feature,
            });
        }
        if std::mem::replace(slot, setting) != Feature::Any {
            return Err(TargetError::RepeatedFeature(feature));
        }
        Ok(())
    }
}

fn unknown_processor(name: &str) -> TargetError {
    // No known name is near a long one, and the distance takes time to work out.
    let name: String = name.chars().take(64).collect();
    let lower = name.to_ascii_lowercase();
    let remoteness = |known: &&str| {
        let shared = known.bytes().zip(lower.bytes()).take_while(|(a, b)| a == b).count();
        (strsim::osa_distance(known, &lower), std::cmp::Reverse(shared))
    };
    let nearest = Processor::all().iter().map(|p| p.name).min_by_key(remoteness);
    TargetError::UnknownProcessor { name, nearest: nearest.unwrap_or_default() }
}

/// Reads a target ID, with or without `amdgcn-amd-amdhsa--` before it.
impl FromStr for Target {
    type Err = TargetError;

    fn from_str(text: &str) -> Result<Self, TargetError> {
        let id = text.strip_prefix(TRIPLE).map_or(text, |id| id.trim_start_matches('-'));
        let mut parts = id.split(':');
        let name = parts.next().unwrap_or_default();
        let mut target = Self::new(Processor::named(name).ok_or_else(|| unknown_processor(name))?);
        parts.try_for_each(|feature| target.set_feature(feature))?;
        Ok(target)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut id = self.processor.name.to_owned();
        for (name, setting) in self.features() {
            if setting != Feature::Any {
                id.extend([":", name, setting.sign()]);
            }
        }
        f.pad(&id)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
