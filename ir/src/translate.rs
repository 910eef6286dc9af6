//! Puts a translator in front of a compiler.

use std::sync::Arc;

use rocclr_core::compiler::{
    CompileError, Compiler, Identity, Input, InputKind, Request, Response,
};

use crate::Settings;

/// Turns some kinds of input into LLVM IR text.
pub trait Translator: Send + Sync {
    /// The kinds that it takes.
    const KINDS: &'static [InputKind];

    /// Changes whenever the same input could give other IR.
    fn fingerprint(&self) -> String;

    /// Translates an input of one of its kinds.
    fn translate(&self, input: &Input, settings: Settings) -> Result<String, CompileError>;
}

/// A compiler that translates what it can and hands everything on to another.
pub struct Translating<T> {
    translator: T,
    compiler: Arc<dyn Compiler>,
}

impl<T: Translator + Default> Translating<T> {
    /// Wraps a compiler that takes LLVM IR.
    pub fn new(compiler: Arc<dyn Compiler>) -> Self {
        Self { translator: T::default(), compiler }
    }
}

impl<T: Translator> Compiler for Translating<T> {
    fn identity(&self) -> Result<Identity, CompileError> {
        let mut identity = self.compiler.identity()?;
        identity.fingerprint.extend(self.translator.fingerprint().into_bytes());
        Ok(identity)
    }

    fn run(&self, request: &Request) -> Result<Response, CompileError> {
        let ours = |input: &Input| T::KINDS.contains(&input.kind);
        if !request.inputs.iter().any(ours) {
            return self.compiler.run(request);
        }
        let mut translated = request.clone();
        for input in translated.inputs.iter_mut().filter(|input| ours(input)) {
            input.bytes = self.translator.translate(input, request.into())?.into_bytes();
            input.kind = InputKind::LlvmIr;
        }
        self.compiler.run(&translated)
    }
}
