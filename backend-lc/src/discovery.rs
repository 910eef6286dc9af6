//! Finds comgr, and the headers that belong with it, by looking at files alone.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rocclr_core::compiler::CompileError;
use rocclr_core::locate::library_folders;
pub(crate) use rocclr_core::locate::path_variable;

pub(crate) const HOW_TO_GET_COMGR: &str = "Install ROCm; or run `micromamba create -p \
    ~/.local/share/rocclr/toolchain -c conda-forge rocm-comgr=6.3.3 hip-runtime-amd=6.3.3 \
    clang-19`, which needs no root; or install your system's package (libamd-comgr2 or \
    libamd-comgr3 on Debian). ROCCLR_COMGR can name the library.";

const COMGR_NAMES: [&str; 3] = ["libamd_comgr.so.3", "libamd_comgr.so.2", "libamd_comgr.so"];

/// The libraries that may hold HIP's header. Debian builds it into hiprtc itself.
const HIP_HEADER_HOLDERS: [&str; 2] = ["libhiprtc-builtins.so", "libhiprtc.so"];

/// The releases of HIP whose libraries are looked for, newest first.
const HIP_SUFFIXES: [&str; 5] = ["", ".8", ".7", ".6", ".5"];

/// The real path of the library that `chosen` names, or of the first one installed.
pub(crate) fn find_comgr(chosen: Option<&Path>) -> Result<PathBuf, CompileError> {
    let in_folder = |folder: &Path| COMGR_NAMES.iter().find_map(|name| file(&folder.join(name)));
    let problem = if let Some(path) = chosen {
        let found = file(path).or_else(|| in_folder(path)).or_else(|| in_folder(&path.join("lib")));
        found.ok_or_else(|| format!("there is no comgr library at {}", path.display()))
    } else {
        let folders = library_folders();
        folders.iter().find_map(|folder| in_folder(folder)).ok_or_else(|| {
            let folders: Vec<_> = folders.iter().map(|folder| folder.to_string_lossy()).collect();
            format!("AMD's compiler library, comgr, is not in {}", folders.join(", "))
        })
    };
    problem.map_err(|problem| CompileError::Unavailable(format!("{problem}. {HOW_TO_GET_COMGR}")))
}

/// The library beside comgr that holds HIP's header.
pub(crate) fn find_hip_library(comgr: &Path) -> Option<PathBuf> {
    let names = HIP_HEADER_HOLDERS.iter().flat_map(|name| HIP_SUFFIXES.map(|end| [name, end]));
    names.into_iter().find_map(|name| file(&comgr.with_file_name(name.concat())))
}

/// The folder of the headers that come with the clang inside comgr.
pub(crate) fn find_clang_headers(comgr: &Path, major: u32, whole: &str) -> Option<String> {
    let folder = comgr.parent()?;
    let debian = format!("../llvm-{major}/lib/clang");
    let homes = ["clang", "llvm/lib/clang", "../llvm/lib/clang", &debian, "../lib/clang"];
    let versions = [&major.to_string(), whole];
    let header = homes.iter().flat_map(|home| versions.map(|version| (home, version))).find_map(
        |(home, version)| file(&folder.join(format!("{home}/{version}/include/opencl-c-base.h"))),
    )?;
    header.parent()?.to_str().map(String::from)
}

/// A digest that changes when comgr, the LLVM beside it or HIP's header is replaced.
pub(crate) fn fingerprint(comgr: &Path) -> blake3::Hash {
    let mut files = vec![comgr.to_owned()];
    files.extend(find_hip_library(comgr));
    files.extend(crate::elf::needed_libraries(comgr).iter().filter_map(|name| {
        let is_compiler = name.contains("LLVM") || name.contains("clang") || name.contains("lld");
        is_compiler.then(|| comgr.with_file_name(name))
    }));
    let mut hasher = blake3::Hasher::new();
    hasher.update(env!("CARGO_PKG_VERSION").as_bytes());
    for path in files {
        // Inode numbers are left out, so that machines made from one image can share a cache.
        let facts = fs::metadata(&path)
            .map(|facts| [facts.size() as i64, facts.mtime(), facts.mtime_nsec()]);
        hasher
            .update(path.as_os_str().as_bytes())
            .update(format!("\0{:?}\0", facts.ok()).as_bytes());
    }
    hasher.finalize()
}

fn file(path: &Path) -> Option<PathBuf> {
    path.is_file().then(|| fs::canonicalize(path).ok())?
}
