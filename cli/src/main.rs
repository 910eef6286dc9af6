//! The `rocclr` command.

fn main() {}
