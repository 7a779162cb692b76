// What a kernel in another unit can be linked with.
extern "C" {
__device__ unsigned base = 21;
__device__ unsigned twice(unsigned value) { return 2 * value; }
}
