//! Writes the seeds that no tool makes: `bif BRIG AMDIL FOLDER` puts a BIF 3 and a BIF 2 there.

#[path = "../../backend-hsail/tests/it/bif.rs"]
mod bif;

use std::error::Error;
use std::{env, fs};

// The libraries are instrumented, and call into it.
use libfuzzer_sys as _;
use rocclr_backend_hsail::Legacy;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, brig, amdil, folder] = &Vec::from_iter(env::args())[..] else {
        return Err("usage: bif BRIG AMDIL FOLDER".into());
    };
    fs::write(format!("{folder}/bif3"), bif::bif_3(&fs::read(brig)?))?;
    let parts = Legacy::read(amdil, &fs::read(amdil)?).ok_or("not AMDIL")??.parts;
    let bif = parts.into_iter().find(|part| part.extension == "bif").ok_or("no BIF was written")?;
    Ok(fs::write(format!("{folder}/bif2"), bif.bytes)?)
}
