"""Builds, links and cache hits beside AMD's stack on the same comgr, with the code compared.

In a root the peers are the real ROCclr and hiprtc. Otherwise they are conda-forge's hiprtc, and
ROCclr's sequence of actions on that comgr.
"""

import shutil
import statistics
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from harness import PROJECT, TOOLCHAIN, Place, Row, package, programs

TARGET = "gfx1100"
# The HIP runtime's stand-in names this GPU, and AMD's hiprtc links only for the current one.
HIP_LINK_TARGET = "gfx90a:sramecc+:xnack-"
ROUNDS = 7
LANGUAGES = {"cl": "OpenCL", "hip": "HIP"}
SAXPY = {
    "cl": "kernel void saxpyN(global float *y, global const float *x, float a) {\n"
    "  size_t i = get_global_id(0);\n  y[i] += a * x[i] + N;\n}\n",
    "hip": 'extern "C" __global__ void saxpyN(float *y, const float *x, float a) {\n'
    "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n  y[i] += a * x[i] + N;\n}\n",
}


@dataclass
class Side:
    """A timer, or our command, and the variables that make it ours or the peer's."""

    name: str
    program: Path
    variables: dict[str, str]
    stage: str = "build"

    def but(self, **variables: str) -> "Side":
        return replace(self, variables=self.variables | variables)


@dataclass
class Job:
    files: list[str]
    threads: int = 1
    options: str = ""
    target: str = TARGET


@dataclass
class Run:
    """One process: its times in milliseconds, and what it made of each file."""

    builds: dict[str, float]
    process: float
    outputs: dict[str, bytes]


def machine_code(data: bytes) -> list[bytes]:
    """The instructions, descriptors, constants and metadata of a code object."""
    (table,) = struct.unpack_from("<Q", data, 40)
    count, names = struct.unpack_from("<HH", data, 60)
    sections = [struct.unpack_from("<I20xQQ", data, table + 64 * i) for i in range(count)]
    wanted = (b".text\0", b".rodata\0", b".note\0")
    return [
        data[offset : offset + size]
        for name, offset, size in sections
        if data.startswith(wanted, sections[names][1] + name)
    ]


