//! AMDIL text: its functions, macros and data, and each kernel's own program.

mod data;

use std::collections::{BTreeSet, HashMap};

use crate::error::{Result, malformed};
use crate::metadata::opencl_kernel_name;
use crate::{DataBlock, Error, Metadata};

/// Where the main program's call of a kernel goes.
const PLACEHOLDER: &str = ";$$$$$$$$$$";
const MAX_FUNCTIONS: usize = 8192;
/// Each kernel's program repeats what it shares with the others.
const MAX_SPLIT_SIZE: u64 = 256 << 20;

/// A line and its place in the text.
type Line<'a> = (usize, &'a str);

/// A whole program.
#[derive(Default)]
pub(crate) struct Amdil<'a> {
    pub(crate) functions: Vec<Function<'a>>,
    /// The numbers of the macros that it defines.
    pub(crate) macros: Vec<u32>,
    pub(crate) data: Vec<DataBlock>,
    /// What every kernel's program keeps.
    shared: Vec<Line<'a>>,
}

/// A function, or a macro that has been made one, with its metadata.
#[derive(Default)]
pub(crate) struct Function<'a> {
    pub(crate) metadata: Metadata,
    pub(crate) is_kernel: bool,
    number: u32,
    code: Vec<Line<'a>>,
    metadata_lines: Vec<Line<'a>>,
    /// Indices among the functions.
    callees: Vec<usize>,
    /// The private memory of its deepest chain of calls.
    stack: u64,
}

impl Function<'_> {
    pub(crate) fn metadata_text(&self) -> String {
        self.metadata_lines.iter().flat_map(|(_, line)| [line, "\n"]).collect()
    }

    /// The numbers of the functions that its metadata lists or its code calls.
    fn calls(&self) -> impl Iterator<Item = u32> {
        let operands =
            self.code.iter().filter_map(|line| line.1.trim_start().strip_prefix("call "));
        let in_code = operands.filter_map(|operand| Some(number_and_name(operand).ok()?.0));
        self.metadata.calls.iter().copied().chain(in_code)
    }
}

/// Takes lines up to and including the one that starts with `end`.
fn until<'a>(
    first: Line<'a>,
    end: &str,
    lines: &mut impl Iterator<Item = Line<'a>>,
) -> Result<Vec<Line<'a>>> {
    let mut taken = vec![first];
    for line in lines {
        taken.push(line);
        if line.1.trim_start().starts_with(end) {
            return Ok(taken);
        }
    }
    Err(malformed(format!("line {} has no matching {end}", first.0 + 1)))
}

/// The number that starts `text`, and the name in its comment.
fn number_and_name(text: &str) -> Result<(u32, &str)> {
    let digits = text.trim_start().split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
    let number = digits.parse().map_err(|_| malformed(format!("no number starts {text:?}")))?;
    let name = text.split(';').nth(1).and_then(|comment| comment.split_whitespace().next());
    Ok((number, name.unwrap_or_default()))
}

impl<'a> Amdil<'a> {
    pub(crate) fn parse(text: &'a str) -> Result<Self> {
        let (mut lines, mut kept) = (text.lines().enumerate(), Vec::new());
        while let Some(line) = lines.next() {
            match line.1.trim_start().starts_with(";DEBUGSTART") {
                true => _ = until(line, ";DEBUGEND", &mut lines)?,
                false => kept.push(line),
            }
        }
        let mut program = Self::default();
        let blocks = program.divide(kept.into_iter())?;
        let has = |word: fn(&str) -> bool| program.shared.iter().any(|line| word(line.1.trim()));
        if !has(|line| line.starts_with("il_")) || !has(|line| line == "end") {
            return Err(malformed("AMDIL must have a line such as il_cs_2_0 and the line end"));
        }
        program.connect(blocks)?;
        program.measure_stacks()?;
        program.check_split_size()?;
        Ok(program)
    }

