"""Loading, launching, copying and printing beside PoCL, and the instructions of a launch.

Printing runs a kernel, so it is also timed beside Oclgrind, which emulates as we do.
"""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import CLIENTS, Command, Place, Row, programs

LAUNCHES = 100_000
Times = dict[str, float]


def said(command: Command, driver: str) -> str:
    variables = os.environ | {"OCL_ICD_VENDORS": driver}
    done = subprocess.run(command, env=variables, cwd=CLIENTS, capture_output=True, check=True)
    return done.stderr.decode()


def milliseconds(command: Command, driver: str) -> Times:
    lines = re.findall(r"^(\w+) (\d+)$", said(command, driver), re.MULTILINE)
    return {
        name.replace("_", " ").replace(" 1 kernels", " 1 kernel"): int(nanoseconds) / 1e6
        for name, nanoseconds in lines
    }


def by_turns(clients: dict[str, Path], driver: str, *flags: str) -> tuple[Times, dict[str, Times]]:
    """PoCL's best times, and each client's with our driver."""
    sides = [(clients["OpenCL"], "pocl.icd"), *((client, driver) for client in clients.values())]
    rounds = [[milliseconds([client, *flags], icd) for client, icd in sides] for _ in range(3)]
    pocl, *ours = (
        {job: min(run[job] for run in runs) for job in runs[0]}
        for runs in zip(*rounds, strict=True)
    )
    return pocl, dict(zip(clients, ours, strict=True))


def rows(place: Place) -> Iterator[Row]:
    driver = str(programs()["librocclr_opencl.so"])
    clients = {"OpenCL": place.cc("calls", "calls.c", "-lOpenCL"), "Rust": programs()["calls"]}
    pocl, ours = by_turns(clients, driver)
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

    pocl, ours = by_turns(clients, driver, "--only-print")
    oclgrind = milliseconds(["oclgrind", clients["OpenCL"], "--only-print"], "")
    for job, peer in pocl.items():
        for name, times in ours.items():
            yield Row(job, name, times[job], "PoCL", peer)
        yield Row(job, "OpenCL", ours["OpenCL"][job], "Oclgrind", oclgrind[job])
