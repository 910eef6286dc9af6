"""The emulator beside Oclgrind and PoCL, through OpenCL, with every result checked."""

import importlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness import CLIENTS, PROJECT, Place, Row, programs

random = np.random.default_rng(5)


@dataclass
class Case:
    """A launch. Its last array is its result."""

    size: tuple[int, ...]
    group: tuple[int, ...]
    arguments: list[Any]
    expected: Any


def floats(*shape: int) -> Any:
    return random.random(shape, dtype=np.float32)


def sgemm() -> Case:
    a, b = floats(256, 256), floats(256, 256)
    return Case((256, 256), (16, 16), [a, b, np.zeros_like(a), np.int32(256)], a @ b)


def saxpy() -> Case:
    x, y = floats(1 << 20), floats(1 << 20)
    return Case(x.shape, (256,), [np.float32(2), x, y], 2 * x + y)


def nbody() -> Case:
    bodies = floats(1024, 4)
    apart = bodies[None, :, :3].astype(np.float64) - bodies[:, None, :3]
    weights = bodies[:, 3] / ((apart**2).sum(axis=2) + 0.01) ** 1.5
    pull = np.pad((apart * weights[..., None]).sum(axis=1), ((0, 0), (0, 1)))
    return Case((1024,), (128,), [bodies, np.zeros_like(bodies)], pull)


def collatz() -> Case:
    n, steps = np.arange(1, 32769), np.zeros(32768, np.uint32)
    while (going := n != 1).any():
        n = np.where(going, np.where(n % 2, 3 * n + 1, n // 2), 1)
        steps += going
    return Case(steps.shape, (256,), [np.zeros_like(steps)], steps)


def histogram() -> Case:
    data = random.integers(0, 256, 1 << 21, dtype=np.uint8)
    arguments = [data, np.int32(data.size), np.zeros(256, np.uint32)]
    return Case((8192,), (256,), arguments, np.bincount(data))


def spmv() -> Case:
    starts = np.cumsum([0, *random.integers(1, 32, 1 << 16)]).astype(np.int32)
    columns = random.integers(0, 1 << 16, starts[-1], dtype=np.int32)
    values, x = floats(starts[-1]), floats(1 << 16)
    y = np.add.reduceat(values * x[columns], starts[:-1])
    return Case(x.shape, (256,), [starts, columns, values, x, np.zeros_like(x)], y)


def gaussians() -> Case:
    u = 1 - random.random((1 << 19, 2))
    normal = np.sqrt(-2 * np.log(u[:, 0])) * np.cos(2 * np.pi * u[:, 1])
    return Case(normal.shape, (256,), [u, np.zeros_like(normal)], normal)


CASES: dict[str, Callable[[], Case]] = {
    make.__name__: make for make in (sgemm, saxpy, nbody, collatz, histogram, spmv, gaussians)
}


def measure(repeats: int) -> dict[str, list[float]]:
    """The least CPU and wall time of each kernel on the first device, in milliseconds."""
    cl = importlib.import_module("pyopencl")
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    program = cl.Program(context, (CLIENTS / "kernels.cl").read_text()).build()
    best = {}
    for name, make in CASES.items():
        case, kernel, times = make(), cl.Kernel(program, name), []
        result = np.empty_like([value for value in case.arguments if value.ndim][-1])
        for _ in range(repeats):
            copied = cl.mem_flags.COPY_HOST_PTR
            values = [
                cl.Buffer(context, copied, hostbuf=v) if v.ndim else v for v in case.arguments
            ]
            kernel.set_args(*values)
            cpu, wall = time.process_time(), time.perf_counter()
            cl.enqueue_nd_range_kernel(queue, kernel, case.size, case.group)
            queue.finish()
            times.append([time.process_time() - cpu, time.perf_counter() - wall])
            cl.enqueue_copy(queue, result, [v for v in values if isinstance(v, cl.Buffer)][-1])
            tolerance = {"float32": 1e-4, "float64": 1e-12}.get(result.dtype.name, 0)
            margin = tolerance * np.abs(case.expected).max()
            np.testing.assert_allclose(result, case.expected, rtol=0, atol=margin, err_msg=name)
        best[name] = (np.min(times, axis=0) * 1e3).tolist()
    return best


def run(repeats: int, *wrapper: str, **variables: str) -> dict[str, list[float]]:
    command = [*wrapper, sys.executable, "-B", __file__, str(repeats)]
    variables |= {"PYOPENCL_NO_CACHE": "1", "OPENBLAS_NUM_THREADS": "1"}
    return dict(json.loads(subprocess.check_output(command, env=os.environ | variables)))


def rows(place: Place) -> Iterator[Row]:
    """CPU time on one thread. The note has the gain in wall time from a second one."""
    oclgrind = run(1, "oclgrind", "--num-threads", "1")
    pocl = run(9, OCL_ICD_VENDORS="pocl.icd")
    driver = str(programs()["librocclr_opencl.so"])
    for target in ("gfx1100", "gfx90a"):
        ours = {"OCL_ICD_VENDORS": driver, "ROCCLR_DEVICE": f"emu:{target}"}
        runs = [run(9, **ours, ROCCLR_EMU_THREADS=threads) for threads in "12" * 3]
        one, two = (
            {name: np.min([times[name] for times in side], axis=0).tolist() for name in CASES}
            for side in (runs[::2], runs[1::2])
        )
        for name, (cpu, wall) in one.items():
            note = f"{cpu / pocl[name][0]:.1f} times PoCL's; two threads gain {wall / two[name][1]:.2f}"
            yield Row(f"{name} on {target}", "OpenCL", cpu, "Oclgrind", oclgrind[name][0], note)

    source = PROJECT / "examples/kernels/saxpy.cl"
    for size in (1 << 10, 1 << 20):
        buffer = f"<size={4 * size} float fill=1>"
        launch = [source, "saxpy", f"{size} 1 1", "256 1 1", "<size=4 float> 2"]
        (place.folder / "saxpy.sim").write_text("\n".join(map(str, [*launch, buffer, buffer, ""])))
        arguments = ["run", str(source), f"-g{size}", "-l256", "2"]
        arguments += [f"fill:{size}:1"] * 2
        job = f"build and run saxpy of {size:,} floats, whole process"
        yield place.race(job, arguments, ["oclgrind-kernel", "saxpy.sim"])


if __name__ == "__main__":
    print(json.dumps(measure(int(sys.argv[1]))))
