//! Compiling: `hiprtcProgram`.

use std::collections::BTreeMap;
use std::ffi::{CString, c_char, c_int};

use rocclr::elfio::Target;
use rocclr::program::{BuildError, Report, Source};

use crate::device::current_target;
use crate::ffi::{Handle, List, Objects, Out, Place, Result, Text, appended_options, entry};
use crate::status::Error;

static PROGRAMS: Objects<Program> = Objects::new(Error::InvalidProgram);

struct Program {
    source: Source,
    /// Each name expression, and its symbol once that is known.
    symbols: BTreeMap<String, Option<CString>>,
    log: String,
    code: Vec<u8>,
    bitcode: Option<Vec<u8>>,
}

impl Program {
    fn compile(&mut self, options: Vec<String>) -> std::result::Result<(), BuildError> {
        (self.code, self.bitcode) = Default::default();
        let (target, options) = split_target(options).map_err(BuildError::Unsupported)?;
        if options.iter().any(|option| option == "-fgpu-rdc") {
            let object = rocclr::toolchain().compile(&self.source, &target, options)?;
            self.bitcode = object.bitcode().map(<[u8]>::to_vec);
            self.take(object.report());
        } else {
            let executable = rocclr::toolchain().build(&self.source, &target, options)?;
            self.code = executable.bytes().to_vec();
            self.take(executable.report());
        }
        Ok(())
    }

    fn take(&mut self, report: &Report) {
        self.log = report.log.clone();
        for (expression, symbol) in &report.lowered_names {
            let known = self.symbols.entry(expression.clone()).or_default();
            // The caller may still hold a pointer to the one from an earlier compile.
            if known.as_ref().is_none_or(|known| known.to_bytes() != symbol.as_bytes()) {
                *known = CString::new(&symbol[..]).ok();
            }
        }
    }

    fn bitcode(&self) -> Result<&[u8]> {
        self.bitcode.as_deref().ok_or(Error::InvalidProgram)
    }
}

/// Takes the last target, and the options that only hiprtc knows, out of those meant for clang.
fn split_target(options: Vec<String>) -> std::result::Result<(Target, Vec<String>), String> {
    let (mut target, mut rest) = (None, Vec::new());
    for option in options {
        match option.split_once('=') {
            Some(("--offload-arch" | "--gpu-architecture", name)) => {
                target = Some(name.parse::<Target>().map_err(|why| why.to_string())?);
            }
            _ if option.is_empty() || option == "-hip-pch" => {}
            _ => rest.push(option),
        }
    }
    Ok((target.map_or_else(current_target, Ok)?, rest))
}

/// `&kernel` and `kernel` are one name.
fn expression(text: &Text) -> Result<String> {
    let text = text.string()?;
    Ok(text.strip_prefix('&').unwrap_or(&text).into())
}

/// Makes a program from a source and the headers that it may include.
#[unsafe(no_mangle)]
extern "C" fn hiprtcCreateProgram(
    program: Out<Handle>,
    text: Text,
    name: Text,
    header_count: c_int,
    header_texts: List<Text>,
    header_names: List<Text>,
) -> c_int {
    entry(|| {
        let program = program.checked().or(Err(Error::InvalidProgram))?;
        // SAFETY: the count is that of both lists.
        let headers = unsafe {
            header_names.items(header_count)?.iter().zip(header_texts.items(header_count)?)
        };
        let mut source = Source::hip(name.name_or("CompileSource"), text.nonempty()?);
        for (name, text) in headers {
            source =
                source.with_header(String::from_utf8_lossy(name.nonempty()?), text.nonempty()?);
        }
        let (symbols, log, code, bitcode) = Default::default();
        program.set(PROGRAMS.insert(Program { source, symbols, log, code, bitcode }));
        Ok(())
    })
}

/// Asks for the symbol of a kernel or variable, instantiating it if it is a template.
#[unsafe(no_mangle)]
extern "C" fn hiprtcAddNameExpression(program: Handle, text: Text) -> c_int {
    entry(|| {
        text.nonempty()?;
        let expression = expression(&text)?;
        PROGRAMS.with(program, |program| {
            if !program.symbols.contains_key(&expression) {
                program.source = program.source.clone().with_name_expression(&expression);
                program.symbols.insert(expression, None);
            }
            Ok(())
        })
    })
}

/// Compiles to a code object, or with `-fgpu-rdc` to bitcode.
#[unsafe(no_mangle)]
extern "C" fn hiprtcCompileProgram(program: Handle, count: c_int, options: List<Text>) -> c_int {
    entry(|| {
        let mut all = appended_options("HIPRTC_COMPILE_OPTIONS_APPEND");
        // SAFETY: the count is the list's.
        for option in unsafe { options.items(count)? } {
            all.push(option.string()?);
        }
        PROGRAMS.with(program, |program| {
            program.compile(all).map_err(|error| {
                program.log = error.log();
                Error::Compilation
            })
        })
    })
}

/// The symbol of a name expression. It lasts as long as the program.
#[unsafe(no_mangle)]
extern "C" fn hiprtcGetLoweredName(
    program: Handle,
    text: Text,
    symbol: Out<*const c_char>,
) -> c_int {
    entry(|| {
        let (expression, symbol) = (expression(&text)?, symbol.checked()?);
        if program.is_null() {
            return Err(Error::InvalidInput);
        }
        PROGRAMS.with(program, |program| {
            let known = program.symbols.get(&expression).and_then(Option::as_ref);
            symbol.set(known.ok_or(Error::NameExpressionNotValid)?.as_ptr());
            Ok(())
        })
    })
}

/// Frees a program.
#[unsafe(no_mangle)]
extern "C" fn hiprtcDestroyProgram(program: Out<Handle>) -> c_int {
    entry(|| {
        // SAFETY: this parameter carries the handle in.
        let program = unsafe { program.checked()?.get() };
        if program.is_null() { Ok(()) } else { PROGRAMS.remove(program) }
    })
}

/// Defines the pair of functions that give the size of one of a program's results, and copy it.
macro_rules! result {
    ($what:literal, $size:ident, $copy:ident, $bytes:expr) => {
        #[doc = concat!("The size of ", $what, ".")]
        #[unsafe(no_mangle)]
        extern "C" fn $size(program: Handle, size: Out<usize>) -> c_int {
            read(program, size, $bytes, |size, bytes| size.set(bytes.len()))
        }

        #[doc = concat!("Copies ", $what, ".")]
        #[unsafe(no_mangle)]
        extern "C" fn $copy(program: Handle, buffer: Out<u8>) -> c_int {
            // SAFETY: the caller has the size from the other function of the pair.
            read(program, buffer, $bytes, |buffer, bytes| unsafe { buffer.fill(bytes) })
        }
    };
}

fn read<T>(
    program: Handle,
    out: Out<T>,
    bytes: fn(&Program) -> Result<&[u8]>,
    give: fn(Place<T>, &[u8]),
) -> c_int {
    entry(|| {
        let out = out.checked()?;
        PROGRAMS.with(program, |program| bytes(program).map(|bytes| give(out, bytes)))
    })
}

result!(
    "the log, which is not terminated",
    hiprtcGetProgramLogSize,
    hiprtcGetProgramLog,
    |program| Ok(program.log.as_bytes())
);
result!("the code object", hiprtcGetCodeSize, hiprtcGetCode, |program| Ok(&program.code));
result!("the bitcode", hiprtcGetBitcodeSize, hiprtcGetBitcode, Program::bitcode);
