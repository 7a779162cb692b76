"""Finds the GPU that a run is about."""

import ctypes
from dataclasses import dataclass
from pathlib import Path


class NoGpu(Exception):
    """Says why there is nothing to run on."""


@dataclass(frozen=True)
class Gpu:
    name: str
    driver: str
    cuda: str

    def __str__(self) -> str:
        return f"{self.name}, driver {self.driver} (CUDA {self.cuda})"


def driver_release() -> str:
    release = ctypes.create_string_buffer(80)
    try:
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
    except OSError:
        return "unknown"
    known = nvml.nvmlInit_v2() == 0 and nvml.nvmlSystemGetDriverVersion(release, len(release)) == 0
    return release.value.decode() if known else "unknown"


def find_gpu() -> Gpu:
    """Device 0. The driver stays open, which spares each later process the time to wake the GPU."""
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise NoGpu(f"no CUDA driver: {error}") from None
    if "libmisfire-fallback" in Path("/proc/self/maps").read_text():
        raise NoGpu("libcuda.so.1 is Misfire's drop-in, not a real driver")
    name = ctypes.create_string_buffer(256)
    version = ctypes.c_int()
    code = (
        cuda.cuInit(0)
        or cuda.cuDeviceGetName(name, len(name), 0)
        or cuda.cuDriverGetVersion(ctypes.byref(version))
    )
    if code != 0:
        raise NoGpu(f"the driver gave error {code}; check nvidia-smi and CUDA_VISIBLE_DEVICES")
    return Gpu(name.value.decode(), driver_release(), f"{version.value // 1000}.{version.value % 1000 // 10}")
