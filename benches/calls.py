"""Loading, launching, copying and printing beside PoCL, and the instructions of a launch."""

import os
import re
import subprocess
from collections.abc import Iterator

from harness import CLIENTS, Command, Place, Row, programs

LAUNCHES = 100_000


def said(command: Command, driver: str) -> str:
    variables = os.environ | {"OCL_ICD_VENDORS": driver}
    done = subprocess.run(command, env=variables, cwd=CLIENTS, capture_output=True, check=True)
    return done.stderr.decode()


def milliseconds(command: Command, driver: str) -> dict[str, float]:
    lines = re.findall(r"^(\w+) (\d+)$", said(command, driver), re.MULTILINE)
    return {
        name.replace("_", " ").replace(" 1 kernels", " 1 kernel"): int(nanoseconds) / 1e6
        for name, nanoseconds in lines
    }


def rows(place: Place) -> Iterator[Row]:
    driver = str(programs()["librocclr_opencl.so"])
    clients = {"OpenCL": place.cc("calls", "calls.c", "-lOpenCL"), "Rust": programs()["calls"]}
    pocl = milliseconds([clients["OpenCL"]], "pocl.icd")
    ours = {name: milliseconds([client], driver) for name, client in clients.items()}
    callgrind = ["valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null"]
    callgrind.append("--toggle-collect=*counted_launch*")
    for job, peer in pocl.items():
        for name in (name for name in clients if job in ours[name]):
            note = ""
            if job == "launch":
                report = said([*callgrind, clients[name], "--only-launch"], driver)
                (total,) = re.findall(r"Collected : (\d+)", report)
                note = f"{int(total) // LAUNCHES} instructions"
            yield Row(job, name, ours[name][job], "PoCL", peer, note)
