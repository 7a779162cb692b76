"""A Numba kernel with shared memory, a barrier and an atomic."""

import numpy as np
from numba import cuda, float32

THREADS = 128


@cuda.jit
def sum_of_squares(values, total):
    squares = cuda.shared.array(THREADS, float32)
    index = cuda.grid(1)
    squares[cuda.threadIdx.x] = values[index] ** 2 if index < values.size else 0
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        for square in squares:
            cuda.atomic.add(total, 0, square)


total = cuda.to_device(np.zeros(1))
sum_of_squares[8, THREADS](cuda.to_device(np.arange(1000, dtype=np.float32)), total)
assert total.copy_to_host()[0] == 332_833_500
print("right")
