//! What compiling OpenCL C and HIP have in common: names, headers and dependencies.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

use memchr::memmem;
use rocclr_core::compiler::{Input, InputKind, Intermediate};
use rocclr_core::text::without_byte_order_mark;

use super::{Build, for_frontend, strings};
use crate::comgr::{Action, Data, Language, Stop};

/// Flags whose next argument is their value.
const FLAGS_WITH_VALUES: [&str; 10] = [
    "-D",
    "-U",
    "-I",
    "-iquote",
    "-isystem",
    "-idirafter",
    "-include",
    "-imacros",
    "-mllvm",
    "-Xclang",
];

/// Each flag with its value, if that is a separate argument.
pub(super) fn flag_groups(flags: &[String]) -> impl Iterator<Item = &[String]> {
    let mut rest = flags;
    std::iter::from_fn(move || {
        let size = if FLAGS_WITH_VALUES.contains(&&rest.first()?[..]) { 2 } else { 1 };
        rest.split_off(..size.min(rest.len()))
    })
}

/// Whether a flag brings in a file's text ahead of the source.
pub(super) fn includes_a_file(flag: &str) -> bool {
    ["-include", "--include", "-imacros", "--imacros"].iter().any(|start| flag.starts_with(start))
}

/// The macro that a `-D` or `-U` flag, joined to its value, is about.
pub(super) fn macro_name(flag: &str) -> Option<&str> {
    let definition = flag.strip_prefix("-D").or(flag.strip_prefix("-U"))?;
    let mut words =
        definition.split(|letter: char| letter != '_' && !letter.is_ascii_alphanumeric());
    words.next().filter(|name| !name.is_empty())
}

/// The names, numbers and `##` operators outside comments and strings.
pub(super) fn words(mut source: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_letter = |byte: &u8| *byte == b'_' || byte.is_ascii_alphanumeric();
    let tokens = std::iter::from_fn(move || {
        let through =
            |end: &str| memmem::find(&source[2..], end.as_bytes()).map(|at| 2 + at + end.len());
        let size = match source {
            [] => return None,
            [b'/', b'*', ..] => through("*/"),
            [b'/', b'/', ..] => through("\n"),
            [b'"', rest @ ..] => memchr::memchr2(b'"', b'\n', rest).map(|at| at + 2),
            [b'#', b'#', ..] => Some(2),
            [first, ..] if is_letter(first) => source.iter().position(|byte| !is_letter(byte)),
            _ => Some(1),
        };
        source.split_off(..size.unwrap_or(source.len()))
    });
    tokens.filter(move |token| is_letter(&token[0]) || token == b"##")
}

