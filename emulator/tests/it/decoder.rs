//! Holds the decoder against LLVM's.

use std::collections::BTreeMap;
use std::fmt::Write;

use half::f16;
use rocclr_elfio::CodeObject;
use rocclr_emulator::Gpu;

use crate::support::{self, INSTRUCTION_SETS, Target};

/// An instruction's mnemonic and operands, without the spelling that ours and LLVM's differ in.
fn tokens(text: &str) -> Vec<String> {
    let text = ["_e32", "_e64", "_sdwa", "_dpp", ".l", ".h", "lit("]
        .iter()
        .fold(text.to_owned(), |text, it| text.replace(it, ""));
    let text = text.split(" op_sel").next().unwrap().split(" neg_").next().unwrap();
    let text = text
        .split(" quad_perm")
        .next()
        .unwrap()
        .replace("neg(", "-")
        .replace("sext(", "")
        .replace(')', "");
    let text = if text.starts_with("s_load") {
        text.replace("null", "0x0").replace(" offset:0x0", "")
    } else {
        text
    };
    let is_operand = |word: &&str| {
        let name = word.trim_start_matches(['-', '|']);
        let is_register = name.starts_with(['v', 's', 'a', 'm'])
            && name[1..].starts_with(|c: char| c == '[' || c.is_ascii_digit());
        let named = ["vcc", "exec", "ttmp", "src_", "flat_scratch", "xnack", "v_dual", "offset"];
        let is_number = name.starts_with(|c: char| c.is_ascii_digit());
        !matches!(name, "sc0" | "a16")
            && (is_register || is_number || named.iter().any(|it| name.starts_with(it)))
    };
    let mut words = text.split([' ', ',']).filter(|word| !word.is_empty());
    words.next().into_iter().chain(words.filter(is_operand)).map(String::from).collect()
}

/// The ways to write a constant's value as bits, of which two spellings must share one.
fn values(token: &str) -> Vec<u64> {
    let token = token.replace(['|', '-'], "");
    if let Some(bits) = token.strip_prefix("0x").and_then(|hex| u64::from_str_radix(hex, 16).ok()) {
        let bits = if bits as u32 == 0 { bits >> 32 } else { bits };
        return vec![
            bits,
            bits & 0xffff,
            (bits as i32).unsigned_abs().into(),
            (bits as i16).unsigned_abs().into(),
            bits & 0x7fff_ffff,
            bits & 0x7fff,
        ];
    }
    match (token.parse::<u64>(), token.parse::<f64>()) {
        (Ok(integer), _) => vec![integer],
        (_, Ok(float)) => vec![
            (float as f32).to_bits().into(),
            f16::from_f64(float).to_bits().into(),
            float.to_bits() >> 32,
        ],
        _ => vec![],
    }
}

/// Operands are compared where we show them as LLVM does: not for those that are packed fields.
fn agrees(ours: &str, theirs: &str) -> bool {
    let (ours, theirs) = (tokens(ours), tokens(theirs));
    let fields = [
        "s_wait",
        "s_delay",
        "s_sendmsg",
        "s_getreg",
        "s_setreg",
        "s_version",
        "s_endpgm",
        "image_",
    ];
    let names_only = ours.len() == 1 || fields.iter().any(|prefix| ours[0].starts_with(prefix));
    let same = |(a, b): (&String, &String)| {
        a == b
            || a.starts_with("0x") | b.starts_with(|c: char| !c.is_alphabetic())
                && values(a).iter().any(|it| values(b).contains(it))
    };
    ours[0] == theirs[0]
        && (names_only || ours.len() == theirs.len() && ours.iter().zip(&theirs).all(same))
}

#[derive(Default)]
struct Tally {
    instructions: usize,
    /// An example for each mnemonic.
    disagreements: BTreeMap<String, String>,
    unmodelled: BTreeMap<String, usize>,
}

