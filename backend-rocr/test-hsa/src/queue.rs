//! Queues. As on a GPU, the read index moves when a packet starts, a packet that fails completes
//! no signal, and the queue then takes no more.

use std::ffi::c_void;
use std::mem::offset_of;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU64};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::Mutex;
use rocclr_backend_rocr::sys::*;
use rocclr_core::elfio::KernelDescriptor;
use rocclr_core::launch::DispatchPacket;
use rocclr_emulator::{self as emulator, Access, Allocation, Cause, Signal, WaitError};

use crate::agent::{Gpu, MAX_QUEUE_PACKETS, gpu};
use crate::executable::{self, Executable};
use crate::memory::{Block, Exposure, block_at};
use crate::signal::SIGNALS;
use crate::{OK, Table, violation};

/// A doorbell's handle is its queue's address with this bit set.
const DOORBELL: u64 = 1;

type ErrorCallback = Option<unsafe extern "C" fn(hsa_status_t, *mut hsa_queue_t, *mut c_void)>;

static QUEUES: Table<Queue> = Table::new("queue");
static EVENT_HANDLER: OnceLock<(hsa_amd_system_event_callback_t, usize)> = OnceLock::new();

/// A packet, and what must live until it has ended.
struct Job {
    packet: DispatchPacket,
    completion: Option<Arc<Signal>>,
    uses: (Arc<Executable>, Option<Arc<Block>>),
}

/// What the client and the packet processor share.
struct Ring {
    gpu: &'static Gpu,
    header: Allocation,
    slots: Allocation,
    size: u64,
    inactive: AtomicBool,
    on_error: (ErrorCallback, usize),
}

impl Ring {
    fn index(&self, offset: usize) -> &AtomicU64 {
        // SAFETY: the offset is that of one of the two indices of the `amd_queue_t`.
        unsafe { AtomicU64::from_ptr(self.header.as_ptr().add(offset).cast()) }
    }

    fn read_index(&self) -> &AtomicU64 {
        self.index(offset_of!(amd_queue_t, read_dispatch_id))
    }

    fn write_index(&self) -> &AtomicU64 {
        self.index(offset_of!(amd_queue_t, write_dispatch_id))
    }

    fn slot(&self, index: u64) -> *mut DispatchPacket {
        self.slots.as_ptr().cast::<DispatchPacket>().wrapping_add((index % self.size) as usize)
    }

    fn clear_slot(&self, index: u64) {
        // SAFETY: the slot is in the ring, and starts with its header.
        let header = unsafe { AtomicU16::from_ptr(self.slot(index).cast()) };
        header.store(HSA_PACKET_TYPE_INVALID as u16, SeqCst);
    }

    fn is_halted(&self) -> bool {
        self.inactive.load(SeqCst) || self.gpu.lost.load(SeqCst)
    }

    fn accept(&self, index: u64) -> Job {
        // SAFETY: the slot is in the ring, and the doorbell says that it has been written.
        let packet = unsafe { self.slot(index).read() };
        let DispatchPacket { header, setup, kernel_object, kernarg_address, .. } = packet;
        require!(
            u32::from(header as u8) == HSA_PACKET_TYPE_KERNEL_DISPATCH,
            "the slot holds no dispatch"
        );
        require!(packet.reserved0 == 0 && packet.reserved2 == 0, "reserved fields are zero");
        require!((1..=3).contains(&setup), "a grid has one to three dimensions");
        for axis in 0..3 {
            let sizes = [packet.workgroup_size[axis].into(), packet.grid_size[axis]];
            require!(!sizes.contains(&0), "no size is zero");
            require!(axis < setup.into() || sizes == [1, 1], "an unused dimension has size 1");
        }
        let code = executable::with_kernel(self.gpu.agent, kernel_object).unwrap_or_else(|| {
            violation(format_args!("{kernel_object:#x} is no kernel of a frozen executable"))
        });
        let place = std::ptr::with_exposed_provenance::<KernelDescriptor>(kernel_object as usize);
        // SAFETY: a kernel object is the address of a descriptor, which `code` keeps loaded.
        let descriptor = unsafe { place.read() };
        require!(
            packet.group_segment_size >= descriptor.group_segment_fixed_size
                && packet.private_segment_size >= descriptor.private_segment_fixed_size,
            "a packet's segments must hold the kernel's"
        );
        let kernarg = block_at(kernarg_address, descriptor.kernarg_size as usize);
        let is_reachable = kernarg.as_ref().is_some_and(|block| block.gpu_may_access.load(Relaxed));
        require!(
            descriptor.kernarg_size == 0 || is_reachable,
            "the GPU cannot reach the arguments"
        );
        require!(kernarg_address.is_multiple_of(16), "arguments are aligned to 16 bytes");
        let completion =
            (packet.completion_signal != 0).then(|| SIGNALS.get(packet.completion_signal));
        Job {
            packet: DispatchPacket { completion_signal: 0, ..packet },
            completion,
            uses: (code, kernarg),
        }
    }

