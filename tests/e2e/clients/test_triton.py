"""A Triton softmax and a small matrix product. Triton loads cubins, which carry their PTX.

It uses cuda-bindings for memory, so that it needs no PyTorch.
"""

import numpy as np
import triton
import triton.language as tl
from cuda.bindings import driver
from triton.backends.nvidia.driver import CudaDriver

SIDE = 32


def checked(answer):
    assert answer[0] == driver.CUresult.CUDA_SUCCESS, answer[0]
    return answer[1] if len(answer) > 1 else None


class WithoutTorch(CudaDriver):
    def __init__(self):
        self.utils = triton.backends.nvidia.driver.CudaUtils()
        self.launcher_cls = triton.backends.nvidia.driver.CudaLauncher
        self.get_device_capability = lambda device=0: (9, 0)
        self.get_current_device = lambda: 0
        self.get_current_stream = lambda device=0: 0


class Tensor:
    def __init__(self, values):
        self.values = values
        self.dtype = getattr(tl, values.dtype.name)
        self.address = checked(driver.cuMemAlloc(values.nbytes))
        checked(driver.cuMemcpyHtoD(self.address, values, values.nbytes))

    def data_ptr(self):
        return int(self.address)

    def download(self):
        checked(driver.cuMemcpyDtoH(self.values, self.address, self.values.nbytes))
        return self.values


@triton.jit
def softmax_of_product(a, b, out, side: tl.constexpr):
    places = tl.arange(0, side)[:, None] * side + tl.arange(0, side)[None, :]
    scores = tl.dot(tl.load(a + places), tl.load(b + places))
    weights = tl.exp(scores - tl.max(scores, axis=1)[:, None])
    tl.store(out + places, weights / tl.sum(weights, axis=1)[:, None])


checked(driver.cuInit(0))
checked(driver.cuCtxSetCurrent(checked(driver.cuDevicePrimaryCtxRetain(0))))
triton.runtime.driver.set_active(WithoutTorch())

a, b = np.random.default_rng(1).uniform(-1, 1, (2, SIDE, SIDE)).astype(np.float16)
out = Tensor(np.zeros((SIDE, SIDE), np.float32))
softmax_of_product[(1,)](Tensor(a), Tensor(b), out, SIDE)
weights = np.exp(a.astype(np.float64) @ b.astype(np.float64))
np.testing.assert_allclose(out.download(), weights / weights.sum(axis=1, keepdims=True), rtol=1e-4)
print("right")
