//! No bytes make the decoder or the machine panic.

use std::time::Duration;

use rocclr_elfio::KernelDescriptor;
use rocclr_emulator::{Access, Allocation, Cause, Gpu, WaitError};

use crate::support::{INSTRUCTION_SETS, Packet, finish, submit, zeros};

/// `ROCCLR_TEST_ROUNDS` makes these tests that many times longer.
fn rounds() -> u64 {
    std::env::var("ROCCLR_TEST_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

/// Random bytes, thinned at times so that more of them are valid.
fn instruction(random: &mut fastrand::Rng) -> [u8; 20] {
    let mut words =
        [0; 5].map(|_| random.u32(..) & if random.bool() { random.u32(..) } else { !0 });
    words[0] |=
        [0, 0x8000_0000, 0xbe80_0000, 0x7e00_0000, 0xc000_0000, 0xd000_0000][random.usize(..6)];
    bytemuck::cast(words)
}

#[test]
fn any_bytes_decode_to_something_that_fits_in_them() {
    let mut random = fastrand::Rng::with_seed(rounds());
    for gpu in INSTRUCTION_SETS.map(|name| Gpu::new(name).unwrap()) {
        for _ in 0..50_000 * rounds() {
            let bytes = &instruction(&mut random)[..random.usize(..=40).min(20)];
            let decoded = gpu.disassemble(bytes, 32 << random.u32(..2));
            assert!(
                decoded.size <= bytes.len() && (decoded.size > 0 || bytes.is_empty()),
                "{bytes:x?}"
            );
        }
    }
}

#[test]
fn random_programs_end_fault_or_can_be_stopped() {
    let (mut random, kernargs) = (fastrand::Rng::with_seed(rounds()), zeros(64));
    for gpu in INSTRUCTION_SETS.map(|name| Gpu::new(name).unwrap()) {
        let queue = gpu.create_queue(1).unwrap();
        for _ in 0..400 * rounds() {
            let wave32 = !gpu.processor().starts_with("gfx9") && random.bool();
            let descriptor = KernelDescriptor {
                kernel_code_entry_byte_offset: 64,
                compute_pgm_rsrc1: random.u32(..),
                // There is room for whatever user SGPRs are wanted.
                compute_pgm_rsrc2: random.u32(..) | 15 << 1,
                kernel_code_properties: u16::from(wave32) << 10 | random.u16(..128),
                ..KernelDescriptor::default()
            };
            let mut code = bytemuck::bytes_of(&descriptor).to_vec();
            while code.len() < 400 {
                let bytes = instruction(&mut random);
                let decoded = gpu.disassemble(&bytes, descriptor.wave_size());
                code.extend(&bytes[..if decoded.is_modelled { decoded.size } else { 0 }]);
            }
            let memory = Allocation::new(code.len(), Access::Code, "code").unwrap();
            // SAFETY: the allocation is new and of this size.
            unsafe { memory.as_ptr().copy_from(code.as_ptr(), code.len()) };
            let packet = Packet::new(memory.address(), 100, 70, &kernargs);
            let index = submit(&queue, Packet { lds_size: 1 << 16, private_size: 64, ..packet });
            if let Err(WaitError::Timeout) = queue.wait(index, Some(Duration::from_millis(5))) {
                queue.stop();
            }
            if let Err(fault) = finish(&queue, index) {
                assert_ne!(fault.cause, Cause::Internal, "{code:x?}");
            }
        }
    }
}
