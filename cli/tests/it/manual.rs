//! Runs the `console` blocks of the README and the manual.
//!
//! A page's commands share a folder. The lines shown after a command must appear in its output, in
//! order, with `...` standing for any text; it must succeed unless they begin with `error`.

use std::path::Path;
use std::process::Command;

use crate::support::Folder;

fn matches(pattern: &str, line: &str) -> bool {
    let Some((first, rest)) = pattern.split_once("...") else { return pattern == line };
    line.strip_prefix(first).is_some_and(|line| {
        (0..=line.len()).filter_map(|at| line.get(at..)).any(|end| matches(rest, end))
    })
}

fn check(folder: &Folder, command: &str, shown: &[&str]) {
    let programs = Path::new(env!("CARGO_BIN_EXE_rocclr")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &format!("exec 2>&1; {command}")])
        .current_dir(folder.path(""))
        .env("PATH", path);
    let output = shell.output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    let should_fail = shown.first().is_some_and(|line| line.starts_with("error"));
    assert_eq!(output.status.success(), !should_fail, "$ {command}\n{text}");
    let mut lines = text.lines();
    for pattern in shown {
        assert!(lines.any(|line| matches(pattern, line)), "$ {command}\n{text}lacks: {pattern}");
    }
}

#[test]
fn console_examples_do_what_they_show() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let pages = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut commands = 0;
    for page in
        pages.filter(|page| page.extension().unwrap() == "md").chain([root.join("README.md")])
    {
        let folder = Folder::with(&[]);
        std::os::unix::fs::symlink(root.join("examples"), folder.path("examples")).unwrap();
        let text = std::fs::read_to_string(page).unwrap();
        for block in text.split("```").filter_map(|block| block.strip_prefix("console")) {
            for example in block.split("\n$ ").skip(1) {
                let lines: Vec<_> = example.lines().collect();
                check(&folder, lines[0], &lines[1..]);
                commands += 1;
            }
        }
    }
    assert!(commands >= 10, "{commands}");
}

#[test]
fn completions_and_man_pages_cover_the_subcommands() {
    let folder = Folder::with(&[]);
    assert!(folder.succeeds("completions bash").contains("--dry-run"));
    folder.succeeds("man pages");
    assert!(String::from_utf8(folder.read("pages/rocclr-run.1")).unwrap().contains("iota:N"));
}

#[test]
fn man_pages_are_replaced_together_or_not_at_all() {
    let folder = Folder::with(&[("man/rocclr-build.1", b"old"), ("man/rocclr.1/in the way", b"")]);
    folder.fails("man man", &["cannot write man/rocclr.1"]);
    assert_eq!(folder.read("man/rocclr-build.1"), b"old");
}
