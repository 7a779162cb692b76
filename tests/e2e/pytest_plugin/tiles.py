"""A library on ctypes, with a mistake of each kind on request."""

import ctypes
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p

cuda = ctypes.CDLL("libcuda.so.1")
context = c_void_p()


def check(code):
    if code != 0:
        raise (MemoryError if code == 2 else RuntimeError)(f"code {code}")


def start():
    check(cuda.cuInit(0))
    check(cuda.cuDevicePrimaryCtxRetain(byref(context), 0))
    check(cuda.cuCtxSetCurrent(context))


def allocate():
    address = c_uint64()
    check(cuda.cuMemAlloc_v2(byref(address), c_size_t(4)))
    return address


def free(address):
    cuda.cuMemFree_v2(address)


class Buffer:
    address = None

    def __init__(self):
        self.address = allocate()

    def __del__(self):
        if self.address:
            free(self.address)


def fill(address, value, stream=None):
    check(cuda.cuMemsetD32Async(address, value, c_size_t(1), stream))


def new_stream():
    stream = c_void_p()
    check(cuda.cuStreamCreate(byref(stream), 1))
    return stream


def round_trip(value, mistake=None):
    address, result = allocate(), c_int()
    code = cuda.cuMemsetD32_v2(address, value, c_size_t(1))
    if code and mistake == "leak":
        check(code)
    if code and mistake == "crash":
        ctypes.string_at(0)
    if not code:
        code = cuda.cuMemcpyDtoH_v2(byref(result), address, c_size_t(4)) and mistake != "swallow"
    free(address)
    check(code)
    return result.value
