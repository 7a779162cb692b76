extern "C" __global__ void square(unsigned* values) { values[threadIdx.x] *= values[threadIdx.x]; }