    /// The packet processor. Jobs are held, as a GPU would hold them, until the queue is halted.
    fn process(&self, machine: &emulator::Queue, jobs: &Receiver<Job>) {
        for (index, job) in (0..).zip(jobs) {
            self.clear_slot(index);
            self.read_index().store(index + 1, SeqCst);
            let exposure = Exposure::new();
            let outcome = self.run(machine, &job.packet);
            drop(exposure);
            match outcome {
                Ok(()) => drop(job.uses),
                Err(Cause::Stopped) => return,
                Err(cause) => {
                    self.report(&cause);
                    return jobs.iter().collect::<Vec<_>>().clear();
                }
            }
            job.completion.inspect(|signal| _ = signal.update(|value| value - 1));
        }
    }

    fn run(&self, machine: &emulator::Queue, packet: &DispatchPacket) -> Result<(), Cause> {
        if self.is_halted() {
            return Err(Cause::Stopped);
        }
        // SAFETY: the emulator checks every access, and the client answers for races.
        let index = unsafe { machine.submit(packet.as_bytes()) };
        loop {
            match machine.wait(index, Some(Duration::from_millis(5))) {
                Ok(()) => return Ok(()),
                Err(WaitError::Timeout) if self.is_halted() => machine.stop(),
                Err(WaitError::Timeout) => {}
                Err(WaitError::Fault(fault)) => return Err(fault.cause.clone()),
            }
        }
    }

    /// Like AMD's runtime, it aborts the process over a fault that nobody handles.
    fn report(&self, cause: &Cause) {
        eprintln!("the emulated GPU faulted: {cause}");
        if let Cause::Memory { address, .. } = *cause {
            return self.report_memory_fault(address);
        }
        let status = HSA_STATUS_ERROR_EXCEPTION;
        let (Some(callback), data) = self.on_error else {
            violation(format_args!("nobody handles a queue's error"))
        };
        // SAFETY: the client gave this data for this callback.
        unsafe {
            callback(
                status,
                self.header.as_ptr().cast(),
                std::ptr::with_exposed_provenance_mut(data),
            )
        };
    }

    fn report_memory_fault(&self, address: u64) {
        self.gpu.lost.store(true, SeqCst);
        let mut event =
            hsa_amd_event_t { event_type: HSA_AMD_GPU_MEMORY_FAULT_EVENT, ..Default::default() };
        event.__bindgen_anon_1.memory_fault = hsa_amd_gpu_memory_fault_info_t {
            agent: self.gpu.agent,
            virtual_address: address & !0xfff,
            fault_reason_mask: HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT,
        };
        let status = EVENT_HANDLER.get().and_then(|&(handler, data)| {
            // SAFETY: the client gave this data for this handler.
            Some(unsafe { handler?(&event, std::ptr::with_exposed_provenance_mut(data)) })
        });
        require!(status == Some(OK), "nobody handles the memory fault at {address:#x}");
    }
}

struct Queue {
    ring: Arc<Ring>,
    /// Absent once the queue is inactive.
    processor: Mutex<Option<Processor>>,
}

struct Processor {
    jobs: Sender<Job>,
    accepted: u64,
    thread: JoinHandle<()>,
}

