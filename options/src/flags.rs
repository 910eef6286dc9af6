//! Options as the arguments of clang and LLVM, and back.

use crate::options::Options;
use crate::parse::Call;
use crate::setting::{Setting, Value};
use crate::table::{CLANG_ARGUMENT, Effect};
use crate::values::Math;

/// Flags of AMD's retired front end, which old applications still pass with `-Wf,`.
const RETIRED: [&str; 3] =
    ["--force_disable_spir", "--single_precision_constant", "--precise_fp32_divide_sqrt"];

impl Options {
    /// Takes clang's own arguments, as HIP programs do. None is refused.
    ///
    /// `-save-temps`, `-time` and `-create-library` keep their meaning, and the rest go to clang.
    pub fn from_clang(arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let setting = |argument: String| {
            let ours = match argument.as_str() {
                "-save-temps" | "--save-temps" => Self::parse(Call::Build, "-save-temps").ok(),
                ours @ ("-time" | "-create-library") => Self::parse(Call::Build, ours).ok(),
                _ => None,
            };
            ours.and_then(|options| options.settings().first().cloned())
                .unwrap_or(Setting { spec: &CLANG_ARGUMENT, value: Value::Text(argument) })
        };
        arguments.into_iter().map(Into::into).map(setting).collect()
    }

    /// The arguments for clang, in order. `-O`, `-cl-std` and the code object version are not among
    /// them.
    pub fn clang_args(&self) -> Vec<String> {
        let mut args = Vec::new();
        for Setting { spec, value } in self.settings() {
            match spec.effect {
                Effect::Relax(Math::FAST_RELAXED) => args.extend(
                    ["-D__FAST_RELAXED_MATH__=1", spec.name, "-cl-unsafe-math-optimizations"]
                        .map(String::from),
                ),
                Effect::Relax(_)
                | Effect::Clang
                | Effect::RoundedDivideSqrt
                | Effect::UniformGroups
                | Effect::Debug
                | Effect::Define
                | Effect::Include
                | Effect::ClangArgument => args.push([spec.name, value.text()].concat()),
                Effect::ClangList if !RETIRED.contains(&value.text()) => {
                    args.extend(split(value.text(), |last| last.starts_with("-D").then_some(' ')));
                }
                _ => {}
            }
        }
        args
    }

    /// The arguments for LLVM, in order. Clang takes each after an `-mllvm`.
    pub fn llvm_args(&self) -> Vec<String> {
        let mut args = Vec::new();
        for Setting { spec, value } in self.settings() {
            match (spec.effect, value) {
                (Effect::LlvmList, Value::Text(list)) => {
                    let pieces = split(list, |last| last.contains('=').then_some(','));
                    args.extend(pieces.into_iter().filter(|piece| piece != "-mllvm"));
                }
                (Effect::UseNative, Value::Text(functions)) => {
                    let functions = if functions.is_empty() { "all" } else { functions };
                    args.push(format!("-amdgpu-use-native={functions}"));
                }
                _ => {}
            }
        }
        args
    }
}

/// Cuts a list at commas. A piece with no dash continues the argument before it, if `joint` gives a
/// character to put between them.
fn split(list: &str, joint: impl Fn(&str) -> Option<char>) -> Vec<String> {
    let mut args: Vec<String> = Vec::new();
    for piece in list.split(',').filter(|piece| !piece.is_empty()) {
        match args.last_mut().and_then(|last| Some((joint(last)?, last))) {
            Some((joint, last)) if !piece.starts_with('-') => {
                last.push(joint);
                last.push_str(piece);
            }
            _ => args.push(piece.into()),
        }
    }
    args
}