    /// Sorts the lines into functions, data and the rest, and gives the metadata blocks.
    fn divide(&mut self, mut lines: impl Iterator<Item = Line<'a>>) -> Result<Vec<Vec<Line<'a>>>> {
        let (mut blocks, mut data_bytes) = (Vec::new(), 0);
        while let Some(line) = lines.next() {
            let text = line.1.trim_start();
            if let Some(rest) = text.strip_prefix("func ") {
                self.add_function(number_and_name(rest)?, until(line, "endfunc", &mut lines)?)?;
            } else if let Some(rest) = text.strip_prefix("mdef(") {
                match (number_and_name(rest)?, until(line, "mend", &mut lines)?) {
                    ((number, ""), code) => {
                        self.macros.push(number);
                        self.shared.extend(code);
                    }
                    (named, code) => self.add_function(named, code)?,
                }
            } else if text.starts_with(";ARGSTART:") {
                blocks.push(until(line, ";ARGEND:", &mut lines)?);
            } else if let Some(header) = text.strip_prefix(";#DATASTART:") {
                let all: Vec<_> =
                    until(line, ";#DATAEND", &mut lines)?.iter().map(|it| it.1).collect();
                let block = data::block(header, &all[1..all.len() - 1], data_bytes)?;
                data_bytes += block.bytes.len() as u64;
                self.data.push(block);
            } else {
                self.shared.push(line);
            }
        }
        Ok(blocks)
    }

    fn add_function(&mut self, (number, name): (u32, &str), code: Vec<Line<'a>>) -> Result<()> {
        if self.functions.len() == MAX_FUNCTIONS {
            return Err(Error::TooLarge("the number of functions", MAX_FUNCTIONS as u64));
        }
        // A driver's dump of one kernel has each comment on a line of its own.
        let below = code[1].1.strip_prefix(';').filter(|_| name.is_empty());
        let name = below.map_or(name, str::trim);
        let metadata = Metadata { name: name.into(), id: Some(number), ..Metadata::default() };
        self.functions.push(Function { metadata, number, code, ..Function::default() });
        Ok(())
    }

    /// Gives each function its metadata and its callees.
    fn connect(&mut self, blocks: Vec<Vec<Line<'a>>>) -> Result<()> {
        let numbers = self.functions.iter().map(|function| function.number);
        let indices: HashMap<u32, usize> = numbers.zip(0..).collect();
        if indices.len() != self.functions.len() {
            return Err(malformed("two functions have the same number"));
        }
        let index_of = |number: u32| {
            indices
                .get(&number)
                .copied()
                .ok_or_else(|| malformed(format!("function {number} is not defined")))
        };
        for block in blocks {
            let symbol = block[0].1.trim().trim_start_matches(";ARGSTART:");
            let inside = |error: Error| error.inside(symbol);
            let metadata =
                Metadata::from_comments(block.iter().map(|line| line.1)).map_err(inside)?;
            let number = metadata.id.ok_or_else(|| inside(malformed("it has no uniqueid")))?;
            let function = &mut self.functions[index_of(number).map_err(inside)?];
            if !function.metadata_lines.is_empty() {
                return Err(malformed(format!("function {number} has its metadata twice")));
            }
            function.is_kernel = opencl_kernel_name(symbol).is_some();
            (function.metadata, function.metadata_lines) = (metadata, block);
        }
        for function in &mut self.functions {
            let callees: Result<BTreeSet<usize>> = function.calls().map(index_of).collect();
            let callees = callees.map_err(|error| error.inside(&function.metadata.name))?;
            function.callees = callees.into_iter().collect();
        }
        Ok(())
    }

    /// Works from the leaves of the call graph upwards. What is left over lies on or above a cycle.
    fn measure_stacks(&mut self) -> Result<()> {
        let mut waiting: Vec<usize> = self.functions.iter().map(|it| it.callees.len()).collect();
        let mut callers = vec![Vec::new(); waiting.len()];
        for (caller, function) in self.functions.iter().enumerate() {
            function.callees.iter().for_each(|&callee| callers[callee].push(caller));
        }
        let mut ready: Vec<usize> =
            (0..waiting.len()).filter(|&index| waiting[index] == 0).collect();
        while let Some(index) = ready.pop() {
            let function = &self.functions[index];
            let deepest = function.callees.iter().map(|&callee| self.functions[callee].stack).max();
            self.functions[index].stack =
                function.metadata.memory.hardware_private.saturating_add(deepest.unwrap_or(0));
            for &caller in &callers[index] {
                waiting[caller] -= 1;
                ready.extend((waiting[caller] == 0).then_some(caller));
            }
        }
        match waiting.iter().position(|&count| count > 0) {
            Some(index) => {
                Err(malformed("its calls lead into a cycle, and AMDIL has no recursion")
                    .inside(&self.functions[index].metadata.name))
            }
            None => Ok(()),
        }
    }

    fn check_split_size(&self) -> Result<()> {
        let mut total = 0;
        for index in self.kernel_indices() {
            total += self.kernel_lines(index).map(|line| line.1.len() as u64 + 1).sum::<u64>();
            if total > MAX_SPLIT_SIZE {
                return Err(Error::TooLarge("the size of all kernels' programs", MAX_SPLIT_SIZE));
            }
        }
        Ok(())
    }

    pub(crate) fn kernel_indices(&self) -> impl Iterator<Item = usize> {
        (0..self.functions.len()).filter(|&index| self.functions[index].is_kernel)
    }

    /// A kernel and all that it calls.
    fn reachable(&self, kernel: usize) -> impl Iterator<Item = &Function<'a>> {
        let (mut found, mut pending) = (BTreeSet::from([kernel]), vec![kernel]);
        while let Some(index) = pending.pop() {
            pending.extend(
                self.functions[index].callees.iter().filter(|&&callee| found.insert(callee)),
            );
        }
        found.into_iter().map(|index| &self.functions[index])
    }