impl Queue {
    fn new(
        gpu: &'static Gpu,
        size: u32,
        on_error: (ErrorCallback, usize),
    ) -> Result<Self, emulator::Error> {
        let machine = emulator::Gpu::new(gpu.target().processor.name)?.create_queue(2)?;
        let header = Allocation::new(size_of::<amd_queue_t>(), Access::Read, "the queue's header")?;
        let slots = Allocation::new(
            size as usize * size_of::<DispatchPacket>(),
            Access::Read,
            "the queue",
        )?;
        let contents = amd_queue_t {
            hsa_queue: hsa_queue_t {
                base_address: slots.as_ptr().cast(),
                doorbell_signal: hsa_signal_t { handle: header.address() | DOORBELL },
                size,
                ..Default::default()
            },
            group_segment_aperture_base_hi: (emulator::LOCAL_APERTURE >> 32) as u32,
            private_segment_aperture_base_hi: (emulator::PRIVATE_APERTURE >> 32) as u32,
            ..Default::default()
        };
        // SAFETY: the allocation is new, aligned and of this size.
        unsafe { header.as_ptr().cast::<amd_queue_t>().write(contents) };
        let ring = Arc::new(Ring {
            gpu,
            header,
            slots,
            size: size.into(),
            inactive: false.into(),
            on_error,
        });
        (0..ring.size).for_each(|index| ring.clear_slot(index));
        let (served, (jobs, receiver)) = (ring.clone(), channel());
        let thread = std::thread::spawn(move || served.process(&machine, &receiver));
        Ok(Self { ring, processor: Mutex::new(Some(Processor { jobs, accepted: 0, thread })) })
    }

    fn inactivate(&self) -> hsa_status_t {
        self.ring.inactive.store(true, SeqCst);
        if let Some(Processor { jobs, thread, .. }) = self.processor.lock().take() {
            drop(jobs);
            thread.join().expect("the packet processor does not panic");
        }
        OK
    }
}

/// Takes the packets up to `last`, if the signal is a doorbell. Returns whether it is.
pub(crate) fn ring_doorbell(signal: hsa_signal_t, last: u64) -> bool {
    if signal.handle & DOORBELL == 0 {
        return false;
    }
    let Queue { ring, processor } = &*QUEUES.get(signal.handle - DOORBELL);
    require!(last < ring.write_index().load(SeqCst), "the write index must be past a doorbell's");
    if let Some(processor) = &mut *processor.lock() {
        for index in processor.accepted..=last {
            require!(index - ring.read_index().load(SeqCst) < ring.size, "the ring has overflowed");
            _ = processor.jobs.send(ring.accept(index));
            processor.accepted += 1;
        }
    }
    true
}

exports! {
    fn hsa_queue_create(
        agent: hsa_agent_t,
        size: u32,
        _kind: hsa_queue_type32_t,
        on_error: ErrorCallback,
        data: *mut c_void,
        _private_hint: u32,
        _group_hint: u32,
        result: *mut *mut hsa_queue_t,
    ) -> hsa_status_t {
        if !size.is_power_of_two() || size > MAX_QUEUE_PACKETS {
            return HSA_STATUS_ERROR_INVALID_ARGUMENT;
        }
        let Ok(queue) = Queue::new(gpu(agent), size, (on_error, data.expose_provenance())) else {
            return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
        };
        result.write(queue.ring.header.as_ptr().cast());
        QUEUES.add_as(queue.ring.header.address(), queue);
        OK
    }

    fn hsa_queue_inactivate(queue: *mut hsa_queue_t) -> hsa_status_t {
        QUEUES.get(queue.addr() as u64).inactivate()
    }

    fn hsa_queue_destroy(queue: *mut hsa_queue_t) -> hsa_status_t {
        hsa_queue_inactivate(queue);
        QUEUES.destroy(queue.addr() as u64)
    }

    fn hsa_queue_load_read_index_scacquire(queue: *const hsa_queue_t) -> u64 {
        QUEUES.get(queue.addr() as u64).ring.read_index().load(SeqCst)
    }

    fn hsa_queue_store_write_index_screlease(queue: *const hsa_queue_t, index: u64) {
        QUEUES.get(queue.addr() as u64).ring.write_index().store(index, SeqCst);
    }

    fn hsa_amd_register_system_event_handler(handler: hsa_amd_system_event_callback_t, data: *mut c_void) -> hsa_status_t {
        EVENT_HANDLER.set((handler, data.expose_provenance())).map_or(HSA_STATUS_ERROR, |()| OK)
    }
}
