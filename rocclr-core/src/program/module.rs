//! Compiled objects and libraries: bitcode that waits for a link.

use std::sync::Arc;

use bytes::Bytes;

use super::binary::Contents;
use super::record::{self, Record};
use super::{Binary, BinaryType, Executable, Report, Stage};
use crate::elfio::{ClBinary, ClBinaryKind};

const COMMENT: &str = concat!("@(#) rocclr ", env!("CARGO_PKG_VERSION"));

/// Puts bitcode in AMD's container. The result can be linked even if the container omits the bitcode.
pub(super) fn contain(
    name: &str,
    binary_type: BinaryType,
    bitcode: Vec<u8>,
    source: Option<&[u8]>,
    record: Record,
) -> Binary {
    let options = record.options.clone().unwrap_or_default();
    let encoded = record.encode();
    let sections = [
        (".source", source.filter(|_| options.store_source())),
        (".llvmir", options.store_bitcode().then_some(&bitcode[..])),
        (".comment", Some(COMMENT.as_bytes())),
        (record::SECTION, Some(&encoded[..])),
    ];
    let kind = if binary_type == BinaryType::Library {
        ClBinaryKind::Library
    } else {
        ClBinaryKind::Object
    };
    let present = sections.into_iter().filter_map(|(name, bytes)| Some((name, bytes?)));
    let container = present
        .fold(ClBinary::new(kind), |container, (name, bytes)| container.with_section(name, bytes));
    let empty = Contents::empty(name.into(), container.to_bytes().into(), binary_type);
    let stages = vec![(Stage::LlvmIr, Bytes::from(bitcode))];
    Binary(Arc::new(Contents { stages, is_contained: true, record, ..empty }))
}

macro_rules! module {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name {
            pub(super) binary: Binary,
            pub(super) report: Arc<Report>,
        }

        impl $name {
            /// How it was made.
            pub fn report(&self) -> &Report {
                &self.report
            }

            /// The compiler's warnings and remarks.
            pub fn log(&self) -> &str {
                &self.report.log
            }

            /// Its stored form, which [`Binary::new`] and AMD's runtime both read.
            pub fn bytes(&self) -> &[u8] {
                self.binary.bytes()
            }

            /// Its bare LLVM bitcode. An object made from assembly has none.
            pub fn bitcode(&self) -> Option<&[u8]> {
                let (_, bytes) = self.binary.0.stages.iter().find(|(stage, _)| *stage == Stage::LlvmIr)?;
                Some(bytes)
            }

            pub(super) fn binary(&self) -> &Binary {
                &self.binary
            }
        }
    };
}

module! {
    /// One compiled source. Cheap to clone.
    Object
}

module! {
    /// Compiled objects linked with `-create-library`. Cheap to clone.
    Library
}

/// What a link makes.
#[derive(Clone, Debug)]
pub enum Linked {
    /// With `-create-library`.
    Library(Library),
    /// Without it.
    Executable(Executable),
}

impl Linked {
    /// How it was made.
    pub fn report(&self) -> &Report {
        match self {
            Self::Library(library) => library.report(),
            Self::Executable(executable) => executable.report(),
        }
    }

    /// Its stored form.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Library(library) => library.bytes(),
            Self::Executable(executable) => executable.bytes(),
        }
    }

    /// The library, if it is one.
    pub fn into_library(self) -> Option<Library> {
        if let Self::Library(library) = self { Some(library) } else { None }
    }

    /// The executable, if it is one.
    pub fn into_executable(self) -> Option<Executable> {
        if let Self::Executable(executable) = self { Some(executable) } else { None }
    }
}
