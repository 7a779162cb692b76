"""Sends NumPy arrays to the device and back, as a small script would."""

import ctypes

import numpy as np

cuda = ctypes.CDLL("libcuda.so.1")
context = ctypes.c_void_p()
assert cuda.cuInit(0) == 0
assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert cuda.cuCtxSetCurrent(context) == 0
for length in range(1, 17):
    sent = np.arange(length * 64, dtype=np.float32)
    received = np.empty_like(sent)
    address, size = ctypes.c_uint64(), ctypes.c_size_t(sent.nbytes)
    assert cuda.cuMemAlloc_v2(ctypes.byref(address), size) == 0
    assert cuda.cuMemcpyHtoD_v2(address, sent.ctypes, size) == 0
    assert cuda.cuMemcpyDtoH_v2(received.ctypes, address, size) == 0
    assert cuda.cuMemFree_v2(address) == 0
    print(received.sum())
