//! The process in which comgr runs: `worker COMGR SCRATCH`.
//!
//! It relays calls from the socket on its standard input to comgr and decides nothing. It uses
//! only the standard library, since `build.rs` compiles it with one call of `rustc`.

mod comgr;
mod lifetime;
mod sys;
mod wire;

use std::env;
use std::ffi::OsStr;
use std::io::{self, BufReader};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::Path;

use comgr::{Action, Comgr};
use wire::Message;

fn main() -> io::Result<()> {
    let arguments: Vec<_> = env::args_os().collect();
    let [_, library, scratch] = &arguments[..] else {
        return Err(io::Error::other("usage: worker COMGR SCRATCH"));
    };
    if library != lifetime::CLEAN_UP {
        lifetime::tie_to_parent(scratch)?;
        // Whatever ends the conversation, nobody is left to tell.
        let _ = serve(library);
    }
    lifetime::clean_up_and_die(Path::new(scratch))
}

fn serve(library: &OsStr) -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut calls = BufReader::with_capacity(1 << 16, &socket);
    let comgr = Comgr::load(library);
    loop {
        let call = wire::receive(&mut calls)?;
        let reply = match comgr.as_ref().map(|comgr| answer(comgr, &call)) {
            Ok(Ok(mut parts)) => {
                parts.insert(0, wire::DONE.to_vec());
                parts
            }
            Ok(Err(reason)) => vec![wire::FAILED.to_vec(), reason.into_bytes()],
            Err(reason) => vec![wire::UNAVAILABLE.to_vec(), reason.clone().into_bytes()],
        };
        wire::send(&socket, &reply)?;
    }
}

fn answer(comgr: &Comgr, call: &[Vec<u8>]) -> Result<Message, String> {
    match call {
        [verb] if verb == wire::DESCRIBE => comgr.describe(),
        [verb, isa, pieces @ ..] if verb == wire::DISASSEMBLE => comgr.disassemble(isa, pieces),
        [verb, folder, kind, language, isa, output, count, rest @ ..] if verb == wire::ACT => {
            let (options, inputs) = rest.split_at(number(count)?);
            let action = Action {
                kind: number(kind)?,
                language: number(language)?,
                output: number(output)?,
                isa,
                options,
                inputs: inputs.as_chunks().0,
            };
            let folder = Path::new(OsStr::from_bytes(folder));
            env::set_current_dir(folder)
                .map_err(|error| format!("cannot enter {}: {error}", folder.display()))?;
            let outputs = comgr.act(&action);
            // An idle worker must not keep the user's file system from being unmounted.
            let _ = env::set_current_dir("/");
            outputs
        }
        _ => Err("unknown call".into()),
    }
}

fn number<T: std::str::FromStr>(part: &[u8]) -> Result<T, String> {
    wire::decode(part).ok_or_else(|| "malformed number".into())
}
