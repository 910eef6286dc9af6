//! Puts a translator in front of a compiler.

use std::sync::Arc;

use rocclr_core::compiler::{
    CompileError, Compiler, Goal, Identity, Input, InputKind, Request, Response,
};
use rocclr_core::elfio::join_metadata_notes;
use rocclr_core::threads::map_at_once;

use crate::text::part_count;
use crate::{Ir, Settings};

/// About how many times larger the IR is than what it is translated from.
const EXPANSION: usize = 2;

/// Turns some kinds of input into LLVM IR.
pub trait Translator: Send + Sync {
    /// The kinds that it takes.
    const KINDS: &'static [InputKind];

    /// Changes whenever the same input could give other IR.
    fn fingerprint(&self) -> String;

    /// Translates an input of one of its kinds.
    fn translate(&self, input: &Input, settings: Settings) -> Result<Ir, CompileError>;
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

    fn prepare(&self, requests: usize) {
        self.compiler.prepare(requests);
    }

    fn run(&self, request: &Request) -> Result<Response, CompileError> {
        let ours = |input: &Input| T::KINDS.contains(&input.kind);
        if !request.inputs.iter().any(ours) {
            return self.compiler.run(request);
        }
        // A dump must show the code that the program has, as one module.
        let may_split = request.inputs.len() == 1
            && request.goal == Goal::Executable
            && request.keep.is_empty();
        let mut translated = request.clone();
        for input in translated.inputs.iter_mut().filter(|input| ours(input)) {
            self.prepare(if may_split { part_count(input.bytes.len() * EXPANSION) } else { 1 });
            let ir = self.translator.translate(input, request.into())?;
            if may_split && let parts @ [_, ..] = &ir.parts()[..] {
                let name = std::mem::take(&mut input.name);
                return self.build_parts(
                    &Request { inputs: Vec::new(), ..translated },
                    &name,
                    parts,
                );
            }
            (input.kind, input.bytes) = (InputKind::LlvmIr, ir.text().into_bytes());
        }
        self.compiler.run(&translated)
    }
}

impl<T: Translator> Translating<T> {
    /// Builds the parts at the same time, as far as the compiler allows, and links them.
    fn build_parts(
        &self,
        blank: &Request,
        name: &str,
        parts: &[String],
    ) -> Result<Response, CompileError> {
        let input = |kind, bytes| Input { name: name.into(), kind, bytes };
        let run = |goal, inputs| self.compiler.run(&Request { goal, inputs, ..blank.clone() });
        let built = map_at_once(parts, |part| {
            run(Goal::Relocatable, vec![input(InputKind::LlvmIr, part.as_bytes().into())])
        })?;
        let log: String = built.iter().map(|part| part.log.as_str()).collect();
        let objects = built.into_iter().map(|part| input(InputKind::Relocatable, part.output));
        let mut linked = run(Goal::Executable, objects.collect())?;
        join_metadata_notes(&mut linked.output)
            .map_err(|why| CompileError::Rejected { log: format!("{log}error: {why}\n") })?;
        Ok(Response { log: log + &linked.log, ..linked })
    }
}
