//! The process's default toolchain, put together from the backends that are compiled in.

#[cfg(feature = "lc")]
use std::sync::{Arc, LazyLock};

/// The process's one pool of compiler workers.
#[cfg(feature = "lc")]
pub fn lightning() -> &'static Arc<crate::lc::Lightning> {
    static LIGHTNING: LazyLock<Arc<crate::lc::Lightning>> =
        LazyLock::new(|| Arc::new(crate::lc::Lightning::new()));
    &LIGHTNING
}
