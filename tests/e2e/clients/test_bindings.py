"""Compiles a kernel with NVRTC and runs it through cuda-bindings, and then through cuda-core."""

import ctypes

import numpy as np
from cuda.bindings import driver, nvrtc
from cuda.core import Device, LaunchConfig, Program, ProgramOptions, launch

SOURCE = """extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}"""
COUNT = 1000
X = np.arange(COUNT, dtype=np.float32)


def ok(answer):
    code, *values = answer
    assert code.value == 0, code
    return values[0] if values else None


def upload(stream):
    memory = ok(driver.cuMemAllocAsync(X.nbytes, stream))
    ok(driver.cuMemcpyHtoDAsync(memory, X, X.nbytes, stream))
    return memory


def check(memory, stream):
    y = np.empty_like(X)
    ok(driver.cuMemcpyDtoHAsync(y, memory, y.nbytes, stream))
    ok(driver.cuStreamSynchronize(stream))
    assert (y == 4 * X).all()


def with_bindings():
    program = ok(nvrtc.nvrtcCreateProgram(SOURCE.encode(), b"saxpy.cu", 0, [], []))
    ok(nvrtc.nvrtcCompileProgram(program, 1, [b"--gpu-architecture=compute_75"]))
    ptx = b" " * ok(nvrtc.nvrtcGetPTXSize(program))
    ok(nvrtc.nvrtcGetPTX(program, ptx))

    ok(driver.cuInit(0))
    context = ok(driver.cuCtxCreate(None, 0, ok(driver.cuDeviceGet(0))))
    library = ok(driver.cuLibraryLoadData(ptx, [], [], 0, [], [], 0))
    kernel = ok(driver.cuKernelGetFunction(ok(driver.cuLibraryGetKernel(library, b"saxpy"))))
    stream = ok(driver.cuStreamCreate(0))
    x, y = upload(stream), upload(stream)
    arguments = ((3.0, x, y, COUNT), (ctypes.c_float, None, None, ctypes.c_int))
    ok(driver.cuLaunchKernel(kernel, 8, 1, 1, 128, 1, 1, 0, stream, arguments, 0))
    check(y, stream)
    ok(driver.cuCtxDestroy(context))


def with_core():
    device = Device()
    device.set_current()
    stream = device.create_stream()
    kernel = Program(SOURCE, "c++", ProgramOptions(arch="compute_75")).compile("ptx").get_kernel("saxpy")
    x, y = (device.allocate(X.nbytes, stream=stream) for _ in range(2))
    for buffer in (x, y):
        ok(driver.cuMemcpyHtoDAsync(buffer.handle, X, X.nbytes, stream.handle))
    launch(stream, LaunchConfig(grid=8, block=128), kernel, np.float32(3), x, y, np.int32(COUNT))
    check(y.handle, stream.handle)


with_bindings()
with_core()
print("right")
