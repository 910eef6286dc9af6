//! Device memory. Device addresses are host addresses, and the process has one map of them, so
//! every emulated GPU can reach every allocation.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RwLock};

use crate::machine::program::Program;
use crate::{Cause, Error, Neighbour, Operation};

/// What kernels may do with an allocation. The host may always read and write it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Nothing.
    None,
    /// Read.
    Read,
    /// Read and write.
    ReadWrite,
    /// Read, write and execute: a loaded code object. Instructions are decoded once, so they must
    /// not change after they have run.
    Code,
}

/// A named range of a code allocation, for fault reports.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// The function's name.
    pub name: String,
    /// Its device address.
    pub address: u64,
    /// Its length in bytes.
    pub size: u64,
}

/// Memory that kernels can reach, until this value is dropped.
pub struct Allocation(Arc<Region>);

impl fmt::Debug for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.describe().fmt(f)
    }
}

/// Running kernels share the region, so dropping an allocation under them frees nothing early.
pub(crate) struct Region {
    pub(crate) start: u64,
    pub(crate) size: u64,
    access: AtomicU8,
    read_only_prefix: AtomicU64,
    /// What fault reports call it until it has a label.
    kind: &'static str,
    label: Mutex<Option<Box<dyn fmt::Display + Send>>>,
    symbols: Mutex<Vec<Symbol>>,
    pub(crate) program: OnceLock<Program>,
    backing: Option<Backing>,
}

struct Backing {
    base: NonNull<u8>,
    layout: Layout,
}

// SAFETY: a `Backing` only frees its block, which any thread may do.
unsafe impl Send for Backing {}
// SAFETY: it has no methods that take `&self`.
unsafe impl Sync for Backing {}

impl Drop for Backing {
    fn drop(&mut self) {
        // SAFETY: `base` came from the global allocator with this layout.
        unsafe { alloc::dealloc(self.base.as_ptr(), self.layout) }
    }
}

thread_local! {
    /// The small block that this thread freed last. The allocator would take locks for it.
    static SPARE: Cell<Option<Backing>> = const { Cell::new(None) };
}

impl Drop for Region {
    fn drop(&mut self) {
        if self.size < FRESH_PAGES_FROM as u64 {
            _ = SPARE.try_with(|spare| spare.set(self.backing.take()));
        }
    }
}

struct Map {
    owned: BTreeMap<u64, Arc<Region>>,
    /// Apart, because these may overlap each other and owned regions.
    registered: Vec<Arc<Region>>,
}

static MAP: RwLock<Map> = RwLock::new(Map { owned: BTreeMap::new(), registered: Vec::new() });

const PAGE: usize = 4096;
const LARGEST_GUARD: usize = 1 << 20;
/// With its guards, a block of this size comes zeroed from the system.
const FRESH_PAGES_FROM: usize = 64 << 10;
/// Huge pages make the first touch of a large buffer several times cheaper.
const HUGE_PAGES_FROM: usize = 16 << 20;

impl Allocation {
    /// Allocates `size` zeroed bytes, aligned to 4096, between gaps in which accesses fault.
    pub fn new(size: usize, access: Access, kind: &'static str) -> Result<Self, Error> {
        let guard = size.clamp(PAGE, LARGEST_GUARD);
        // A small block is recycled, and clearing its guards would cost more than all the rest.
        let is_small = size < FRESH_PAGES_FROM;
        let allocate = if is_small { alloc::alloc } else { alloc::alloc_zeroed };
        // Aligned by hand: asking for the alignment would make the allocator touch every page.
        let backing = size
            .checked_add(2 * guard + PAGE)
            .and_then(|total| Layout::from_size_align(total, 1).ok())
            .and_then(|layout| {
                let spare = SPARE.try_with(Cell::take).ok().flatten();
                if let Some(spare) = spare.filter(|spare| spare.layout == layout) {
                    return Some(spare);
                }
                // SAFETY: the guards make the size non-zero.
                NonNull::new(unsafe { allocate(layout) }).map(|base| Backing { base, layout })
            })
            .ok_or(Error::OutOfMemory { size })?;
        let start = (backing.base.as_ptr().expose_provenance() + guard).next_multiple_of(PAGE);
        if is_small {
            // SAFETY: the range is inside the block.
            unsafe { host_pointer::<u8>(start as u64).write_bytes(0, size) };
        } else if size >= HUGE_PAGES_FROM {
            // SAFETY: the range is ours, and the advice changes no byte.
            unsafe { libc::madvise(host_pointer(start as u64), size, libc::MADV_HUGEPAGE) };
        }
        let region = Region::new(start, size, access, kind, Some(backing));
        MAP.write().owned.insert(region.start, region.clone());
        Ok(Self(region))
    }

