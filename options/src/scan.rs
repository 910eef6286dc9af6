//! Cuts an option string, or an argument list, into words and values.

use std::borrow::Cow;
use std::ops::Range;
use std::slice;

use crate::error::Problem;

pub(crate) fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t'..='\r')
}

/// What decides where a value ends.
pub(crate) enum Rules<'a> {
    /// AMD's: only a double quote that opens a value groups words.
    Plain,
    /// Any quote groups words, and a backslash escapes a space or a double quote.
    Grouping,
    /// The text is an argument list joined together, and these are its arguments.
    List(slice::Iter<'a, Range<usize>>),
}

pub(crate) struct Scanner<'a> {
    text: &'a str,
    rules: Rules<'a>,
    /// The word in hand. Reading a value may lengthen it.
    word: Range<usize>,
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(text: &'a str, from: usize, rules: Rules<'a>) -> Self {
        Self { text, rules, word: from..from }
    }

    pub(crate) fn span(&self) -> Range<usize> {
        self.word.clone()
    }

    fn is_list(&self) -> bool {
        matches!(self.rules, Rules::List(_))
    }

    /// Whether the word in hand is the very end of a string.
    pub(crate) fn ends_string(&self) -> bool {
        !self.is_list() && self.word.end == self.text.len()
    }

    pub(crate) fn next_word(&mut self) -> Option<&'a str> {
        self.word = if let Rules::List(arguments) = &mut self.rules {
            arguments.find(|argument| !argument.is_empty())?.clone()
        } else {
            let find = |from: usize, wants_space: bool| {
                let rest = &self.text.as_bytes()[from..];
                Some(from + rest.iter().position(|&byte| is_space(byte.into()) == wants_space)?)
            };
            let start = find(self.word.end, false)?;
            start..find(start, true).unwrap_or(self.text.len())
        };
        Some(&self.text[self.span()])
    }

    /// Reads the value that starts `skip` bytes into the word in hand.
    pub(crate) fn value(&mut self, skip: usize, is_path: bool) -> Result<Cow<'a, str>, Problem> {
        let start = self.word.start + skip;
        let (plain, rest) = (&self.text[start..self.word.end], &self.text[start..]);
        let (value, length) = match self.rules {
            Rules::List(_) => return Ok(plain.into()),
            Rules::Plain if plain.starts_with('"') => quoted(rest, false)?,
            Rules::Plain => return Ok(plain.into()),
            Rules::Grouping if plain.starts_with('"') => quoted(rest, !is_path)?,
            Rules::Grouping => grouped(rest, is_path),
        };
        self.word.end = start + length;
        Ok(value)
    }
}

/// Reads a value that opens with a double quote. Gives it and the length of its spelling.
fn quoted(text: &str, escapes: bool) -> Result<(Cow<'_, str>, usize), Problem> {
    let close = closing_quote(text, escapes).ok_or(Problem::UnclosedQuote)?;
    if text[close + 1..].starts_with(|c| !is_space(c)) {
        return Err(Problem::TextAfterQuote);
    }
    let value = match &text[1..close] {
        "" => text[..2].into(),
        inside if escapes => inside.replace("\\\"", "\"").into(),
        inside => inside.into(),
    };
    Ok((value, close + 1))
}

/// Finds the partner of the quote that `text` starts with.
fn closing_quote(text: &str, escapes: bool) -> Option<usize> {
    let bytes = text.as_bytes();
    (1..bytes.len()).find(|&at| bytes[at] == bytes[0] && !(escapes && bytes[at - 1] == b'\\'))
}

/// Reads a value up to the first space that is neither quoted nor escaped.
///
/// Quotes inside a macro's body make a C literal, so they stay. Quotes that only keep a path, or a
/// whole value, in one piece are dropped.
fn grouped(text: &str, is_path: bool) -> (Cow<'_, str>, usize) {
    let mut value = String::new();
    let mut rest = text;
    let mut unpaired = String::new();
    while let Some(first) = rest.chars().next().filter(|&c| !is_space(c)) {
        let mut length = first.len_utf8();
        let mut kept = 0..length;
        if rest.starts_with("\\\"") {
            (length, kept) = (2, 0..2);
        } else if rest.starts_with("\\ ") && rest[2..].starts_with(|c| c != '-' && !is_space(c)) {
            (length, kept) = (2, 1..2);
        } else if matches!(first, '"' | '\'') && !unpaired.contains(first) {
            if let Some(close) = closing_quote(rest, !is_path) {
                length = close + 1;
                let only_groups = (is_path || value.is_empty()) && rest[..close].contains(is_space);
                kept = if only_groups { 1..close } else { 0..length };
            } else {
                unpaired.push(first);
            }
        }
        value.push_str(&rest[kept]);
        rest = &rest[length..];
    }
    (value.into(), text.len() - rest.len())
}