    /// A kernel's metadata, with the needs of its callees added. Its emulated private memory is
    /// that of its deepest chain of calls.
    pub(crate) fn kernel(&self, index: usize) -> Metadata {
        let function = &self.functions[index];
        let mut kernel = function.metadata.clone();
        for callee in self.reachable(index).filter(|callee| callee.number != function.number) {
            let (sum, more) = (&mut kernel.memory, &callee.metadata.memory);
            sum.local = sum.local.saturating_add(more.local);
            sum.hardware_local = sum.hardware_local.saturating_add(more.hardware_local);
            sum.hardware_private = sum.hardware_private.saturating_add(more.hardware_private);
            kernel.flags |= callee.metadata.flags;
            kernel.printf.extend_from_slice(&callee.metadata.printf);
            kernel.macros.extend(&callee.metadata.macros);
        }
        kernel.memory.private = function.stack;
        kernel.printf.sort_by_key(|format| format.id);
        kernel.printf.dedup();
        kernel.macros.sort_unstable();
        kernel.macros.dedup();
        kernel
    }

    /// Without metadata there is no telling who calls a function, so every kernel keeps it.
    fn kernel_lines(&self, index: usize) -> impl Iterator<Item = &Line<'a>> {
        let unknown = self.functions.iter().filter(|function| function.metadata_lines.is_empty());
        let known = self.reachable(index).filter(|function| !function.metadata_lines.is_empty());
        let own = known.chain(unknown).flat_map(|it| it.code.iter().chain(&it.metadata_lines));
        self.shared.iter().chain(own)
    }

    /// The program of one kernel alone.
    pub(crate) fn kernel_text(&self, index: usize) -> String {
        let mut lines: Vec<_> = self.kernel_lines(index).collect();
        lines.sort_unstable();
        let Function { number, stack, .. } = self.functions[index];
        let call = format!("call {number};");
        let call = format!("{call}{}", PLACEHOLDER.get(call.len()..).unwrap_or_default());
        let patch = |line: &str| match line.trim() {
            PLACEHOLDER => call.clone(),
            _ => with_private_length(line, stack).unwrap_or_else(|| line.into()),
        };
        lines.into_iter().map(|(_, line)| patch(line) + "\n").collect()
    }
}

/// The declaration of the private buffer, made long enough; `None` for any other line.
fn with_private_length(line: &str, needed: u64) -> Option<String> {
    let (before, rest) = line.split_once("_length(")?;
    let (length, after) =
        rest.split_once(')').filter(|(_, after)| after.starts_with("_access(private)"))?;
    Some(format!("{before}_length({}){after}", length.parse::<u64>().ok()?.max(needed)))
}
