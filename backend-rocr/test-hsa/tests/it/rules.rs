//! The test library does catch a client that breaks the rules.

use std::os::unix::process::ExitStatusExt;

use rocclr::device::{Device, LoadedCode, Memory, MemoryKind, Queue};
use rocclr::launch::DispatchPacket;

use crate::{build, device, in_child};

/// Code, the arguments of a kernel that never ends, and a queue that is running it.
type Spinning = (Box<dyn LoadedCode>, Box<dyn Memory>, Box<dyn Queue>);

fn spin(change: impl FnOnce(&mut DispatchPacket)) -> Spinning {
    let device = device(0).unwrap();
    let code = device.load(build(&device.info().target).bytes()).unwrap();
    let arguments = device.allocate(4096, MemoryKind::Kernarg).unwrap();
    let flag = arguments.address() + 2048;
    let mut packet = DispatchPacket {
        header: DispatchPacket::HEADER,
        setup: 1,
        workgroup_size: [1; 3],
        grid_size: [1; 3],
        kernel_object: code.symbol("spin.kd").unwrap(),
        kernarg_address: arguments.address(),
        ..Default::default()
    };
    change(&mut packet);
    let queue = device.create_queue().unwrap();
    // SAFETY: the GPU is emulated, and the library stops the process before any harm is done.
    unsafe {
        (arguments.address() as *mut u64).write(flag);
        queue.submit(&packet).unwrap();
    }
    (code, arguments, queue)
}

#[track_caller]
fn assert_caught(rule: &str, offence: impl FnOnce()) {
    let output = in_child(&[], offence);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.signal() == Some(libc::SIGABRT) && message.contains(rule), "{message}");
}

#[test]
fn unloading_a_kernel_in_flight() {
    assert_caught("executable was destroyed while in use", || {
        let (code, _arguments, _queue) = spin(|_| ());
        drop(code);
    });
}

#[test]
fn freeing_arguments_in_flight() {
    assert_caught("memory block was destroyed while in use", || {
        let (_code, arguments, _queue) = spin(|_| ());
        drop(arguments);
    });
}

#[test]
fn arguments_in_the_programs_own_memory() {
    let own = [0u128; 64];
    assert_caught("cannot reach the arguments", || {
        spin(|packet| packet.kernarg_address = own.as_ptr() as u64);
    });
}

#[test]
fn touching_the_gpus_memory_from_the_host() {
    let output = in_child(&[], || {
        let memory = device(0).unwrap().allocate(4, MemoryKind::Device).unwrap();
        // SAFETY: this process exists to be stopped here.
        unsafe { (memory.address() as *const u32).read_volatile() };
    });
    assert_eq!(output.status.signal(), Some(libc::SIGSEGV));
}
