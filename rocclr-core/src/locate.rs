//! Where backends look for AMD's libraries.

use std::env;
use std::path::PathBuf;

/// The path in an environment variable, unless that is empty.
pub fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The folders that may hold ROCm's libraries, in the order in which they are tried.
pub fn library_folders() -> Vec<PathBuf> {
    let data =
        path_variable("XDG_DATA_HOME").or_else(|| Some(env::home_dir()?.join(".local/share")));
    let prefixes = [
        path_variable("ROCM_PATH"),
        Some("/opt/rocm".into()),
        data.map(|data| data.join("rocclr/toolchain")),
        path_variable("CONDA_PREFIX"),
    ];
    let loader = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let multiarch = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH);
    let system = ["/usr/local/lib", &multiarch, "/usr/lib64", "/usr/lib"];
    (prefixes.into_iter().flatten().map(|prefix| prefix.join("lib")))
        .chain(env::split_paths(&loader).filter(|folder| folder.is_absolute()))
        .chain(system.map(PathBuf::from))
        .collect()
}
