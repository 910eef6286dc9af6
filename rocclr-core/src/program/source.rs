//! Program text, with the headers and name expressions that go with it.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::BuildError;
use crate::compiler::Header;
use crate::elfio::printable;
use crate::text::{IS_UTF_16, is_utf_16, without_byte_order_mark};

/// The most that a source and its in-memory headers, or anything read from a pipe, may hold.
pub const MAX_SOURCE_BYTES: usize = 256 << 20;

/// The languages that are written by hand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SourceLanguage {
    /// OpenCL C, or C++ for OpenCL. Takes OpenCL's options.
    #[default]
    OpenCl,
    /// HIP. Takes clang's options.
    Hip,
    /// AMDGPU assembly. Takes OpenCL's options.
    Assembly,
}

/// A program's text.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    language: SourceLanguage,
    pub(super) text: Bytes,
    pub(super) headers: Vec<(String, Bytes)>,
    pub(super) name_expressions: Vec<String>,
    /// Where `#include "..."` looks first, for a source that came from a file.
    pub(super) folder: Option<PathBuf>,
}

impl Source {
    /// Takes text in any language. The compiler's messages use `name`.
    pub fn new(language: SourceLanguage, name: impl Into<String>, text: impl AsRef<[u8]>) -> Self {
        Self::owning(language, name.into(), Bytes::copy_from_slice(text.as_ref()))
    }

    fn owning(language: SourceLanguage, name: String, text: Bytes) -> Self {
        let text = text.slice_ref(without_byte_order_mark(&text));
        Self { name, language, text, headers: vec![], name_expressions: vec![], folder: None }
    }

    /// OpenCL C.
    pub fn opencl(name: impl Into<String>, text: impl AsRef<[u8]>) -> Self {
        Self::new(SourceLanguage::OpenCl, name, text)
    }

    /// HIP.
    pub fn hip(name: impl Into<String>, text: impl AsRef<[u8]>) -> Self {
        Self::new(SourceLanguage::Hip, name, text)
    }

    /// AMDGPU assembly.
    pub fn assembly(name: impl Into<String>, text: impl AsRef<[u8]>) -> Self {
        Self::new(SourceLanguage::Assembly, name, text)
    }

    /// Reads a source file, choosing the language as [`Program::from_file`](super::Program::from_file)
    /// does. It can include the files beside it.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, BuildError> {
        Ok(Self::from_file_content(path.as_ref(), read(path.as_ref())?))
    }

    pub(super) fn from_file_content(path: &Path, text: Bytes) -> Self {
        let name = path.to_string_lossy().into_owned();
        let language = match extension(&name).as_str() {
            "hip" | "cu" | "cpp" | "cc" | "cxx" => SourceLanguage::Hip,
            "s" | "asm" => SourceLanguage::Assembly,
            _ => SourceLanguage::OpenCl,
        };
        let folder = std::path::absolute(path).ok().and_then(|path| Some(path.parent()?.into()));
        Self { folder, ..Self::owning(language, name, text) }
    }

    /// Overrides the language.
    pub fn with_language(self, language: SourceLanguage) -> Self {
        Self { language, ..self }
    }

    /// Adds a header that the text can include by `name`. Of two with one name, the first is used.
    pub fn with_header(mut self, name: impl Into<String>, text: impl AsRef<[u8]>) -> Self {
        self.headers.push((name.into(), Bytes::copy_from_slice(text.as_ref())));
        self
    }

    /// Asks for a C++ expression such as `scale<float>` to be instantiated and its symbol reported.
    pub fn with_name_expression(mut self, expression: impl Into<String>) -> Self {
        self.name_expressions.push(expression.into());
        self
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its language.
    pub fn language(&self) -> SourceLanguage {
        self.language
    }

    /// Its text.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// Checks the limits, and gives the headers as a compiler takes them.
    pub(super) fn checked_headers(&self) -> Result<Vec<Header>, BuildError> {
        let refuse = |reason| Err(BuildError::Unsupported(format!("{}: {reason}", self.name)));
        let size = self.text.len() + self.headers.iter().map(|(_, text)| text.len()).sum::<usize>();
        if size > MAX_SOURCE_BYTES {
            return refuse(format!("the source is larger than {} MiB", MAX_SOURCE_BYTES >> 20));
        }
        if is_utf_16(&self.text) {
            return refuse(format!("the source {IS_UTF_16}"));
        }
        if !self.name_expressions.is_empty() && self.language != SourceLanguage::Hip {
            return refuse("only HIP has name expressions".into());
        }
        let mut seen = std::collections::HashSet::new();
        let mut headers = Vec::new();
        for (name, text) in self.headers.iter().filter(|(name, _)| seen.insert(name)) {
            let stays = |part| matches!(part, Component::Normal(_) | Component::CurDir);
            if name.is_empty() || name.contains('\0') || !Path::new(name).components().all(stays) {
                return refuse(format!(
                    "the header name `{}` must be a relative path without `..`",
                    printable(name)
                ));
            }
            if is_utf_16(text) {
                return refuse(format!("the header `{}` {IS_UTF_16}", printable(name)));
            }
            headers.push(Header { name: name.clone(), bytes: text.to_vec() });
        }
        Ok(headers)
    }
}

pub(super) fn extension(name: &str) -> String {
    Path::new(name).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Reads a file. One that could be a source is copied, so that an editor cannot cut it short under us.
pub(super) fn read(path: &Path) -> Result<Bytes, BuildError> {
    let read = || {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        if size > MAX_SOURCE_BYTES as u64 {
            // SAFETY: like every reader of large binaries, this relies on nobody rewriting the file in place.
            return unsafe { memmap2::Mmap::map(&file) }.map(Bytes::from_owner);
        }
        let mut bytes = Vec::with_capacity(size as usize);
        if file.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_SOURCE_BYTES {
            return Err(io::Error::other(format!(
                "it is larger than {} MiB",
                MAX_SOURCE_BYTES >> 20
            )));
        }
        Ok(bytes.into())
    };
    read().map_err(|cause| BuildError::Read { path: path.into(), cause })
}
