//! One option with its value, and how it is written back.

use std::fmt;

use crate::table::{Spec, Syntax};

/// One use of an option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// Which option.
    pub spec: &'static Spec,
    /// What it was given.
    pub value: Value,
}

/// The value of an option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// On or off.
    Bool(bool),
    /// An integer.
    Number(i64),
    /// One to three sizes.
    Sizes(Vec<u32>),
    /// Text, without the quotes that only grouped it. Empty where an optional value is absent.
    Text(String),
}

impl Value {
    pub(crate) fn text(&self) -> &str {
        match self {
            Self::Text(text) => text,
            _ => "",
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bool(on) => u8::from(*on).fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Sizes(sizes) => {
                sizes.iter().map(u32::to_string).collect::<Vec<_>>().join(",").fmt(f)
            }
            Self::Text(text) => text.fmt(f),
        }
    }
}

impl Setting {
    pub(crate) fn is_default(&self) -> bool {
        match self.spec.syntax {
            Syntax::Flag { default } | Syntax::Switch { default } | Syntax::Bit { default } => {
                self.value == Value::Bool(default)
            }
            Syntax::Number { default, .. } => self.value == Value::Number(default),
            Syntax::Text { default } => self.value.text() == default,
            _ => matches!(&self.value, Value::Text(text) if text.is_empty()),
        }
    }

    /// The arguments that spell it in a list: two if the value stands apart, else one.
    pub fn to_args(&self) -> Vec<String> {
        match self.spell() {
            (name, " ", value) => vec![name, value],
            (name, joint, value) => vec![name + joint + &value],
        }
    }

    /// The name, what comes between, and the value.
    fn spell(&self) -> (String, &'static str, String) {
        let (name, value) = (self.spec.name, self.value.to_string());
        if self.spec.negatable() && self.value == Value::Bool(false) {
            let joint = if matches!(self.spec.syntax, Syntax::Text { .. }) { "=" } else { "" };
            return (format!("{}no-{}", &name[..2], &name[2..]), joint, String::new());
        }
        let joint = match self.spec.syntax {
            Syntax::Flag { .. } | Syntax::Switch { .. } => return (name.into(), "", String::new()),
            Syntax::Separate | Syntax::SeparateChoice(_) => " ",
            Syntax::JoinedOrSeparate if value.starts_with('=') => " ",
            Syntax::JoinedOrSeparate | Syntax::OptionalJoined | Syntax::Comma => "",
            Syntax::OptionalText if value.is_empty() => "",
            _ => "=",
        };
        (name.into(), joint, value)
    }
}

/// Writes it as it would be in an option string.
impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (name, joint, value) = self.spell();
        if value.contains(crate::scan::is_space) {
            write!(f, "{name}{joint}\"{}\"", value.replace('"', "\\\""))
        } else {
            write!(f, "{name}{joint}{value}")
        }
    }
}
