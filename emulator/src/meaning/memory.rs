//! Reads what a memory instruction does from its mnemonic, in any generation's spelling.

use super::atomic::Number;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Load,
    Store,
    Atomic {
        stem: &'static str,
        number: Number,
    },
    /// A cache operation.
    Fence,
    /// It only affects speed.
    Hint,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub(crate) kind: Kind,
    /// For each lane and address.
    pub(crate) bytes: u8,
    pub(crate) signed: bool,
    /// Only this half of the register is loaded or stored.
    pub(crate) half: Option<u8>,
    /// There are two addresses, whose offsets count in this many values.
    pub(crate) pair_stride: Option<u32>,
    /// This many channels are converted from or to the descriptor's format.
    pub(crate) channels: Option<u8>,
}

impl Transfer {
    /// `name` lacks the prefix that names the address space.
    pub(crate) fn of(name: &'static str) -> Option<Self> {
        let mut transfer = Self {
            kind: Kind::Fence,
            bytes: 4,
            signed: false,
            half: None,
            pair_stride: None,
            channels: None,
        };
        let mut words = name.trim_start_matches("atomic_").split('_');
        let first = words.next()?;
        transfer.kind = match first {
            "wbinvl1" | "wbl2" | "invl2" | "inv" | "wb" | "wbinv" | "gl0" | "gl1" | "dcache" => {
                return Some(transfer);
            }
            "nop" | "prefetch" | "atc" => return Some(Self { kind: Kind::Hint, ..transfer }),
            "load" | "read" | "read2" | "read2st64" => Kind::Load,
            "store" | "write" | "write2" | "write2st64" => Kind::Store,
            _ => return atomic(name.trim_start_matches("atomic_"), transfer),
        };
        if first.contains('2') {
            transfer.pair_stride = Some(if first.ends_with("st64") { 64 } else { 1 });
        }
        for word in words {
            match word {
                "ubyte" | "byte" | "u8" | "b8" => transfer.bytes = 1,
                "sbyte" | "i8" => (transfer.bytes, transfer.signed) = (1, true),
                "ushort" | "short" | "u16" | "b16" => transfer.bytes = 2,
                "sshort" | "i16" => (transfer.bytes, transfer.signed) = (2, true),
                "dword" | "b32" | "format" => {}
                "d16" => transfer.half = Some(0),
                "hi" => transfer.half = Some(1),
                "2addr" => transfer.pair_stride = Some(1),
                "stride64" => transfer.pair_stride = Some(64),
                "x" | "xy" | "xyz" | "xyzw" => transfer.channels = Some(word.len() as u8),
                _ => {
                    let dwords = word.strip_prefix("dwordx").map(|count| (count, 32));
                    let (count, unit) = dwords.or(word.strip_prefix('b').map(|bits| (bits, 1)))?;
                    transfer.bytes = (count.parse::<u32>().ok()? * unit / 8) as u8;
                }
            }
        }
        Some(transfer)
    }

    /// The registers that a load fills or a store reads, for each address.
    pub(crate) fn registers(&self) -> u16 {
        match (self.channels, self.half) {
            (Some(channels), Some(_)) => channels.div_ceil(2).into(),
            (Some(channels), None) => channels.into(),
            (None, _) => self.bytes.div_ceil(4).into(),
        }
    }

    /// Whether an atomic has a second operand.
    pub(crate) fn has_second_operand(&self) -> bool {
        matches!(self.kind, Kind::Atomic { stem: "cmpswap" | "mskor", .. })
    }
}

fn atomic(name: &'static str, transfer: Transfer) -> Option<Transfer> {
    let (stem, number, bytes) = match name.rsplit_once('_') {
        Some((stem, "x2" | "b64" | "u64")) => (stem, Number::Unsigned, 8),
        Some((stem, "b32" | "u32")) => (stem, Number::Unsigned, 4),
        Some((stem, "i32")) => (stem, Number::Signed, 4),
        Some((stem, "i64")) => (stem, Number::Signed, 8),
        Some((stem, "f32")) => (stem, Number::Float, 4),
        Some((stem, "f64")) => (stem, Number::Float, 8),
        Some((stem, "f16")) => (stem, Number::Halves, 4),
        Some((stem, "bf16")) => (stem, Number::Bfloats, 4),
        _ => (name, Number::Unsigned, 4),
    };
    let stem = stem.trim_start_matches("pk_").trim_end_matches("_rtn").trim_end_matches("_num");
    let (stem, number) = match stem {
        "smin" | "smax" => (&stem[1..], Number::Signed),
        "umin" | "umax" => (&stem[1..], Number::Unsigned),
        "fmin" | "fmax" | "fcmpswap" => (&stem[1..], Number::Float),
        "wrxchg" | "storexchg" => ("swap", number),
        "cmpst" | "cmpstore" => ("cmpswap", number),
        _ => (stem, number),
    };
    super::atomic::meaning(stem, number, bytes)?;
    Some(Transfer { kind: Kind::Atomic { stem, number }, bytes, ..transfer })
}
