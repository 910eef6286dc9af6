//! `rocclr options`.

use std::io::{self, Write};
use std::process::ExitCode;

use rocclr::elfio::printable;
use rocclr::options::{Call, Error, Options, Topic, Unparsed, help};
use serde_json::{Value, json};

/// Checks an OpenCL option string and says what it means; with none, lists the options
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Read them as link options
    #[arg(long)]
    link: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// One option string, or several arguments taken as a list
    #[arg(value_name = "STR")]
    options: Vec<String>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut out = io::stdout().lock();
    let given = match &args.options[..] {
        [] if !args.json => {
            return Ok(write!(out, "{}", help(Topic::Public)).map(|()| ExitCode::SUCCESS)?);
        }
        [text] => Unparsed::from(text),
        list => Unparsed::from(list),
    };
    let call = if args.link { Call::Link } else { Call::Build };
    let parsed = rocclr::program::Settings::from_env().environment.parse(call, given);
    if args.json {
        writeln!(out, "{:#}", parsed.as_ref().map_or_else(refusal, meaning))?;
        return Ok(if parsed.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }
    let options = parsed?;
    for setting in options.settings() {
        let help = match setting.spec.help() {
            "" => "No effect",
            help => help,
        };
        writeln!(out, "{:<32} {help}", printable(&setting.to_string()))?;
    }
    write!(out, "{}", options.help().map(help).unwrap_or_default())?;
    Ok(ExitCode::SUCCESS)
}

fn meaning(options: &Options) -> Value {
    let inert = options.settings().iter().filter(|setting| !setting.spec.has_effect());
    json!({
        "accepted": true,
        "arguments": options.to_args(),
        "standard": options.standard().to_string(),
        "opt_level": options.opt_level(),
        "code_object_version": options.code_object_version(),
        "debug": options.debug(),
        "math": Vec::from_iter(options.math().iter_names().map(|(name, _)| name.to_lowercase())),
        "defines": Vec::from_iter(options.defines()),
        "include_folders": Vec::from_iter(options.include_folders()),
        "clang": options.clang_args(),
        "llvm": options.llvm_args(),
        "dumps": Vec::from_iter(options.dumps().iter_names().map(|(name, _)| name.to_lowercase())),
        "dump_prefix": options.dump_prefix(),
        "create_library": options.create_library(),
        "enable_link_options": options.enable_link_options(),
        "without_effect": Vec::from_iter(inert.map(ToString::to_string)),
    })
}

fn refusal(error: &Error) -> Value {
    json!({
        "accepted": false,
        "error": error.to_string(),
        "token": error.token(),
        "offset": error.span.start,
        "variable": error.variable,
        "suggestion": error.suggestion(),
    })
}
