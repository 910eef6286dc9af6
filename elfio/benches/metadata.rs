//! Decodes every kernel's signature in a file, here and through comgr's metadata calls.
//!
//!     cargo bench -p rocclr-elfio --bench metadata -- COMGR_LIBRARY FILE TARGET
//!
//! comgr's side reads each key and value as text, as ROCclr does, and interprets none of them.

use std::ffi::{CStr, c_char, c_void};
use std::hint::black_box;
use std::ptr::null_mut;
use std::time::Instant;

use rocclr_elfio::{CodeObject, Container, Target};

type Handle = u64;
type Status = u32;
type Visit = extern "C" fn(Handle, Handle, *mut c_void) -> Status;

const DATA_EXECUTABLE: u32 = 8;
const KIND_STRING: u32 = 1;
const KIND_MAP: u32 = 2;
const KIND_LIST: u32 = 3;

macro_rules! comgr_calls {
    ($($name:ident($($parameter:ident: $type:ty),*);)*) => {
        struct Comgr {
            $($name: unsafe extern "C" fn($($type),*) -> Status,)*
        }

        impl Comgr {
            fn new(library: &libloading::Library) -> Result<Self, libloading::Error> {
                Ok(Self {$(
                    // SAFETY: the signature is that of amd_comgr.h.
                    $name: *unsafe { library.get(concat!("amd_comgr_", stringify!($name)).as_bytes())? },
                )*})
            }

            $(fn $name(&self, $($parameter: $type),*) {
                // SAFETY: the callers below pass live handles and buffers of the stated sizes.
                assert_eq!(unsafe { (self.$name)($($parameter),*) }, 0, stringify!($name));
            })*
        }
    };
}

comgr_calls! {
    create_data(kind: u32, data: &mut Handle);
    set_data(data: Handle, size: usize, bytes: *const u8);
    release_data(data: Handle);
    get_data_metadata(data: Handle, node: &mut Handle);
    destroy_metadata(node: Handle);
    metadata_lookup(map: Handle, key: *const c_char, value: &mut Handle);
    get_metadata_kind(node: Handle, kind: &mut u32);
    get_metadata_string(node: Handle, size: &mut usize, text: *mut u8);
    get_metadata_list_size(list: Handle, size: &mut usize);
    index_list_metadata(list: Handle, index: usize, item: &mut Handle);
    iterate_map_metadata(map: Handle, visit: Visit, context: *mut c_void);
}

fn output<T: Default>(call: impl FnOnce(&mut T)) -> T {
    let mut value = T::default();
    call(&mut value);
    value
}

impl Comgr {
    /// Returns the number of kernels.
    fn read_kernels(&self, object: &[u8]) -> usize {
        const KERNELS: &CStr = c"amdhsa.kernels";
        let data = output(|data| self.create_data(DATA_EXECUTABLE, data));
        self.set_data(data, object.len(), object.as_ptr());
        let root = output(|root| self.get_data_metadata(data, root));
        let kernels = output(|list| self.metadata_lookup(root, KERNELS.as_ptr(), list));
        let count = output(|count| self.get_metadata_list_size(kernels, count));
        self.read_node(kernels);
        self.destroy_metadata(kernels);
        self.destroy_metadata(root);
        self.release_data(data);
        count
    }

    fn read_node(&self, node: Handle) {
        extern "C" fn visit(key: Handle, value: Handle, comgr: *mut c_void) -> Status {
            // SAFETY: the context is the `Comgr` that started the iteration.
            let comgr = unsafe { &*comgr.cast::<Comgr>() };
            comgr.read_node(key);
            comgr.read_node(value);
            0
        }
        match output(|kind| self.get_metadata_kind(node, kind)) {
            KIND_STRING => {
                let mut size = output(|size| self.get_metadata_string(node, size, null_mut()));
                // Like a C++ string, a short text stays off the heap.
                let mut long = if size > 32 { vec![0; size] } else { Vec::new() };
                let text = if size > 32 { &mut long[..] } else { &mut [0; 32][..] };
                self.get_metadata_string(node, &mut size, text.as_mut_ptr());
            }
            KIND_MAP => {
                self.iterate_map_metadata(node, visit, (&raw const *self).cast_mut().cast())
            }
            KIND_LIST => {
                for index in 0..output(|size| self.get_metadata_list_size(node, size)) {
                    let item = output(|item| self.index_list_metadata(node, index, item));
                    self.read_node(item);
                    self.destroy_metadata(item);
                }
            }
            _ => {}
        }
    }
}

/// The kernels read, and the least seconds that it took.
fn best_of(runs: usize, objects: &[&[u8]], read: impl Fn(&[u8]) -> usize) -> (usize, f64) {
    let run = |_| {
        let start = Instant::now();
        (objects.iter().map(|object| read(object)).sum(), start.elapsed().as_secs_f64())
    };
    (0..runs).map(run).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let [library, file, target] = &arguments[..] else {
        return Err("usage: metadata COMGR_LIBRARY FILE TARGET".into());
    };
    // SAFETY: loading comgr has no preconditions, and the file does not change while it is timed.
    let (library, file) = unsafe {
        (libloading::Library::new(library)?, memmap2::Mmap::map(&std::fs::File::open(file)?)?)
    };
    let comgr = Comgr::new(&library)?;
    let container = Container::parse(&file)?;
    let entries = container.best_entries(&target.parse::<Target>()?)?;
    let objects: Vec<_> =
        entries.iter().map(|(b, entry)| b.read(entry)).collect::<Result<_, _>>()?;
    let objects: Vec<&[u8]> = objects.iter().map(AsRef::as_ref).collect();

    let (count, ours) = best_of(7, &objects, |object| {
        black_box(CodeObject::parse(object).and_then(|o| o.metadata()).unwrap()).kernels.len()
    });
    let (peer_count, peer) = best_of(7, &objects, |object| comgr.read_kernels(object));
    assert_eq!(count, peer_count);
    println!("{count} kernels in {} code objects", objects.len());
    for (name, seconds) in [("rocclr-elfio", ours), ("comgr", peer)] {
        println!(
            "{name:12} {:8.2} ms {:6.2} µs a kernel",
            seconds * 1e3,
            seconds * 1e6 / count as f64
        );
    }
    println!("ratio        {:8.1}", peer / ours);
    Ok(())
}
