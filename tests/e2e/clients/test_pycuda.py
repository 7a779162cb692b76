"""PyCUDA's own arrays and a kernel from source. It needs PYCUDA_DEFAULT_NVCC_FLAGS=-lineinfo."""

import numpy as np
import pycuda.autoinit  # noqa: F401
from pycuda import gpuarray
from pycuda.compiler import SourceModule

values = gpuarray.to_gpu(np.arange(1000, dtype=np.int32))
module = SourceModule("__global__ void square(int* at) { at[threadIdx.x] *= at[threadIdx.x]; }")
module.get_function("square")(values, block=(1000, 1, 1))
assert gpuarray.sum(values + 1).get() == 332_834_500
print("right")