impl Tally {
    fn add(&mut self, gpu: &Gpu, lanes: u32, bytes: &[u8], theirs: &str) {
        let ours = gpu.disassemble(bytes, lanes);
        let mnemonic = theirs.split(' ').next().unwrap();
        self.instructions += 1;
        if ours.size != bytes.len()
            || !agrees(
                if ours.is_modelled { &ours.text } else { ours.text.split(' ').next().unwrap() },
                theirs,
            )
        {
            let complaint =
                format!("{bytes:02x?}: `{}` of {} bytes is not `{theirs}`", ours.text, ours.size);
            self.disagreements.entry(mnemonic.into()).or_insert(complaint);
        }
        if !ours.is_modelled {
            *self.unmodelled.entry(mnemonic.into()).or_default() += 1;
        }
    }

    fn add_object(&mut self, target: Target, object: &[u8]) {
        let gpu = Gpu::new(target.name).unwrap();
        let mut objdump = support::llvm("llvm-objdump");
        objdump.args(["-d", "-"]).args((target.lanes == 64).then_some("--mattr=+wavefrontsize64"));
        for line in String::from_utf8(support::output(&mut objdump, object)).unwrap().lines() {
            let Some((text, encoding)) = line.split_once("// ") else { continue };
            let words =
                encoding.split(' ').skip(1).map_while(|word| u32::from_str_radix(word, 16).ok());
            let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
            if !text.contains("s_code_end") && bytes != [0; 4] {
                self.add(&gpu, target.lanes, &bytes, text.trim());
            }
        }
    }

    #[track_caller]
    fn assert_agreement(&self, what: &str) {
        let complaints: Vec<_> = self.disagreements.values().map(String::as_str).collect();
        assert!(
            self.instructions > 0 && complaints.is_empty(),
            "{what}:\n{}",
            complaints.join("\n")
        );
    }
}

#[track_caller]
pub(crate) fn assert_agrees_with_objdump(target: Target, object: &[u8]) {
    let mut tally = Tally::default();
    tally.add_object(target, object);
    tally.assert_agreement(target.name);
    assert_eq!(tally.unmodelled, BTreeMap::new(), "{target:?}");
}

/// The fixed bits of each encoding, where its opcode starts, and how many opcodes it has.
fn encodings(processor: &str) -> Vec<(u32, u32, u32)> {
    let mut all = vec![
        (0x8000_0000, 23, 0x7d),
        (0xbe80_0000, 8, 128),
        (0xbf00_0000, 16, 256),
        (0x0000_0100, 25, 62),
        (0x7e00_0100, 9, 128),
        (0x7c00_0100, 17, 256),
    ];
    all.extend_from_slice(match &processor[3..5] {
        "10" => &[
            (0xf400_0000, 18, 256),
            (0xd400_0000, 16, 1024),
            (0xcc00_4000, 16, 128),
            (0xd800_0000, 18, 256),
            (0xdc00_8000, 18, 128),
            (0xe000_0000, 18, 128),
            (0xf000_0100, 18, 128),
        ][..],
        "11" => &[
            (0xf400_0000, 18, 256),
            (0xd400_0000, 16, 1024),
            (0xcc00_4000, 16, 128),
            (0xd800_0000, 18, 256),
            (0xdc02_0000, 18, 128),
            (0xe000_0000, 18, 128),
            (0xf000_0100, 18, 128),
            (0xc800_0100, 17, 512),
        ],
        "12" => &[
            (0xf400_0000, 13, 64),
            (0xd400_0000, 16, 1024),
            (0xcc00_4000, 16, 128),
            (0xd800_0000, 18, 256),
            (0xee00_0000, 14, 128),
            (0xc400_0000, 14, 144),
            (0xd040_0000, 14, 128),
            (0xe440_0000, 14, 128),
            (0xc800_0100, 17, 512),
        ],
        _ => &[
            (0xc002_0000, 18, 256),
            (0xd000_0000, 16, 896),
            (0xd380_4000, 16, 128),
            (0xd800_0000, 17, 256),
            (0xdc00_8000, 18, 128),
            (0xe000_0000, 18, 128),
            (0xf000_0100, 18, 128),
        ],
    });
    all
}

