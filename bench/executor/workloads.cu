#include "workloads.h"

#include <mma.h>

using misfire::workloads::Images;
using misfire::workloads::kTile;

template <void work(Images, int, int)>
__device__ void at_this_thread(Images images) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < images.width && y < images.height) work(images, x, y);
}

extern "C" __global__ void arithmetic(Images images) {
  at_this_thread<misfire::workloads::arithmetic>(images);
}
extern "C" __global__ void stencil(Images images) { at_this_thread<misfire::workloads::stencil>(images); }
extern "C" __global__ void transpose(Images images) { at_this_thread<misfire::workloads::transpose>(images); }

__device__ int element_of(Images images) {
  return (blockIdx.y * blockDim.y + threadIdx.y) * images.width + blockIdx.x * blockDim.x + threadIdx.x;
}

extern "C" __global__ void functions(Images images) {
  const float x = images.in[element_of(images)];
  images.out[element_of(images)] = __expf(x) + __logf(x + 1) * __cosf(x) + rsqrtf(x + 2);
}

extern "C" __global__ void halves(Images images) {
  __half x = images.in[element_of(images)];
  for (int step = 0; step < misfire::workloads::kHalfSteps; ++step)
    x = __hfma(x, __half{0.75F}, __half{0.5F});
  images.out[element_of(images)] = x;
}

extern "C" __global__ void histogram(Images images) {
  atomicAdd(images.out + static_cast<int>(images.in[element_of(images)] * misfire::workloads::kBins), 1.0F);
}

/// A block has kTile by kTile threads.
template <class Element>
__device__ void load_tiles(const Images& square, int start, Element (&left)[kTile][kTile],
                           Element (&right)[kTile][kTile]) {
  left[threadIdx.y][threadIdx.x] =
      square.in[(blockIdx.y * kTile + threadIdx.y) * square.width + start + threadIdx.x];
  right[threadIdx.y][threadIdx.x] =
      square.in[(start + threadIdx.y) * square.width + blockIdx.x * kTile + threadIdx.x];
  __syncthreads();
}

extern "C" __global__ void product(Images square) {
  __shared__ float left[kTile][kTile];
  __shared__ float right[kTile][kTile];
  float sum = 0;
  for (int start = 0; start < square.width; start += kTile) {
    load_tiles(square, start, left, right);
    for (int k = 0; k < kTile; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  square.out[element_of(square)] = sum;
}

/// The same with matrix instructions, which the block's first warp runs.
extern "C" __global__ void matrix_product(Images square) {
  namespace wmma = nvcuda::wmma;
  __shared__ alignas(32) __half left[kTile][kTile];
  __shared__ alignas(32) __half right[kTile][kTile];
  wmma::fragment<wmma::matrix_a, kTile, kTile, kTile, __half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, kTile, kTile, kTile, __half, wmma::row_major> b;
  wmma::fragment<wmma::accumulator, kTile, kTile, kTile, float> sum;
  wmma::fill_fragment(sum, 0);
  const bool is_first_warp = threadIdx.y * kTile < warpSize;
  for (int start = 0; start < square.width; start += kTile) {
    load_tiles(square, start, left, right);
    if (is_first_warp) {
      wmma::load_matrix_sync(a, left[0], kTile);
      wmma::load_matrix_sync(b, right[0], kTile);
      wmma::mma_sync(sum, a, b, sum);
    }
    __syncthreads();
  }
  float* const corner = square.out + (blockIdx.y * square.width + blockIdx.x) * kTile;
  if (is_first_warp) wmma::store_matrix_sync(corner, sum, square.width, wmma::mem_row_major);
}