class Builds:
    def __init__(self, place: Place) -> None:
        self.place = place
        self.own = {name: place.bring(programs()[name]) for name in ("rocclr", "timer")}
        for name in ("opencl", "hiprtc"):
            self.own[name] = place.bring(programs()[f"librocclr_{name}.so"])
        self.ours = {"ROCCLR_CACHE": "0", "ROCCLR_CACHE_DIR": str(place.inside / "cache")}
        self.peer = {"AMD_COMGR_CACHE": "0", "AMD_COMGR_CACHE_DIR": str(place.inside / "peer")}
        self.hip_flags: list[str | Path] = [f"-I{PROJECT}/hiprtc/include", "-lhiprtc"]
        if place.root:
            # Link to ours, which has the same symbols, and let the loader find AMD's by that name.
            amds = next(place.root.glob("usr/lib/*/libhiprtc.so.?"))
            (place.folder / "libhiprtc.so").symlink_to("/" / amds.relative_to(place.root))
            (place.folder / "stand-in").mkdir()
            shutil.copy(programs()["librocclr_hiprtc.so"], place.folder / "stand-in/libhiprtc.so")
            self.hip_flags += [f"-L{place.folder}/stand-in", f"-Wl,-rpath,{place.inside}"]
        else:
            self.ours["ROCCLR_COMGR"] = str(TOOLCHAIN)
            self.hip_flags += [f"-L{TOOLCHAIN}/lib", f"-Wl,-rpath,{TOOLCHAIN}/lib"]

    def sides(self, language: str, stage: str = "build") -> list[Side]:
        """The peer, then each of our interfaces."""
        function = {"link": "link_object"}.get(stage, stage)
        common = [f"{language}-{stage}", f"-DSTAGE={function}", "timer.c"]
        if language == "cl":
            timer = self.place.cc(*common, "opencl.c", "-lOpenCL")
            native = Side("OpenCL", timer, self.ours | {"OCL_ICD_VENDORS": str(self.own["opencl"])})
            peer = Side("ROCclr", timer, self.peer) if self.place.root else self.comgr_actions()
        else:
            timer = self.place.cc(*common, "hiprtc.c", *self.hip_flags)
            flags = ["-shared", "-fPIC", "-Wl,-soname,libamdhip64.so"]
            runtime = self.place.cc("runtime.so", PROJECT / "hiprtc/tests/it/runtime.c", *flags)
            preloaded = {"LD_PRELOAD": f"{runtime}:{self.own['hiprtc']}"}
            native = Side("hiprtc", timer, self.ours | preloaded)
            peer = Side("hiprtc", timer, self.peer | {"LD_PRELOAD": str(runtime)})
        rust = Side("Rust", self.own["timer"], self.ours | {"STAGE": stage})
        return [peer, native, rust, Side("CLI", self.own["rocclr"], self.ours, stage)]

    def comgr_actions(self) -> Side:
        headers = f'-DCLANG_HEADERS="{next(TOOLCHAIN.glob("lib/clang/*/include"))}"'
        flags = [headers, f"-I{TOOLCHAIN}/include/amd_comgr", "-DSTAGE=build", "-lamd_comgr"]
        flags += [f"-L{TOOLCHAIN}/lib", f"-Wl,-rpath,{TOOLCHAIN}/lib"]
        return Side("ROCclr's actions", self.place.cc("comgr", "timer.c", "comgr.c", *flags), {})

    def run(self, side: Side, job: Job) -> Run:
        output = self.place.folder / "output"
        output.mkdir()
        if side.name == "CLI":
            command = [side.stage, "-t", job.target, f"-j{job.threads}", f"--options={job.options}"]
            command += ["--keep-going", "-o", "output/"]
        else:
            command = [job.target, str(job.threads), job.options, "output"]
        # The command fails if any file does, and the comparison shows which.
        checked = side.name != "CLI"
        text, process = self.place.run(
            [side.program, *command, *job.files], side.variables, checked
        )
        outputs = {path.name.split(".")[0]: path.read_bytes() for path in output.iterdir()}
        shutil.rmtree(output)
        lines = (line.split() for line in text.splitlines() if checked)
        return Run({name.split(".")[0]: float(ms) for name, ms in lines}, process, outputs)

    def compare(
        self, title: str, sides: list[Side], job: Job, rounds: int = ROUNDS, first: bool = False
    ) -> Iterator[Row]:
        """Runs the sides by turns. A title with "process" keeps each side's best whole process,
        and any other the median of each file's best time."""
        whole = "process" in title
        sides = [side for side in sides if whole or side.name != "CLI"]
        runs: list[list[Run]] = [[] for _ in sides]
        for _ in range(rounds):
            for side, kept in zip(sides, runs, strict=True):
                if first:
                    shutil.rmtree(self.place.folder / "cache", ignore_errors=True)
                kept.append(self.run(side, job))
        wanted = runs[0][0].outputs

        def best(kept: list[Run]) -> float:
            if whole:
                return min(run.process for run in kept)
            built = wanted.keys() & kept[0].builds.keys()
            return statistics.median(min(run.builds[name] for run in kept) for name in built)

        for side, kept in zip(sides[1:], runs[1:], strict=True):
            got = kept[0].outputs
            same = sum(n in got and machine_code(got[n]) == machine_code(wanted[n]) for n in wanted)
            note = f"same code in {same} of {len(wanted)}"
            yield Row(title, side.name, best(kept), sides[0].name, best(runs[0]), note)

    def saxpys(self, language: str, files: int, kernels: int = 1) -> list[str]:
        names = [f"saxpy{kernels}x{file}.{language}" for file in range(files)]
        for file, name in enumerate(names):
            numbers = range(file * kernels + 1, (file + 1) * kernels + 1)
            text = "".join(SAXPY[language].replace("N", str(number)) for number in numbers)
            (self.place.folder / name).write_text(text)
        return names

    def bring(self, files: Iterable[Path]) -> list[str]:
        return [self.place.bring(path).name for path in sorted(files)]

    def warm(self, title: str, sides: list[Side], job: Job) -> Iterator[Row]:
        """Only comgr 3 has a cache."""
        if self.place.root:
            cached = [side.but(ROCCLR_CACHE="1", AMD_COMGR_CACHE="1") for side in sides]
            for side in cached:
                self.run(side, job)
            yield from self.compare(f"{title}, caches warm, whole process", cached, job)

    def links(self, language: str, kernels: int) -> Iterator[Row]:
        """Every side links the object that the peer compiled."""
        target = TARGET if language == "cl" else HIP_LINK_TARGET
        job = Job(self.saxpys(language, 5, kernels), target=target)
        objects = self.run(self.sides(language, "compile")[0], job).outputs
        for name, data in objects.items():
            (self.place.folder / f"{name}.o").write_bytes(data)
        job.files = sorted(f"{name}.o" for name in objects)
        sides = self.sides(language, "link")
        title = f"link {kernels} {LANGUAGES[language]} kernel{'s' * (kernels > 1)}"
        yield from self.compare(title, sides, job)
        yield from self.compare(
            f"{title}, whole process", sides[::3], replace(job, files=job.files[:1])
        )


