//! The kernels that other kernels enqueue.
//!
//! The device library copies a block to the child's first argument, and reads its size and
//! alignment from its first eight bytes. SPIR-V promises no such header, so one is put in front.

use rocclr_ir::{Function, Kernel, Module, Parameter, ParameterKind, Space, Type, Value};

use crate::error::{Error, Result, invalid};
use crate::kernel::MAX_WORK_GROUP;
use crate::module::Context;
use crate::words::Id;

const HEADER_BYTES: u32 = 8;
const MAX_BLOCK_BYTES: u64 = 4096;
/// The device library puts each local area at a multiple of this.
const LOCAL_ALIGN: u32 = 16;

/// A function, as one way of enqueuing it needs it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Child {
    pub(crate) function: Option<Id>,
    /// The bytes that it captures.
    pub(crate) size: u64,
    /// The block's alignment, and so where the captures start in it.
    pub(crate) align: u32,
    local_areas: usize,
}

impl Child {
    /// Does nothing, and so serves as a marker.
    pub(crate) const IDLE: Self =
        Self { function: None, size: 0, align: HEADER_BYTES, local_areas: 0 };

    pub(crate) fn new(function: Id, size: u64, align: u64, local_areas: usize) -> Result<Self> {
        if size.max(align) > MAX_BLOCK_BYTES {
            return Err(Error::TooLarge("a block's size", MAX_BLOCK_BYTES));
        }
        let align = (align as u32).next_power_of_two().max(HEADER_BYTES);
        Ok(Self { function: Some(function), size, align, local_areas })
    }

    pub(crate) fn block_size(self) -> u64 {
        u64::from(self.align) + self.size
    }
}

impl Context<'_> {
    /// Notes that a child is needed, and gives the handle by which it is enqueued.
    pub(crate) fn enqueue(&self, module: &Module, child: Child) -> Value {
        let mut children = self.children.borrow_mut();
        let number = children.len();
        let name = children.entry(child).or_insert_with(|| format!("{}.child.{number}", self.stem));
        module.runtime_handle(name)
    }

    pub(crate) fn define_children(&self, module: &Module) -> Result<()> {
        for (child, name) in self.children.take() {
            let block = ParameterKind::Bytes { size: child.block_size(), align: child.align };
            let area = ParameterKind::Pointer {
                space: Space::Local,
                align: LOCAL_ALIGN,
                qualifiers: <_>::default(),
            };
            let kinds = [block].into_iter().chain(std::iter::repeat_n(area, child.local_areas));
            let parameters =
                kinds.map(|kind| Parameter { name: "".into(), type_name: "".into(), kind });
            let kernel = Kernel {
                name,
                parameters: parameters.collect(),
                max_work_group_size: MAX_WORK_GROUP,
                ..Kernel::default()
            };
            let f = Function::new(module);
            let mut arguments = f.kernel_parameters(&kernel);
            if let Some(id) = child.function {
                if !self.functions.contains_key(&id) {
                    return Err(invalid!("%{id} is enqueued, but is not a function"));
                }
                let copy = f.allocate(module.array(Type::I8, child.size), child.align);
                let captures = f.offset(&arguments[0], &Value::i32(child.align as i32));
                f.copy(&copy, &captures, &Value::i64(child.size as i64));
                arguments[0] = f.reinterpret(&copy, Type::Pointer(Space::Flat));
                f.call(&self.symbol(id).0, Type::Void, &arguments.iter().collect::<Vec<_>>());
            }
            f.ret(None);
            f.finish_kernel(&kernel);
        }
        Ok(())
    }
}
