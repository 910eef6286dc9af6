//! Rings, barrier packets and signals.

use std::time::Duration;

use rocclr_emulator::{Gpu, Signal, WaitError};

use crate::support::{GFX1100, Packet, Program, download, finish, submit, upload, zeros};

#[test]
fn many_threads_share_a_small_ring() {
    let program = Program::compile(GFX1100, "kernel void count(global uint *n) { ++*n; }", "-O2");
    let (counter, pending) = (zeros(1), Signal::new(4000).unwrap());
    let kernargs = upload(&[counter.address()], "arguments");
    let packet = Packet { signal: pending.handle(), ..program.packet("count", 1, 1, &kernargs) };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..1000).for_each(|_| _ = submit(&program.queue, packet)));
        }
    });
    assert_eq!(pending.wait(Some(Duration::from_secs(120)), |value| value == 0), 0);
    finish(&program.queue, 3999).unwrap();
    assert_eq!(download::<u32>(&counter), [4000]);
    assert_eq!(pending.times(), program.queue.times(3999));
    assert!(program.queue.times(3998).end <= pending.times().start);
}

#[test]
fn barrier_packets_wait_for_all_or_any_of_their_signals() {
    let queue = Gpu::new("gfx90a").unwrap().create_queue(4).unwrap();
    let signals = [1, 1].map(|value| Signal::new(value).unwrap());
    let [any, all] = [5, 3].map(|kind| {
        submit(&queue, [kind, signals[0].handle(), 0, signals[1].handle(), 0, 0, 0, 0])
    });
    let is_waiting = |index| {
        matches!(queue.wait(index, Some(Duration::from_millis(10))), Err(WaitError::Timeout))
    };
    assert!(is_waiting(any));
    signals[1].store(0);
    finish(&queue, any).unwrap();
    assert!(is_waiting(all));
    signals[0].update(|value| value - 1);
    finish(&queue, all).unwrap();
}

#[test]
fn a_kernel_wakes_the_host_and_waits_for_its_answer() {
    let source = "kernel void ask(global long *signal) {
        __atomic_store_n(signal + 1, 1, __ATOMIC_RELEASE);
        __builtin_amdgcn_s_sendmsg(1, 0);
        while (__atomic_load_n(signal + 1, __ATOMIC_ACQUIRE) != 2) __builtin_amdgcn_s_sleep(1);
    }";
    let (program, signal) = (Program::compile(GFX1100, source, "-O2"), Signal::new(0).unwrap());
    std::thread::scope(|scope| {
        scope.spawn(|| signal.store(signal.wait(None, |value| value != 0) + 1));
        program.run("ask", 1, 1, &[signal.handle()]);
    });
}
