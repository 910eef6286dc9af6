//! What every target asks of an error.

use std::fmt::Display;

/// Gives the value, or checks that the error says something that is safe to show on a terminal.
pub fn accepted<T>(result: Result<T, impl Display>) -> Option<T> {
    let check = |message: String| {
        let steers = message.contains(|c: char| c.is_control() && c != '\n');
        assert!(!message.is_empty() && !steers, "{message:?}");
    };
    result.map_err(|error| check(error.to_string())).ok()
}
