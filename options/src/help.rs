//! The help text, made from the table.

use crate::table::{Spec, Syntax, specs};

/// Which options [`help`] lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// Those of today's compiler.
    Public,
    /// Those of AMD's retired compilers, which are accepted and do nothing.
    Support,
    /// Both.
    All,
}

impl Topic {
    pub(crate) const NAMES: [&str; 3] = ["public", "support", "all"];
    pub(crate) const VALUES: [Self; 3] = [Self::Public, Self::Support, Self::All];
}

/// Lists options with their values and meanings.
pub fn help(topic: Topic) -> String {
    let mut text = String::new();
    if topic != Topic::Support {
        text += "Options (* also when linking):\n";
        for spec in specs().iter().filter(|spec| !spec.help.is_empty()) {
            let mark = if spec.links_executable() || spec.links_library() { '*' } else { ' ' };
            text += &format!("{mark} {}\n      {}\n", spec.usage(), spec.help);
        }
    }
    if topic != Topic::Public {
        text += "Accepted without effect:\n";
        for spec in specs().iter().filter(|spec| spec.help.is_empty()) {
            text += &format!("  {}\n", spec.usage());
        }
    }
    text
}

impl Spec {
    /// How the option is written, such as `-licm=0|1`.
    pub fn usage(&self) -> String {
        let value = match self.syntax {
            Syntax::Flag { .. } | Syntax::Switch { .. } => String::new(),
            Syntax::Bit { .. } => "=0|1".into(),
            Syntax::Number { min, max, .. } => format!("={min}..{max}"),
            Syntax::OptionalNumber { min, max, .. } => format!("[={min}..{max}]"),
            Syntax::Sizes => "=X[,Y[,Z]]".into(),
            Syntax::Text { .. } => "=TEXT".into(),
            Syntax::OptionalText => "[=TEXT]".into(),
            Syntax::Choice(choices) => format!("={}", choices.join("|")),
            Syntax::OptionalChoice(choices) => format!("[={}]", choices.join("|")),
            Syntax::SeparateChoice(choices) => format!(" {}", choices.join("|")),
            Syntax::Separate | Syntax::JoinedOrSeparate => " TEXT".into(),
            Syntax::OptionalJoined => "[LEVEL]".into(),
            Syntax::Comma => "ARG[,ARG...]".into(),
        };
        let (letter, rest) = self.name.split_at(self.name.len().min(2));
        let no = if matches!(self.syntax, Syntax::Switch { .. }) { "[no-]" } else { "" };
        let long = self.long.map(|long| format!(", {long}")).unwrap_or_default();
        format!("{letter}{no}{rest}{long}{value}")
    }
}