def generated(place: Place) -> Iterator[Row]:
    builds = Builds(place)
    for language, name in LANGUAGES.items():
        sides, small = builds.sides(language), builds.saxpys(language, 15)
        one, title = Job(small[:1]), f"build a small {name} kernel"
        yield from builds.compare(f"{title}, first process ever", sides[:2], one, first=True)
        yield from builds.compare(f"{title}, whole process", sides, one, 15)
        yield from builds.compare(title, sides, Job(small), 25)
        yield from builds.warm(title, sides, one)
        for count in (100, 1000):
            job = Job(builds.saxpys(language, 1, count))
            yield from builds.compare(f"build {count} {name} kernels in a file", sides[:2], job, 2)
        for count in (1, 100) if place.root or language == "hip" else ():
            yield from builds.links(language, count)


def real(place: Place) -> Iterator[Row]:
    builds = Builds(place)
    sides = builds.sides("cl")
    piglit = next(Path("/usr/lib").glob("*/piglit"))
    folders = [piglit / "tests/cl/program/execute", piglit / "generated_tests/cl"]
    kernels = sorted(path for folder in folders for path in folder.rglob("*.cl"))[::6]
    for number, path in enumerate(kernels):
        shutil.copy(path, place.folder / f"piglit{number}.cl")
    job = Job([f"piglit{number}.cl" for number in range(len(kernels))])
    yield from builds.compare("build every sixth piglit kernel, median", sides[:2], job)

    job = Job(builds.bring(package("ufo-filters-data").glob("usr/share/ufo/*.cl")), options="-I.")
    yield from builds.compare("build UFO's filters, median", sides[:2], job)

    folder = package("darktable") / "usr/share/darktable/kernels"
    builds.bring(folder.iterdir())
    lines = (folder / "programs.conf").read_text().splitlines()
    names = [line.split()[0] for line in lines if ".cl" in line and not line.startswith("#")]
    job = Job(names, 2, "-cl-std=CL2.0 -I.")
    yield from builds.compare("build darktable on two threads, whole process", sides, job)
    yield from builds.warm("build darktable on two threads", sides, job)
    one, two = (
        min(builds.run(sides[1], replace(job, threads=threads)).process for _ in range(2))
        for threads in (1, 2)
    )
    yield Row("build darktable on two threads, against one", "OpenCL", two, "ourselves", one)
