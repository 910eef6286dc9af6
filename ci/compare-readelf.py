#!/usr/bin/python3
"""Holds `rocclr inspect --json` against `llvm-readelf --notes`, kernel by kernel.

    ci/compare-readelf.py [--every N] ROCCLR FILE...

A FILE is anything that `rocclr extract` takes. With --every, only each Nth bundle is compared.
"""

import argparse
import collections
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

import yaml

READELF = os.environ.get("READELF", "llvm-readelf-19")
# What `inspect` leaves out: a key that the specification has dropped.
IGNORED = {".value_type"}


def run(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def readelf_kernels(path: str) -> list[Any]:
    """Every scalar stays text: LLVM does not quote names such as `y` or `inf` as YAML wants."""
    notes = run(READELF, "--notes", path).split("---\n")[1:]
    documents = (yaml.load(note.split("\n...")[0], yaml.CBaseLoader) for note in notes)
    return [kernel for document in documents for kernel in document["amdhsa.kernels"]]


def differences(where: str, theirs: Any, ours: Any) -> Iterator[str]:
    if isinstance(theirs, dict):
        for key in theirs.keys() - IGNORED:
            yield from differences(where + key, theirs[key], ours.get(key[1:]))
    elif isinstance(theirs, list) and len(theirs) == len(ours or []):
        for index, item in enumerate(theirs):
            yield from differences(f"{where}[{index}]", item, ours[index])
    elif isinstance(ours, bool):
        if ours != (theirs in ("1", "true")):
            yield f"{where}: {theirs}, ours {ours}"
    elif theirs != str(ours):
        yield f"{where}: {theirs}, ours {ours}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("rocclr")
    parser.add_argument("files", nargs="+")
    args = parser.parse_args()
    objects: collections.Counter[str] = collections.Counter()
    kernels: collections.Counter[str] = collections.Counter()
    faults = 0
    for file in args.files:
        with tempfile.TemporaryDirectory() as folder:
            places = json.loads(run(args.rocclr, "inspect", "--json", "--list", file))
            paths = run(args.rocclr, "extract", file, "-o", folder).splitlines()
            for place, path in zip(places["code_objects"], paths, strict=True):
                if place["bundle"] % args.every:
                    continue
                [ours] = json.loads(run(args.rocclr, "inspect", "--json", path))["code_objects"]
                where = f"{file}: {os.path.basename(path)}: kernels"
                for difference in differences(where, readelf_kernels(path), ours["kernels"]):
                    print(difference)
                    faults += 1
                objects[place["target"]] += 1
                kernels[place["target"]] += len(ours["kernels"])
    for target, count in objects.items():
        print(f"{target}: {count} code objects, {kernels[target]} kernels")
    print(f"{faults} differences")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
