"""SPIR-V and BRIG beside the nearest peers. gccbrig compiles for the host: nothing else builds BRIG."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from harness import PROJECT, Place, Row

SPIRV_PEER = "sh -c 'llvm-spirv-15 -r k.spv -o - | opt-19 -O3 -o out'"


def repeated(file: str, header: str, kernel: str, name: str, count: int) -> str:
    """A test's source with only one of its kernels, `count` times over."""
    text = (PROJECT / "tests/it" / file).read_text()
    (body,) = re.findall(kernel, text, re.MULTILINE | re.DOTALL)
    copies = [body.replace(name, f"{name}{number}") for number in range(count)]
    return "\n".join([*re.findall(header, text, re.MULTILINE), *copies])


def rows(place: Place) -> Iterator[Row]:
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
        for job, ours, peer in (
            ("SPIR-V to optimised bitcode", "compile k.spv -t gfx1030 -o out", SPIRV_PEER),
            (
                "build BRIG",
                "build k.brig -t gfx1030 -o out",
                "gccbrig-11 -O3 -fPIC -shared k.brig -o out",
            ),
            ("inspect BRIG", "inspect k.brig", "HSAILasm -disassemble k.brig -o out"),
        ):
            title = f"{job}, {count} kernel{'s' * (count > 1)}"
            row = place.race(title, ours.split(), shlex.split(peer), 3)
            yield replace(row, peer_name="llvm-spirv-15, opt-19") if peer == SPIRV_PEER else row
