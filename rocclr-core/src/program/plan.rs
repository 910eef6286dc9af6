//! Decides, from a binary and options alone, where a build picks up.

use bytes::Bytes;

use super::bitcode::Facts;
use super::{Binary, BinaryType, BuildError};
use crate::compiler::{Input, InputKind};
use crate::elfio::{CodeObject, Target, printable};
use crate::options::{Language, Options};

/// The forms that a binary can hold, in the order in which a build passes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// A SPIR-V module.
    SpirV,
    /// SPIR bitcode.
    Spir,
    /// LLVM IR.
    LlvmIr,
    /// AMDIL text.
    Amdil,
    /// HSAIL text.
    HsailText,
    /// HSAIL in binary form.
    Brig,
    /// BRIG with a loader map, as AMD's code generator left it for the finalizer.
    Finalizable,
    /// Machine code that has yet to be linked.
    Relocatable,
    /// Machine code that can be loaded.
    MachineCode,
}

/// Where the build of a binary starts.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The stage to go on from. For [`Stage::MachineCode`] nothing is left to do.
    pub stage: Stage,
    pub(super) bytes: Bytes,
    /// The wave size that bitcode has already been given.
    pub(super) wave64: Option<bool>,
}

impl Plan {
    /// Takes the latest stage that suits the target. If the binary records other options than these
    /// and also holds a form that options still affect, that form is taken instead.
    pub fn new(binary: &Binary, target: &Target, options: &Options) -> Result<Self, BuildError> {
        let binary = &binary.for_target(target)?;
        let usable = Self::usable(binary, target)?;
        let latest = &usable[usable.len() - 1];
        let options_differ = binary.options().is_some_and(|stored| stored != options);
        let earlier = usable.iter().rev().find(|plan| plan.stage <= Stage::LlvmIr);
        let mut plan = earlier
            .filter(|_| options_differ && latest.stage >= Stage::Brig)
            .unwrap_or(latest)
            .clone();
        if plan.stage == Stage::LlvmIr
            && options.language() == Language::Spir
            && !binary.0.is_contained
        {
            plan.stage = Stage::Spir;
        }
        Ok(plan)
    }

    /// Takes the latest stage that can still be linked with others.
    pub(super) fn for_linking(binary: &Binary, target: &Target) -> Result<Self, BuildError> {
        let linkable = Self::usable(binary, target)?
            .into_iter()
            .rfind(|plan| plan.stage != Stage::MachineCode);
        linkable.ok_or_else(|| BuildError::InvalidOperation(format!(
            "{} is an executable; only compiled objects, libraries and intermediate languages can be linked",
            binary.name()
        )))
    }

    /// The stages that could serve this target, earliest first. Never empty.
    fn usable(binary: &Binary, target: &Target) -> Result<Vec<Self>, BuildError> {
        let (contents, name) = (&*binary.0, binary.name());
        let (mut usable, mut reasons) = (Vec::new(), Vec::new());
        for (stage, bytes) in
            contents.stages.iter().filter(|_| contents.binary_type != BinaryType::None)
        {
            let mut plan = Self { stage: *stage, bytes: bytes.clone(), wave64: None };
            match plan.check(contents.record.target, target) {
                Ok(()) => usable.push(plan),
                Err(reason) => reasons.push(reason),
            }
        }
        match (usable.is_empty(), reasons.is_empty()) {
            (false, _) => Ok(usable),
            (true, true) => Err(BuildError::Incomplete { name: name.into() }),
            (true, false) => Err(BuildError::WrongTarget {
                name: name.into(),
                reason: format!("cannot be used for {target}: {}", reasons.join("; ")),
            }),
        }
    }

    fn check(&mut self, recorded: Option<Target>, target: &Target) -> Result<(), String> {
        let suits = |form: &str, made_for: Target| {
            made_for
                .runs_on(target)
                .map_err(|reason| format!("its {form} is for {made_for} ({reason})"))
        };
        match self.stage {
            Stage::Relocatable | Stage::MachineCode => match CodeObject::parse(&self.bytes) {
                Ok(code) => suits("machine code", code.target()),
                Err(_) => Err("its machine code is from one of AMD's retired compilers".into()),
            },
            Stage::LlvmIr => {
                let Facts { triple, processor, wave64 } = Facts::read(&self.bytes);
                if !triple.is_empty() && !triple.starts_with("amdgcn") {
                    return Err(format!("its LLVM IR is for {}", printable(&triple)));
                }
                self.wave64 = wave64;
                recorded
                    .or_else(|| processor?.parse().ok())
                    .map_or(Ok(()), |made_for| suits("bitcode", made_for))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn input(&self, name: &str) -> Input {
        let kind = match self.stage {
            Stage::SpirV => InputKind::SpirV,
            Stage::Spir => InputKind::Spir,
            Stage::LlvmIr => InputKind::LlvmIr,
            Stage::Amdil => InputKind::Amdil,
            Stage::HsailText => InputKind::Hsail,
            Stage::Brig | Stage::Finalizable => InputKind::Brig,
            Stage::Relocatable => InputKind::Relocatable,
            Stage::MachineCode => InputKind::Executable,
        };
        Input { name: name.into(), kind, bytes: self.bytes.to_vec() }
    }
}
