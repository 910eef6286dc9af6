//! Bad kernels and packets end in a fault that says what and where.

use std::time::Duration;

use rocclr_emulator::{Access, Allocation, Cause, Gpu, Operation, WaitError};

use crate::support::{GFX900, GFX1100, Packet, Program, download, finish, submit, upload, zeros};
use crate::waves::PRELUDE;

const KERNELS: &str = "
    kernel void store(global uint *out) { out[GROUP * 64 + LOCAL] = 1; }
    kernel void in_local(global uint *out, ulong at) { volatile local uint all[4]; *out = all[at]; }
    kernel void in_private(global uint *out, ulong at) { volatile uint all[4]; all[at] = 1; }
    kernel void misaligned(global char *out) { __atomic_fetch_add((global uint *)(out + 2), 1, 0); }
    kernel void trap(global uint *out) { if (LOCAL == 5) __builtin_trap(); }
    kernel void cube(global float *out) { *out = __builtin_amdgcn_cubeid(*out, 1, 2); }
    kernel void leap(void) { __asm volatile(\"s_setpc_b64 %0\" :: \"s\"(__builtin_amdgcn_dispatch_ptr())); }
    kernel void forever(volatile global uint *out) { for (;;) *out = 1; }";

fn programs() -> impl Iterator<Item = Program> {
    [GFX900, GFX1100]
        .into_iter()
        .map(|target| Program::compile(target, &format!("{PRELUDE}{KERNELS}"), "-O2"))
}

#[test]
fn an_overrun_names_kernel_work_item_instruction_and_buffer() {
    for program in programs() {
        let out = upload(&[0_u32; 100], "buffer `out`");
        let fault = program.try_run("store", 128, 64, &[out.address()]).unwrap_err();
        let item = fault.work_item.unwrap();
        assert_eq!((item.global, item.group, item.local), ([100, 0, 0], [1, 0, 0], [36, 0, 0]));
        let message = fault.to_string();
        for part in [
            "kernel `store`: out-of-bounds write of 4 bytes",
            "0 bytes past the end of buffer `out` (400 bytes",
            "`global_store_",
            "at store+0x",
        ] {
            assert!(message.contains(part), "{message}");
        }
        program.run("store", 100, 64, &[out.address()]);
        assert_eq!(download::<u32>(&out), [1; 100]);
    }
}

#[test]
fn each_kind_of_mistake_has_its_own_message() {
    for program in programs() {
        let (out, freed) = (zeros(64), zeros(64));
        let constant = Allocation::new(256, Access::Read, "a constant").unwrap();
        let freed_address = freed.address();
        freed.set_access(Access::None);
        for (kernel, arguments, expected) in [
            ("store", [0, 0], "null pointer"),
            ("store", [out.address() - 8, 0], "8 bytes before zeros"),
            ("store", [constant.address(), 0], "forbidden write"),
            ("store", [freed_address, 0], "forbidden write"),
            ("in_local", [out.address(), 4], "offset 16 of local memory"),
            ("in_private", [out.address(), 400], "of private memory"),
            ("misaligned", [out.address(), 0], "misaligned atomic"),
            ("trap", [0, 0], "s_trap 2"),
            ("cube", [out.address(), 0], "does not model v_cubeid_f32"),
            ("leap", [0, 0], "forbidden instruction fetch"),
        ] {
            let message = program.try_run(kernel, 64, 64, &arguments).unwrap_err().to_string();
            assert!(message.contains(expected), "{kernel}: {message}");
        }
    }
}

#[test]
fn registered_memory_is_reachable_until_it_is_dropped() {
    let program = programs().next().unwrap();
    let mut host = vec![0_u32; 64];
    // SAFETY: the vector outlives the registration and the kernels.
    let registered =
        unsafe { Allocation::register(host.as_mut_ptr().cast(), 256, Access::ReadWrite, "host") };
    let address = registered.address();
    program.run("store", 64, 64, &[address]);
    drop(registered);
    let fault = program.try_run("store", 64, 64, &[address]).unwrap_err();
    assert!(matches!(fault.cause, Cause::Memory { operation: Operation::Write, .. }));
    assert_eq!(host, [1; 64]);
}

#[test]
fn a_runaway_kernel_can_be_stopped_and_what_follows_is_skipped() {
    for program in programs() {
        let (queue, spun, out) = (&program.queue, zeros(1), zeros(64));
        let kernargs = [&spun, &out].map(|buffer| upload(&[buffer.address()], "arguments"));
        let runaway = submit(queue, program.packet("forever", 1 << 20, 64, &kernargs[0]));
        let skipped = submit(queue, program.packet("store", 64, 64, &kernargs[1]));
        assert!(matches!(
            queue.wait(runaway, Some(Duration::from_millis(20))),
            Err(WaitError::Timeout)
        ));
        queue.stop();
        let fault = finish(queue, skipped).unwrap_err();
        assert_eq!((&fault.cause, fault.packet), (&Cause::Stopped, runaway));
        assert_eq!(download::<u32>(&out), [0; 64]);
        program.run("store", 64, 64, &[out.address()]);
        assert_eq!(finish(queue, runaway).unwrap_err(), fault);
    }
}

#[test]
fn bad_packets_are_refused() {
    let (program, out) = (programs().next().unwrap(), zeros(64));
    let kernargs = upload(&[out.address(), 0], "arguments");
    let good = program.packet("in_private", 64, 64, &kernargs);
    program.queue.scratch_bytes_per_wave().store(1 << 12, std::sync::atomic::Ordering::SeqCst);
    for (packet, expected) in [
        (Packet { header: 9, ..good }, "unknown packet type 9"),
        (Packet { dimensions: 0, ..good }, "no dimensions"),
        (Packet { kernargs: good.kernargs + 8, ..good }, "not aligned to 16 bytes"),
        (Packet { group: [0, 1, 1, 0], ..good }, "has 0 work-items"),
        (Packet { group: [64, 32, 1, 0], ..good }, "has 2048 work-items"),
        (Packet { lds_size: 65537, ..good }, "65537 bytes of LDS"),
        (Packet { private_size: 68, ..good }, "needs 4352 bytes of scratch"),
        (Packet { kernel_object: out.address(), ..good }, "not the descriptor of a loaded kernel"),
        (Packet { signal: 8, ..good }, "not a signal"),
        (Packet { kernargs: 0, ..good }, "null pointer"),
    ] {
        let message =
            finish(&program.queue, submit(&program.queue, packet)).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    finish(&program.queue, submit(&program.queue, good)).unwrap();
}

#[test]
fn what_cannot_be_made_says_why() {
    assert!(
        Gpu::new("gfx803")
            .unwrap_err()
            .to_string()
            .contains("does not model gfx803; it models gfx900")
    );
    assert!(Gpu::new("gfx1100").unwrap().create_queue(3).is_err());
    assert!(
        Allocation::new(usize::MAX - 9, Access::Read, "")
            .unwrap_err()
            .to_string()
            .contains("out of memory")
    );
}