    /// Lets kernels reach memory that the host already has. Registrations may overlap.
    ///
    /// # Safety
    /// The memory must stay valid for `access` until the result is dropped and every dispatch that
    /// was running at that time has ended.
    pub unsafe fn register(
        start: *mut u8,
        size: usize,
        access: Access,
        kind: &'static str,
    ) -> Self {
        let region = Region::new(start.expose_provenance(), size, access, kind, None);
        MAP.write().registered.push(region.clone());
        Self(region)
    }

    /// The address of the first byte, for kernels and the host alike.
    #[inline]
    pub fn address(&self) -> u64 {
        self.0.start
    }

    /// The first byte.
    #[inline]
    pub fn as_ptr(&self) -> *mut u8 {
        host_pointer(self.0.start)
    }

    /// The size in bytes.
    #[inline]
    pub fn size(&self) -> usize {
        self.0.size as usize
    }

    /// Changes what fault reports call this allocation.
    pub fn set_label(&self, label: Box<dyn fmt::Display + Send>) {
        *self.0.label.lock() = Some(label);
    }

    /// Changes what later dispatches may do with this allocation.
    pub fn set_access(&self, access: Access) {
        self.0.access.store(access as u8, Relaxed);
    }

    /// Forbids kernels to write the first `size` bytes, where a code object has its constants and
    /// instructions.
    pub fn set_read_only_prefix(&self, size: usize) {
        self.0.read_only_prefix.store(size as u64, Relaxed);
    }

    /// Names the kernels and functions in a code allocation.
    pub fn set_symbols(&self, symbols: Vec<Symbol>) {
        *self.0.symbols.lock() = symbols;
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let mut map = MAP.write();
        if self.0.backing.is_some() {
            map.owned.remove(&self.0.start);
        } else {
            map.registered.retain(|region| !Arc::ptr_eq(region, &self.0));
        }
    }
}

impl Region {
    fn new(
        start: usize,
        size: usize,
        access: Access,
        kind: &'static str,
        backing: Option<Backing>,
    ) -> Arc<Self> {
        Arc::new(Self {
            start: start as u64,
            size: size as u64,
            access: AtomicU8::new(access as u8),
            read_only_prefix: AtomicU64::new(0),
            kind,
            label: Mutex::default(),
            symbols: Mutex::default(),
            program: OnceLock::new(),
            backing,
        })
    }

    fn describe(&self) -> Neighbour {
        let label = self.label.lock().as_ref().map_or(self.kind.into(), ToString::to_string);
        Neighbour { label, address: self.start, size: self.size }
    }

    /// The addresses at which kernels may do `operation`.
    pub(crate) fn span(&self, operation: Operation) -> Range<u64> {
        let (needed, skipped) = match operation {
            Operation::Read => (Access::Read, 0),
            Operation::Write => (Access::ReadWrite, self.read_only_prefix.load(Relaxed)),
            Operation::Execute => (Access::Code, 0),
        };
        let allowed = self.access.load(Relaxed) >= needed as u8;
        let end = self.start + self.size;
        if allowed { self.start + skipped.min(self.size)..end } else { end..end }
    }

    /// The bytes from `address` on, as many as the longest instruction has.
    pub(crate) fn fetch(&self, address: u64) -> Vec<u8> {
        let end = self.start + self.size;
        let size = if address < self.start { 0 } else { end.saturating_sub(address).min(24) };
        // SAFETY: these bytes are inside the region.
        (0..size).map(|offset| unsafe { *host_pointer(address + offset) }).collect()
    }

    /// The function that holds `address`, and the offset there.
    pub(crate) fn symbol_at(&self, address: u64) -> Option<(String, u64)> {
        self.symbols.lock().iter().find_map(|symbol| {
            let offset = address.checked_sub(symbol.address)?;
            (offset < symbol.size.max(1)).then(|| (symbol.name.clone(), offset))
        })
    }
}

#[inline(always)]
pub(crate) fn holds(span: &Range<u64>, address: u64, size: u32) -> bool {
    span.contains(&address) && u64::from(size) <= span.end - address
}

/// The region that allows `operation` on `size` bytes at `address`.
pub(crate) fn find(address: u64, size: u32, operation: Operation) -> Option<Arc<Region>> {
    let map = MAP.read();
    let below = map.owned.range(..=address).next_back().map(|(_, region)| region);
    let mut candidates = below.into_iter().chain(&map.registered);
    candidates.find(|region| holds(&region.span(operation), address, size)).cloned()
}

/// Describes an access that no region allows.
#[cold]
pub(crate) fn fault(address: u64, size: u32, operation: Operation) -> Cause {
    let map = MAP.read();
    let distance = |region: &&Arc<Region>| {
        let past_end = address.saturating_sub(region.start + region.size);
        past_end.max(region.start.saturating_sub(address))
    };
    let nearest = map.owned.values().chain(&map.registered).min_by_key(distance);
    let nearest = nearest.map(|region| region.describe());
    Cause::Memory { operation, address, size, nearest }
}

#[inline]
pub(crate) fn host_pointer<T>(address: u64) -> *mut T {
    std::ptr::with_exposed_provenance_mut(address as usize)
}
