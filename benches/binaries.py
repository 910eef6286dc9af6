"""Inspecting, extracting and disassembling real libraries, beside LLVM's tools and comgr."""

import os
import re
from collections.abc import Iterator

from harness import PROJECT, TOOLCHAIN, Place, Row, package, programs

TARGET = "gfx1030"


def rows(place: Place) -> Iterator[Row]:
    rocsparse = next(package("librocsparse0").glob("usr/lib/*/librocsparse.so.0"))
    comgr = next(TOOLCHAIN.glob("lib/libamd_comgr.so.?"))
    text, _ = place.run([programs()["metadata"], comgr, rocsparse, TARGET], {})
    ours, peer = map(float, re.findall(r"([\d.]+) ms", text))
    job = f"read the signatures of rocSPARSE's {int(text.split()[0]):,} {TARGET} kernels"
    yield Row(job, "Rust", ours, "comgr", peer)

    def rocclr(*arguments: str) -> None:
        place.run([programs()["rocclr"], *arguments], {"ROCCLR_COMGR": str(comgr)})

    rocclr("extract", str(rocsparse), "-t", TARGET, "-o", "rocsparse")
    rocclr("build", str(PROJECT / "examples/kernels/saxpy.cl"), "-t", TARGET, "-o", "saxpy.co")
    objects = sorted((place.folder / "rocsparse").iterdir(), key=lambda path: path.stat().st_size)
    samples = {
        "one kernel": place.folder / "saxpy.co",
        "rocSPARSE's median object": objects[len(objects) // 2],
        "rocSPARSE's largest object": objects[-1],
    }
    for name, path in samples.items():
        yield place.race(f"inspect {name}", ["inspect", path], ["llvm-readelf-19", "--notes", path])
    for name, path in samples.items():
        yield place.race(f"disassemble {name}", ["disasm", path], ["llvm-objdump-19", "-d", path])

    bundler = ["clang-offload-bundler-19", "--type=bc"]
    targets = [f"hipv4-amdgcn-amd-amdhsa--{TARGET}", "host-x86_64-unknown-linux"]
    for name, path in samples.items():
        for kind, flags in {"plain": [], "compressed": ["--compress"]}.items():
            inputs = [f"--input={path}", "--input=/dev/null", "--output=bundle", *flags]
            place.run([*bundler, f"--targets={','.join(targets)}", *inputs], dict(os.environ))
            peer_command = [*bundler, "--unbundle", f"--targets={targets[0]}", "--input=bundle"]
            yield place.race(
                f"extract {name} from a {kind} bundle",
                ["extract", "bundle", "-t", TARGET, "-o", "extracted"],
                [*peer_command, "--output=unbundled"],
            )
