//! The process's default toolchain, put together from the backends that are compiled in.

use std::sync::{Arc, LazyLock};

use rocclr_backend_lc::Lightning;
use rocclr_core::Toolchain;
use rocclr_core::cache::{Cache, CacheSettings};
use rocclr_core::compiler::Compiler;
use rocclr_core::program::Settings;

/// Builds with [`compiler`], under the settings that the environment had at the first call.
pub fn toolchain() -> &'static Toolchain {
    static TOOLCHAIN: LazyLock<Toolchain> =
        LazyLock::new(|| Toolchain::new(compiler().clone(), Settings::from_env()));
    &TOOLCHAIN
}

/// The cache, in front of the translators of other intermediate languages and [`lightning`].
pub fn compiler() -> &'static Arc<dyn Compiler> {
    static COMPILER: LazyLock<Arc<dyn Compiler>> = LazyLock::new(|| {
        let compiler: Arc<dyn Compiler> = lightning().clone();
        #[cfg(feature = "hsail")]
        let compiler = Arc::new(crate::hsail::HsailCompiler::new(compiler));
        #[cfg(feature = "spirv")]
        let compiler = Arc::new(crate::spirv::SpirvCompiler::new(compiler));
        Arc::new(Cache::new(compiler, CacheSettings::from_env()))
    });
    &COMPILER
}

/// The process's one pool of compiler workers. None is started until a build needs it.
pub fn lightning() -> &'static Arc<Lightning> {
    static LIGHTNING: LazyLock<Arc<Lightning>> = LazyLock::new(|| Arc::new(Lightning::new()));
    &LIGHTNING
}
