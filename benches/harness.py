"""What every part of the benchmark shares: programs, inputs, a working folder, and rows."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
CLIENTS = PROJECT / "benches/clients"
TARGET_FOLDER = PROJECT / os.environ.get("CARGO_TARGET_DIR", "target")
TOOLCHAIN = Path(os.environ.get("XDG_DATA_HOME", Path.home() / ".local/share"), "rocclr/toolchain")
Command = Sequence[str | Path]


@dataclass
class Row:
    """One job, timed on both sides in milliseconds."""

    job: str
    interface: str
    ours: float
    peer_name: str
    peer: float
    note: str = ""


@cache
def programs() -> dict[str, Path]:
    """Our release builds and Rust clients, by file name or the client's name."""
    packages = [f"--package=rocclr{name}" for name in ("", "-cli", "-opencl", "-hiprtc", "-elfio")]
    command = ["cargo", "build", "--quiet", "--release", "--lib", "--bins", *packages]
    command += ["--bench=calls", "--bench=timer", "--bench=metadata"]
    command.append("--message-format=json-render-diagnostics")
    found = {}
    for line in subprocess.check_output(command, cwd=PROJECT).splitlines():
        message = json.loads(line)
        if message.get("executable"):
            found[message["target"]["name"]] = Path(message["executable"])
        found |= {Path(name).name: Path(name) for name in message.get("filenames", [])}
    return found


def package(name: str) -> Path:
    """The files of a Debian package, which is unpacked once and not installed."""
    folder = TARGET_FOLDER / "bench-inputs" / name
    if not folder.exists():
        download = folder.with_name(f"{name}.partial")
        shutil.rmtree(download, ignore_errors=True)
        download.mkdir(parents=True)
        subprocess.run(["apt-get", "download", name], cwd=download, check=True, capture_output=True)
        subprocess.run(["dpkg-deb", "-x", *download.glob("*.deb"), download / "files"], check=True)
        (download / "files").rename(folder)
        shutil.rmtree(download)
    return folder


class Place:
    """A working folder. Its commands run inside `root`, if there is one."""

    def __init__(self, folder: Path, root: Path | None) -> None:
        self.folder, self.root = folder, root
        self.inside = "/" / folder.relative_to(root or "/")

    def bring(self, file: Path) -> Path:
        """Copies a file in, and gives its path as commands see it."""
        return self.inside / Path(shutil.copy(file, self.folder)).name

    def cc(self, name: str, *arguments: str | Path) -> Path:
        """Compiles a client."""
        flags = ["-O2", "-Wall", "-Wextra", "-Werror", "-pthread"]
        subprocess.run(
            ["cc", *flags, "-o", self.folder / name, *arguments], cwd=CLIENTS, check=True
        )
        return self.inside / name

    def run(
        self, command: Command, variables: dict[str, str], check: bool = True
    ) -> tuple[str, float]:
        """A command's standard output, and its wall time in milliseconds."""

        def enter() -> None:
            os.chroot(self.root or "/")
            os.chdir(self.inside)

        start = time.perf_counter()
        done = subprocess.run(
            command,
            env=variables,
            cwd=self.folder,
            preexec_fn=enter if self.root else None,
            capture_output=True,
            check=False,
        )
        elapsed = (time.perf_counter() - start) * 1e3
        if check and done.returncode:
            raise RuntimeError(f"{command}: {done.stderr.decode(errors='replace')}")
        return done.stdout.decode(errors="replace"), elapsed

    def race(self, job: str, arguments: Command, peer: Command, rounds: int = 7) -> Row:
        """Runs our command and a peer's by turns, and keeps the best wall time of each."""

        def timed(command: Command) -> float:
            quiet = subprocess.DEVNULL
            variables = os.environ | {"ROCCLR_CACHE": "0"}
            start = time.perf_counter()
            subprocess.run(
                command, cwd=self.folder, env=variables, stdout=quiet, stderr=quiet, check=True
            )
            return (time.perf_counter() - start) * 1e3

        times = [(timed([programs()["rocclr"], *arguments]), timed(peer)) for _ in range(rounds)]
        ours, theirs = (min(side) for side in zip(*times, strict=True))
        return Row(job, "CLI", ours, str(peer[0]), theirs)
