//! A parsed set of options.

use std::collections::BTreeMap;
use std::fmt;

use crate::error::Error;
use crate::help::Topic;
use crate::parse::{Call, Unparsed, parse};
use crate::setting::{Setting, Value};
use crate::table::Effect;
use crate::values::{Dumps, Language, Math, Standard};

/// Build, compile or link options.
///
/// Two sets are equal when they mean the same: spelling, repeats and options at their default make
/// no difference. The order of `-D`, `-I` and the arguments passed on to clang or LLVM does.
#[derive(Clone, Debug, Default)]
pub struct Options {
    settings: Vec<Setting>,
    meaning: Meaning,
}

/// What the settings add up to, apart from the lists whose order matters.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Meaning {
    standard: Standard,
    language: Language,
    opt_level: char,
    math: Math,
    code_object_version: u8,
    dumps: Dumps,
    dump_prefix: Option<String>,
    /// The other options whose value is not the default, by name.
    others: BTreeMap<&'static str, Setting>,
}

impl Default for Meaning {
    fn default() -> Self {
        Self {
            standard: Standard::default(),
            language: Language::default(),
            opt_level: '3',
            math: Math::empty(),
            code_object_version: 5,
            dumps: Dumps::empty(),
            dump_prefix: None,
            others: BTreeMap::new(),
        }
    }
}

const DUMP_PREFIX: &str = "_temp";

/// The meaning of a choice that the parser has already checked.
fn chosen<T: Copy>(names: &[&str], values: &[T], name: &str) -> T {
    values[names.iter().position(|&known| known == name).unwrap_or_default()]
}

impl Options {
    /// Parses a string or an argument list. [`Environment::parse`](crate::Environment::parse) also
    /// adds the `AMD_OCL_*` variables.
    pub fn parse(call: Call, options: impl Into<Unparsed>) -> Result<Self, Error> {
        parse(call, &options.into(), std::iter::empty())
    }

    pub(crate) fn push(&mut self, setting: Setting) {
        let meaning = &mut self.meaning;
        let text = setting.value.text();
        let prefix = || (text != DUMP_PREFIX).then(|| text.to_owned());
        match (setting.spec.effect, &setting.value) {
            (Effect::Relax(math), _) => meaning.math |= math,
            (Effect::SetStandard, _) => {
                meaning.standard = chosen(&Standard::NAMES, &Standard::VALUES, text);
            }
            (Effect::SetLanguage, _) => {
                meaning.language = chosen(&Language::NAMES, &Language::VALUES, text);
            }
            (Effect::OptLevel, _) => meaning.opt_level = text.chars().next().unwrap_or('3'),
            (Effect::OptDisable, _) => meaning.opt_level = '0',
            (Effect::CodeObjectVersion, &Value::Number(n)) => meaning.code_object_version = n as u8,
            (Effect::DumpFlags, &Value::Number(bits)) => {
                meaning.dumps = Dumps::from_bits_truncate(bits as u32);
            }
            (Effect::DumpPrefix, _) => meaning.dump_prefix = prefix(),
            (Effect::Dump(dumps), _) => {
                meaning.dumps |= dumps;
                if !text.is_empty() {
                    meaning.dump_prefix = prefix();
                }
            }
            (
                Effect::Define
                | Effect::Include
                | Effect::ClangList
                | Effect::ClangArgument
                | Effect::LlvmList
                | Effect::UseNative
                | Effect::IgnoreEnvironment
                | Effect::Ignored,
                _,
            ) => {}
            _ if setting.is_default() => drop(meaning.others.remove(setting.spec.name)),
            _ => drop(meaning.others.insert(setting.spec.name, setting.clone())),
        }
        self.settings.push(setting);
    }

    /// Each option in the order given, repeats included.
    pub fn settings(&self) -> &[Setting] {
        &self.settings
    }

    /// An argument list that parses to the same options.
    pub fn to_args(&self) -> Vec<String> {
        self.settings.iter().flat_map(Setting::to_args).collect()
    }

    /// The value of the option with this effect, unless it is the default.
    fn changed(&self, effect: Effect) -> Option<&Value> {
        let setting = self.meaning.others.values().find(|setting| setting.spec.effect == effect)?;
        Some(&setting.value)
    }

    fn texts(&self, effect: Effect) -> impl Iterator<Item = &str> {
        let uses = self.settings.iter().filter(move |setting| setting.spec.effect == effect);
        uses.map(|setting| setting.value.text())
    }

