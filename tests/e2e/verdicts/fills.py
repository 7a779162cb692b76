"""A ctypes program that leaves one of its calls unchecked."""

import ctypes

cuda = ctypes.CDLL("libcuda.so.1")
context, words, values = ctypes.c_void_p(), ctypes.c_uint64(), (ctypes.c_uint * 2)()


def put(index: int) -> object:
    return cuda.cuMemsetD32_v2(ctypes.c_uint64(words.value + 4 * index), 7, ctypes.c_size_t(1))


assert cuda.cuInit(0) == 0
assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert cuda.cuCtxSetCurrent(context) == 0
assert cuda.cuMemAlloc_v2(ctypes.byref(words), ctypes.c_size_t(8)) == 0
assert put(0) == 0
put(1)  # unchecked
assert cuda.cuMemcpyDtoH_v2(values, words, ctypes.c_size_t(8)) == 0
print(*values)
