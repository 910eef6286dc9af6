"""SPIR-V and BRIG beside the nearest peers.

Nothing else builds BRIG for a GPU. gccbrig makes code for the host, and clang is given the bitcode
that we made, which shows how much of our time is LLVM's.
"""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from harness import PROJECT, Place, Row, package, programs

CLANG = "clang-19 -target amdgcn-amd-amdhsa -mcpu=gfx1030 -nogpulib -O3 -shared"


def repeated(file: str, header: str, kernel: str, name: str, count: int) -> str:
    """A test's source with only one of its kernels, `count` times over."""
    text = (PROJECT / "tests/it" / file).read_text()
    (body,) = re.findall(kernel, text, re.MULTILINE | re.DOTALL)
    copies = [body.replace(name, f"{name}{number}") for number in range(count)]
    return "\n".join([*re.findall(header, text, re.MULTILINE), *copies])


def rows(place: Place) -> Iterator[Row]:
    folder = next(package("rocm-device-libs").rglob("opencl.bc")).parent
    for name in ("opencl.bc", "ocml.bc", "ockl.bc"):
        place.bring(folder / name)
    link = "llvm-link-19 --only-needed - opencl.bc ocml.bc ockl.bc -o out"
    for count in (1, 30, 300):
        opencl = repeated(
            "spirv/features.cl", "^#.*", "^kernel void numbers.*?^}", "numbers", count
        )
        hsail = repeated(
            "hsail/kernels/opencl.hsail", "^module.*", "^prog kernel.*", "mirror", count
        )
        (place.folder / "k.cl").write_text(opencl)
        (place.folder / "k.hsail").write_text(hsail)
        for command in (
            "clang-15 -target spir64 -cl-std=CL2.0 -Xclang -no-opaque-pointers -c -emit-llvm k.cl",
            "llvm-spirv-15 k.bc -o k.spv",
            "HSAILasm k.hsail -o k.brig",
        ):
            place.run(command.split(), dict(os.environ))
        dump = ["build", "k.brig", "-tgfx1030", "-oout", "--options=-save-temps-all"]
        place.run([programs()["rocclr"], *dump], dict(os.environ))
        (linked,) = place.folder.glob("*_linked.bc")
        build = "build k.brig -t gfx1030 -o out"
        for job, ours, name, peer in (
            (
                "SPIR-V to bitcode with its library functions",
                "compile k.spv -t gfx1030 -o out",
                "llvm-spirv-15, llvm-link-19",
                f"sh -c 'llvm-spirv-15 -r k.spv -o - | {link}'",
            ),
            ("build BRIG", build, "gccbrig-11", "gccbrig-11 -O3 -fPIC -shared k.brig -o out"),
            ("build BRIG", build, "clang-19", f"{CLANG} {linked.name} -o out"),
            ("inspect BRIG", "inspect k.brig", "HSAILasm", "HSAILasm -disassemble k.brig -o out"),
        ):
            title = f"{job}, {count} kernel{'s' * (count > 1)}"
            yield replace(place.race(title, ours.split(), shlex.split(peer)), peer_name=name)
