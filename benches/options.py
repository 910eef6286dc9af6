"""Option strings of three sizes beside the real ROCclr, which has no call that only parses."""

from collections.abc import Iterator

from builds import TARGET
from harness import Place, Row, programs

USUAL = "-w -cl-std=CL2.0 -cl-fast-relaxed-math -fno-bin-source -I /opt/kernels -DAMD=1"


def rows(place: Place) -> Iterator[Row]:
    extras = (0, 100, 5000)
    strings = [USUAL + "".join(f" -DPARAMETER_{n}=64" for n in range(extra)) for extra in extras]
    timer = place.cc("options", "options.c", "-lOpenCL")
    driver = place.bring(programs()["librocclr_opencl.so"])
    sides = {
        "ROCclr": (timer, {"AMD_COMGR_CACHE": "0"}),
        "OpenCL": (timer, {"OCL_ICD_VENDORS": str(driver), "ROCCLR_CACHE_DIR": "cache"}),
        "Rust": (place.bring(programs()["timer"]), {"STAGE": "options"}),
    }
    times = {
        name: [float(us) / 1e3 for us in place.run([program, TARGET, *strings], env)[0].split()]
        for name, (program, env) in sides.items()
    }
    for index, extra in enumerate(extras):
        for name in ("OpenCL", "Rust"):
            job = f"parse {extra + 6} options"
            yield Row(job, name, times[name][index], "ROCclr", times["ROCclr"][index])
