extern "C" __global__ void scale(int* values) { values[threadIdx.x] = values[threadIdx.x] * FACTOR + OFFSET; }
