//! The instructions of HSAIL 1.0, in the order of their numbers.

use std::fmt::{self, Display};

macro_rules! opcodes {
    ($($name:ident)*) => {
        /// The operation of an instruction.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Opcode {
            $($name,)*
            /// An instruction of an extension, by its number.
            Vendor(u16),
        }

        impl Opcode {
            pub(crate) const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

opcodes! {
    Nop Abs Add Borrow Carry Ceil CopySign Div Floor Fma Fract Mad Max Min Mul MulHi Neg Rem Rint
    Sqrt Sub Trunc Mad24 Mad24Hi Mul24 Mul24Hi Shl Shr And Not Or PopCount Xor BitExtract BitInsert
    BitMask BitRev BitSelect FirstBit LastBit Combine Expand Lda Mov Shuffle UnpackHi UnpackLo Pack
    Unpack Cmov Class NCos NExp2 NFma NLog2 NRcp NRsqrt NSin NSqrt BitAlign ByteAlign PackCvt
    UnpackCvt Lerp Sad SadHi SegmentP FtoS StoF Cmp Cvt Ld St Atomic AtomicNoRet Signal SignalNoRet
    MemFence RdImage LdImage StImage ImageFence QueryImage QuerySampler Cbr Br Sbr Barrier
    WaveBarrier ArriveFbar InitFbar JoinFbar LeaveFbar ReleaseFbar WaitFbar Ldf ActiveLaneCount
    ActiveLaneId ActiveLaneMask ActiveLanePermute Call SCall ICall Ret Alloca CurrentWorkGroupSize
    CurrentWorkItemFlatId Dim GridGroups GridSize PacketCompletionSig PacketId WorkGroupId
    WorkGroupSize WorkItemAbsId WorkItemFlatAbsId WorkItemFlatId WorkItemId ClearDetectExcept
    GetDetectExcept SetDetectExcept AddQueueWriteIndex CasQueueWriteIndex LdQueueReadIndex
    LdQueueWriteIndex StQueueReadIndex StQueueWriteIndex Clock CuId DebugTrap GroupBasePtr
    KernargBasePtr LaneId MaxCuId MaxWaveId NullPtr WaveId
}

/// The instructions of the extension `amd:gcn`, which are numbered from [`FIRST_VENDOR`].
const GCN: &str = "madu mads max3 min3 med3 fldexp frexp_exp frexp_mant trig_preop bfm ld st atomic
    atomicNoRet sleep priority region_alloc msad qsad mqsad mqsad4 sadw sadd atomic_consume
    atomic_append b4xchg b32xchg max min divrelaxed divrelaxednarrow";
const FIRST_VENDOR: u16 = 1 << 15;

fn gcn_name(number: u16) -> Option<&'static str> {
    GCN.split_whitespace().nth(number.checked_sub(FIRST_VENDOR)?.into())
}

impl From<u16> for Opcode {
    fn from(number: u16) -> Self {
        Self::ALL.get(usize::from(number)).copied().unwrap_or(Self::Vendor(number))
    }
}

impl Display for Opcode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            &Self::Vendor(number) => match gcn_name(number) {
                Some(name) => write!(out, "amd_gcn_{name}"),
                None => write!(out, "{number} of a vendor's extension"),
            },
            _ => out.write_str(&format!("{self:?}").to_lowercase()),
        }
    }
}

#[test]
fn numbers_are_those_of_the_manual() {
    assert_eq!(Opcode::ALL.len(), 137);
    let names = [22, 69, 100, 136].map(|number| Opcode::from(number).to_string());
    assert_eq!(names, ["mad24", "cmp", "call", "waveid"]);
}
