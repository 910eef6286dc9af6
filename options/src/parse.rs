//! Reads words as settings.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use crate::error::{Error, Problem};
use crate::options::Options;
use crate::scan::{Rules, Scanner, is_space};
use crate::setting::{Setting, Value};
use crate::table::{Effect, Link, Spec, Syntax, specs};

/// The call that options are given to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    /// `clBuildProgram` or `clCompileProgram`, which take the same options.
    Build,
    /// `clLinkProgram`.
    Link,
}

/// Options as a caller gives them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unparsed {
    /// One string, which is cut at white space.
    Text(String),
    /// An argument list, in which no character is special.
    List(Vec<String>),
}

impl From<String> for Unparsed {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&String> for Unparsed {
    fn from(text: &String) -> Self {
        Self::Text(text.clone())
    }
}

impl From<&str> for Unparsed {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl<S: AsRef<str>> From<&[S]> for Unparsed {
    fn from(list: &[S]) -> Self {
        Self::List(list.iter().map(|argument| argument.as_ref().into()).collect())
    }
}

impl<S: AsRef<str>, const N: usize> From<[S; N]> for Unparsed {
    fn from(list: [S; N]) -> Self {
        list[..].into()
    }
}

impl<S: AsRef<str>> From<Vec<S>> for Unparsed {
    fn from(list: Vec<S>) -> Self {
        list[..].into()
    }
}

/// A setting and where it was written.
type Found = (Setting, Range<usize>);
type Refusal = (Problem, Range<usize>);

/// Parses the caller's options, then each named environment variable's.
pub(crate) fn parse<'a>(
    call: Call,
    given: &Unparsed,
    variables: impl Iterator<Item = (&'static str, &'a str)>,
) -> Result<Options, Error> {
    let joined;
    let mut parts = vec![match given {
        Unparsed::Text(text) => (None, text.as_str(), read_string(text)),
        Unparsed::List(list) => {
            joined = list.join(" ");
            (None, joined.as_str(), read_list(list, &joined))
        }
    }];
    let ignores = |found: &Found| found.0.spec.effect == Effect::IgnoreEnvironment;
    if !parts[0].2.as_ref().is_ok_and(|found| found.iter().any(ignores)) {
        parts.extend(variables.map(|(name, text)| (Some(name), text, read_string(text))));
    }

    let mut options = Options::default();
    let mut kind = None;
    let mut lone_enable = None;
    for (variable, text, found) in parts {
        let error = |(problem, span)| Error { problem, text: text.into(), span, variable };
        for (setting, span) in found.map_err(error)? {
            if call == Call::Link {
                match setting.spec.link {
                    Link::Any => {}
                    Link::Never => return Err(error((Problem::NotForLinking, span))),
                    link if *kind.get_or_insert(link) == link => {}
                    _ => return Err(error((Problem::MixedLink, span))),
                }
                if setting.spec.effect == Effect::EnableLinkOptions && lone_enable.is_none() {
                    lone_enable = Some(error((Problem::NeedsCreateLibrary, span)));
                }
            }
            options.push(setting);
        }
    }
    lone_enable.filter(|_| !options.create_library()).map_or(Ok(options), Err)
}

/// AMD's rules go first, so that a string they accept keeps its meaning.
fn read_string(text: &str) -> Result<Vec<Found>, Refusal> {
    const IGNORE: &str = "-ignore-env";
    let start = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
    // AMD's parser never looks at what comes before this word, even if that is junk.
    let ignored = text.match_indices(IGNORE).map(|(at, _)| at).find(|&at| {
        text[..at].ends_with(is_space) && text[at + IGNORE.len()..].starts_with(is_space)
    });
    read(Scanner::new(text, ignored.unwrap_or(start), Rules::Plain))
        .or_else(|_| read(Scanner::new(text, start, Rules::Grouping)))
}

fn read_list(list: &[String], joined: &str) -> Result<Vec<Found>, Refusal> {
    let mut start = 0;
    let spans: Vec<_> = (list.iter())
        .map(|argument| {
            let span = start..start + argument.len();
            start = span.end + 1;
            span
        })
        .collect();
    read(Scanner::new(joined, 0, Rules::List(spans.iter())))
}

fn read(mut scanner: Scanner) -> Result<Vec<Found>, Refusal> {
    let mut found = Vec::new();
    while let Some(word) = scanner.next_word() {
        let start = scanner.span().start;
        let setting = read_setting(word, &mut scanner);
        let span = start..scanner.span().end;
        match setting {
            Err(problem) => return Err((problem, span)),
            // On short values, a scan that never stops early is faster than `contains`.
            Ok(setting)
                if setting.value.text().bytes().fold(false, |any, byte| any | (byte == 0)) =>
            {
                return Err((Problem::ZeroByte, span));
            }
            Ok(setting) => {
                if setting.spec.effect == Effect::IgnoreEnvironment {
                    found.clear();
                }
                found.push((setting, span));
            }
        }
    }
    Ok(found)
}

/// Finds the option that a word starts with. Gives the length of its name and whether it has `no-`.
fn look_up(word: &str) -> Option<(&'static Spec, usize, bool)> {
    static NAMES: LazyLock<HashMap<&str, &Spec>> = LazyLock::new(|| {
        let long = specs().iter().filter_map(|spec| Some((spec.long?, spec)));
        specs().iter().map(|spec| (spec.name, spec)).chain(long).collect()
    });
    // A long string is nearly all macros.
    static DEFINE: LazyLock<&Spec> = LazyLock::new(|| NAMES["-D"]);
    if word.starts_with("-D") {
        return Some((*DEFINE, 2, false));
    }
    let name = &word[..word.find('=').unwrap_or(word.len())];
    let joined = |length| {
        let spec = *NAMES.get(name.get(..length)?)?;
        matches!(spec.syntax, Syntax::JoinedOrSeparate | Syntax::OptionalJoined | Syntax::Comma)
            .then_some((spec, length, false))
    };
    let switch = || {
        let short = name.strip_prefix('-').filter(|rest| rest.starts_with('-')).unwrap_or(name);
        let (letter, rest) = short.split_at_checked(2)?;
        let positive = rest.strip_prefix("no-");
        let spec = *NAMES.get(format!("{letter}{}", positive.unwrap_or(rest)).as_str())?;
        spec.negatable().then_some((spec, name.len(), positive.is_some()))
    };
    let exact = || NAMES.get(name).map(|spec| (*spec, name.len(), false));
    joined(2).or_else(exact).or_else(|| joined(4)).or_else(switch)
}

fn read_setting(word: &str, scanner: &mut Scanner) -> Result<Setting, Problem> {
    if !word.starts_with('-') {
        return Err(Problem::StrayWord);
    }
    let (spec, name_length, negated) = look_up(word).ok_or(Problem::Unknown)?;
    let wrong = || Problem::BadValue(spec.usage());
    let is_path = !matches!(spec.effect, Effect::Define | Effect::ClangList | Effect::LlvmList);
    let after_name = &word[name_length..];

    use Syntax::*;
    let text = match (spec.syntax, after_name) {
        (Flag { .. } | Switch { .. }, "") => {
            return Ok(Setting { spec, value: Value::Bool(!negated) });
        }
        (Flag { .. } | Switch { .. }, _) => return Err(wrong()),
        (OptionalText | OptionalJoined, "") => "".into(),
        (OptionalNumber { default, .. }, "") => default.to_string().into(),
        (OptionalChoice(choices), "") => choices[0].into(),
        (Separate | SeparateChoice(_) | JoinedOrSeparate, "") => {
            scanner.next_word().filter(|&value| value != "-g").ok_or_else(wrong)?;
            scanner.value(0, is_path)?
        }
        (Separate | SeparateChoice(_), _) | (_, "") => return Err(wrong()),
        (JoinedOrSeparate | OptionalJoined, _) if after_name.starts_with('=') => {
            return Err(wrong());
        }
        (JoinedOrSeparate | OptionalJoined | Comma, _) => scanner.value(name_length, is_path)?,
        (_, "=") if scanner.ends_string() => return Err(wrong()),
        _ => scanner.value(name_length + 1, is_path)?,
    };

    let value = match spec.syntax {
        _ if negated => Some(Value::Bool(false)),
        Bit { .. } if text.is_empty() => Some(Value::Bool(true)),
        Bit { .. } => integer(&text).filter(|n| matches!(n, 0 | 1)).map(|n| Value::Bool(n == 1)),
        Number { min, max, .. } | OptionalNumber { min, max, .. } => {
            integer(&text).filter(|n| (min..=max).contains(n)).map(Value::Number)
        }
        Sizes => (text.split(',').map(|size| integer(size)?.try_into().ok()))
            .collect::<Option<Vec<u32>>>()
            .filter(|sizes| sizes.len() <= 3)
            .map(Value::Sizes),
        Choice(choices) | OptionalChoice(choices) | SeparateChoice(choices) => (choices.iter())
            .find(|choice| choice.eq_ignore_ascii_case(&text))
            .map(|&choice| Value::Text(choice.into())),
        _ => Some(Value::Text(text.into())),
    };
    Ok(Setting { spec, value: value.ok_or_else(wrong)? })
}

/// Reads an integer in C's notation.
fn integer(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (digits, radix) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&unsigned[2..], 16),
        [b'0', ..] => (unsigned, 8),
        _ => (unsigned, 10),
    };
    let magnitude = i64::from(u32::from_str_radix(digits, radix).ok()?);
    (!digits.starts_with('+')).then_some(if text.starts_with('-') { -magnitude } else { magnitude })
}