/// Every opcode of every encoding, with a few choices of operands, at the length that we decode.
/// If that length is wrong, or we know no such opcode, LLVM's answer differs or is missing.
#[test]
fn every_opcode_is_named_as_llvm_names_it() {
    const MARKER: &str = "s_nop 0x5555";
    for processor in INSTRUCTION_SETS {
        let (gpu, lanes) =
            (Gpu::new(processor).unwrap(), if processor.starts_with("gfx9") { 64 } else { 32 });
        let mut probes = Vec::new();
        for (fixed, start, count) in encodings(processor) {
            for first in (0..count).map(|opcode| fixed | opcode << start) {
                for second in [0, 0x0104, 0x0002_1104, 0x1c32_1104] {
                    let bytes = bytemuck::bytes_of(&[first, second, 0x40]).to_vec();
                    let ours = gpu.disassemble(&bytes, lanes);
                    let known_size = (!ours.text.starts_with(".long")).then_some(ours.size);
                    let sizes = known_size.map_or(4..=12, |size| size..=size).step_by(4);
                    probes.extend(sizes.map(|size| bytes[..size].to_vec()));
                }
            }
        }
        probes.sort();
        probes.dedup();
        let input = probes.iter().fold(String::new(), |mut input, bytes| {
            writeln!(input, "{bytes:?} [0x55, 0x55, 0x80, 0xbf]").unwrap();
            input
        });
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, input).unwrap();
        let mut mc = support::llvm("llvm-mc");
        // It fails because many probes are no instructions.
        let listing = mc
            .args(["-disassemble", "-triple=amdgcn", "-mcpu", processor])
            .arg(file.path())
            .output()
            .unwrap();
        let listing = String::from_utf8(listing.stdout).unwrap().replace(".text", "");
        assert_eq!(listing.matches(MARKER).count(), probes.len());
        let mut tally = Tally::default();
        for (bytes, theirs) in probes.iter().zip(listing.split(MARKER).map(str::trim)) {
            if !theirs.is_empty() && !theirs.contains("/*") {
                tally.add(&gpu, lanes, bytes, theirs);
            }
        }
        println!("not modelled on {processor}: {:?}", tally.unmodelled.keys());
        assert!(tally.instructions > 2000, "LLVM decoded only {}", tally.instructions);
        tally.assert_agreement(processor);
    }
}

/// Also lists what is not modelled. `rocclr extract` takes code objects out of libraries.
#[test]
#[ignore = "needs a folder of code objects in ROCCLR_TEST_CODE_OBJECTS"]
fn a_folder_of_code_objects_is_decoded_as_llvm_decodes_it() {
    let mut tallies = BTreeMap::<_, Tally>::new();
    for entry in std::fs::read_dir(std::env::var_os("ROCCLR_TEST_CODE_OBJECTS").unwrap()).unwrap() {
        let bytes = std::fs::read(entry.unwrap().path()).unwrap();
        let object = CodeObject::parse(&bytes).unwrap();
        let (name, metadata) = (object.target().processor.name, object.metadata().unwrap());
        let Some(kernel) = metadata.kernels.first() else { continue };
        let lanes = object.descriptor(kernel).unwrap().wave_size();
        if Gpu::new(name).is_ok() {
            tallies.entry(name).or_default().add_object(support::target(name, lanes), &bytes);
        }
    }
    for (name, tally) in &tallies {
        println!(
            "{name}: {} instructions; not modelled: {:?}",
            tally.instructions, tally.unmodelled
        );
    }
    assert!(!tallies.is_empty());
    tallies.iter().for_each(|(name, tally)| tally.assert_agreement(name));
}