/// A C string literal, safe from trigraphs.
pub(super) fn literal(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b'"' | b'\\' | b'?' | ..b' ' | 0x7f.. => format!("\\{byte:03o}"),
        _ => char::from(byte).into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// Makes messages, `__FILE__` and debug information use `name`, wherever the text is stored.
pub(super) fn named(name: &str, text: &[u8]) -> Vec<u8> {
    [format!("#line 1 {}\n", literal(name)).as_bytes(), without_byte_order_mark(text)].concat()
}

impl Build<'_> {
    pub(super) fn write_headers(&self) -> Result<(), Stop> {
        let for_assembler =
            self.request.inputs.iter().all(|input| input.kind == InputKind::Assembly);
        // Of two headers with one name, the first counts.
        for header in self.request.headers.iter().rev() {
            let mut parts = Path::new(&header.name).components();
            if !parts.all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
                return Err(self.session.reject(format_args!(
                    "the header name {:?} leaves its folder: it may not start with `/` or hold `..`",
                    header.name
                )));
            }
            let text = match for_assembler {
                true => without_byte_order_mark(&header.bytes).to_vec(),
                false => named(&header.name, &header.bytes),
            };
            self.session.scratch.write(&format!("include/{}", header.name), &text).map_err(
                |error| {
                    self.session
                        .reject(format_args!("cannot store the header {:?}: {error}", header.name))
                },
            )?;
        }
        Ok(())
    }

    pub(super) fn include_flags(&self) -> Vec<String> {
        vec!["-I".into(), format!("{}/include", self.session.scratch.path())]
    }

    /// Runs clang on a source, and notes the files that it read.
    pub(super) fn compile(
        &mut self,
        language: Language,
        input: &Input,
        flags: &[String],
        files: &[Data],
    ) -> Result<Vec<u8>, Stop> {
        let list = format!("{}/dependencies", self.session.scratch.path());
        let mut all = self.include_flags();
        all.extend_from_slice(flags);
        all.extend(for_frontend("-dependency-file", &list));
        all.extend(for_frontend("-MT", "x"));
        all.extend(strings(&["-Xclang", "-sys-header-deps", "-nogpulib"]));
        // Debug information would otherwise name the temporary copy.
        let whole_path = self.session.directory.join(&input.name);
        let whole_path: PathBuf = whole_path.components().collect();
        all.extend(for_frontend("-main-file-name", whole_path.to_string_lossy()));
        all.push(format!("-ffile-prefix-map={}=.", self.session.scratch.path()));
        let output = self.session.act(Action::Compile, language, &all, files)?;
        for path in prerequisites(&fs::read(list)?) {
            self.depend_on(&path);
        }
        Ok(output)
    }

    pub(super) fn keep_preprocessed(
        &mut self,
        language: Language,
        input: &Input,
        flags: &[String],
        source: Data,
    ) -> Result<(), Stop> {
        self.keep(Intermediate::Preprocessed, |build| {
            let flags: Vec<_> = flags.iter().cloned().chain(strings(&["-Xclang", "-E"])).collect();
            let text = build.compile(language, input, &flags, &[source])?;
            Ok(build.session.without_scratch_paths(&text, &[source]))
        })
    }

    /// The assembler writes no list of what it read, so its directives are followed here.
    pub(super) fn note_assembler_includes(&mut self, text: &[u8]) {
        let folders = flag_groups(&self.request.codegen_flags).filter_map(|group| match group {
            [flag, folder] if flag == "-I" => Some(&folder[..]),
            [flag] => flag.strip_prefix("-I"),
            _ => None,
        });
        let folders: Vec<_> = [""]
            .into_iter()
            .chain(folders)
            .map(|folder| self.session.directory.join(folder))
            .collect();
        for line in String::from_utf8_lossy(text).lines() {
            let mut parts = line.split('"');
            let (directive, name) = (parts.next().unwrap_or_default().trim_end(), parts.next());
            let is_text = directive.ends_with(".include");
            if let Some(name) = name.filter(|_| is_text || directive.ends_with(".incbin"))
                && let Some(path) =
                    folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file())
                && self.depend_on(&path)
                && is_text
            {
                self.note_assembler_includes(&fs::read(path).unwrap_or_default());
            }
        }
    }

    /// Says whether the file is a new dependency.
    fn depend_on(&mut self, path: &Path) -> bool {
        let path: PathBuf = self.session.directory.join(path).components().collect();
        let own = [
            Some(self.session.scratch.path()),
            self.installation.clang_headers.as_deref(),
            Some("/proc"),
        ];
        let new = !own.into_iter().flatten().any(|folder| path.starts_with(folder))
            && !self.response.dependencies.contains(&path)
            // A precompiled header names the files that it was made from, which are long gone.
            && path.exists();
        self.response.dependencies.extend(new.then_some(path));
        new
    }
}

/// The files of a make rule as clang writes it.
fn prerequisites(rule: &[u8]) -> Vec<PathBuf> {
    let mut words = vec![Vec::new()];
    let mut rest = rule;
    while let Some(word) = words.last_mut() {
        rest = match rest {
            [] => break,
            [b'\\', b'\n', rest @ ..] | [b' ' | b'\n', rest @ ..] => {
                words.push(Vec::new());
                rest
            }
            [b'\\', byte @ (b' ' | b'#'), rest @ ..]
            | [b'$', byte @ b'$', rest @ ..]
            | [byte, rest @ ..] => {
                word.push(*byte);
                rest
            }
        };
    }
    let files = words.into_iter().filter(|word| !word.is_empty()).skip(1);
    files.map(|word| OsString::from_vec(word).into()).collect()
}