    /// The language version. `-x clc++` raises an OpenCL C version to the C++ one built on it.
    pub fn standard(&self) -> Standard {
        match (self.meaning.language, self.meaning.standard) {
            (Language::OpenClCpp, Standard::Cl3_0) => Standard::Cpp2021,
            (Language::OpenClCpp, standard) => standard.max(Standard::Cpp1_0),
            (_, standard) => standard,
        }
    }

    /// `-x`.
    pub fn language(&self) -> Language {
        self.meaning.language
    }

    /// The character after `-O`.
    pub fn opt_level(&self) -> char {
        self.meaning.opt_level
    }

    /// The math options, with those that they imply.
    pub fn math(&self) -> Math {
        self.meaning.math
    }

    /// `-code-object-version`, if it was given. AMD's default is 5.
    pub fn code_object_version(&self) -> Option<u8> {
        self.texts(Effect::CodeObjectVersion).next().map(|_| self.meaning.code_object_version)
    }

    /// The value of each `-D`: `NAME` or `NAME=BODY`.
    pub fn defines(&self) -> impl Iterator<Item = &str> {
        self.texts(Effect::Define)
    }

    /// The value of each `-I`.
    pub fn include_folders(&self) -> impl Iterator<Item = &str> {
        self.texts(Effect::Include)
    }

    /// `-cl-fp32-correctly-rounded-divide-sqrt`.
    pub fn correctly_rounded_divide_sqrt(&self) -> bool {
        self.changed(Effect::RoundedDivideSqrt).is_some()
    }

    /// `-cl-uniform-work-group-size`. OpenCL C 1.x has uniform work-groups without it.
    pub fn uniform_work_groups(&self) -> bool {
        self.changed(Effect::UniformGroups).is_some()
    }

    /// `-g`.
    pub fn debug(&self) -> bool {
        self.changed(Effect::Debug).is_some()
    }

    /// `-cl-internal-kernel`.
    pub fn internal_kernels(&self) -> bool {
        self.changed(Effect::Internal).is_some()
    }

    /// `-create-library`.
    pub fn create_library(&self) -> bool {
        self.changed(Effect::CreateLibrary).is_some()
    }

    /// `-enable-link-options`.
    pub fn enable_link_options(&self) -> bool {
        self.changed(Effect::EnableLinkOptions).is_some()
    }

    /// `-fbin-source`.
    pub fn store_source(&self) -> bool {
        self.changed(Effect::StoreSource).is_some()
    }

    /// True unless `-fno-bin-llvmir`.
    pub fn store_bitcode(&self) -> bool {
        self.changed(Effect::StoreBitcode).is_none()
    }

    /// True unless `-mno-image-support`.
    pub fn image_support(&self) -> bool {
        self.changed(Effect::Images).is_none()
    }

    /// The dump files asked for.
    pub fn dumps(&self) -> Dumps {
        if self.changed(Effect::EnableDump).is_some() { Dumps::empty() } else { self.meaning.dumps }
    }

    /// How the names of dump files start.
    pub fn dump_prefix(&self) -> &str {
        self.meaning.dump_prefix.as_deref().unwrap_or(DUMP_PREFIX)
    }

    /// `-buildlog`: `stdout`, `stderr` or the start of a file name.
    pub fn build_log(&self) -> Option<&str> {
        self.changed(Effect::BuildLog).map(Value::text)
    }

    /// `-time`.
    pub fn time(&self) -> bool {
        self.changed(Effect::Time).is_some()
    }

    /// `-h`.
    pub fn help(&self) -> Option<Topic> {
        Some(chosen(&Topic::NAMES, &Topic::VALUES, self.changed(Effect::Help)?.text()))
    }

    /// Equality as a link sees it: `-D` and `-I` have done their work and are left out.
    pub fn equal_for_linking(&self, other: &Self) -> bool {
        self.meaning == other.meaning
            && self.llvm_args() == other.llvm_args()
            && [Effect::ClangList, Effect::ClangArgument]
                .into_iter()
                .all(|effect| self.texts(effect).eq(other.texts(effect)))
    }
}

impl PartialEq for Options {
    fn eq(&self, other: &Self) -> bool {
        self.equal_for_linking(other)
            && self.defines().eq(other.defines())
            && self.include_folders().eq(other.include_folders())
    }
}

impl Eq for Options {}

impl FromIterator<Setting> for Options {
    fn from_iter<I: IntoIterator<Item = Setting>>(settings: I) -> Self {
        let mut options = Self::default();
        settings.into_iter().for_each(|setting| options.push(setting));
        options
    }
}

/// Writes them as an option string.
impl fmt::Display for Options {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.settings.iter().map(Setting::to_string).collect::<Vec<_>>().join(" ").fmt(f)
    }
}
