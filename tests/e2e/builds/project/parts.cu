__device__ int base = 21;

__device__ int twice(int value) { return 2 * value; }
