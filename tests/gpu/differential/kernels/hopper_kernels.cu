// What the toolkit's libraries make of barriers, clusters and tensor cores. Older targets get no kernels.
#if __CUDA_ARCH__ >= 900
#include "results.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <mma.h>

#include <cuda/barrier>
#include <cuda/pipeline>

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace groups = cooperative_groups;
using Barrier = cuda::barrier<cuda::thread_scope_block>;

KERNEL(whole_grid_meets) {
  const groups::grid_group grid = groups::this_grid();
  Word value = in[thread_in_grid()] + grid.is_valid();
  for (Word round = 0; round < 4; ++round) {
    Word* const results = out + round * grid_threads();
    results[thread_in_grid()] = value;
    grid.sync();
    value = value * 3 + results[(thread_in_grid() + 211) % grid_threads()];
  }
}

KERNEL(large_tiles) {
  const groups::thread_block block = groups::this_thread_block();
  const auto half = groups::tiled_partition<128>(block);
  const auto quarter = groups::tiled_partition<64>(half);
  const Word value = in[thread_in_grid()];
  const Word sum = groups::reduce(half, value, groups::plus<Word>{});
  const Word prefix = groups::inclusive_scan(quarter, value);
  const Word shared = half.shfl(value, 77);
  const Word any = quarter.any(value % 64 == 0);
  Results{out}(sum, prefix, shared, any, quarter.meta_group_rank());
}

KERNEL(split_barrier) {
  __shared__ Barrier barrier;
  __shared__ Word ring[100];
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  Word value = in[thread_in_grid()];
  for (Word round = 0; round < 5; ++round) {
    const Word present = blockDim.x - 7 * round;
    ring[threadIdx.x] = value;
    barrier.wait(barrier.arrive());
    value += ring[(threadIdx.x + 41) % present];
    if (threadIdx.x >= present - 7) {
      barrier.arrive_and_drop();
      break;
    }
    barrier.arrive_and_wait();
  }
  Results{out}(value);
}

KERNEL(staged_pipeline) {
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  __shared__ alignas(16) Word stages[2][128];
  const groups::thread_block block = groups::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  Word sum = 0;
  for (Word used = 0, fetched = 0; used < 6; ++used) {
    for (; fetched < 6 && fetched < used + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], in + 128 * (fetched + blockIdx.x), sizeof stages[0],
                         pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    sum = sum * 5 + stages[used % 2][127 - threadIdx.x];
    pipeline.consumer_release();
  }
  Results{out}(sum);
}

KERNEL(copy_onto_a_barrier) {
  __shared__ Barrier barrier;
  __shared__ alignas(16) Word tile[128];
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  const groups::thread_block block = groups::this_thread_block();
  cuda::memcpy_async(block, tile, in + 64 * blockIdx.x, cuda::aligned_size_t<16>{256}, barrier);
  cuda::memcpy_async(block, tile + 64, in + 301, cuda::aligned_size_t<4>{256}, barrier);
  barrier.arrive_and_wait();
  Results{out}(tile[63 - threadIdx.x], tile[127 - threadIdx.x]);
}

KERNEL(cluster_places) {
  __shared__ Word own;
  const groups::cluster_group cluster = groups::this_cluster();
  const auto packed = [](dim3 id) { return id.x | id.y << 8 | id.z << 16; };
  own = in[packed(blockIdx) % 4093];
  cluster.sync();
  Word* const next = cluster.map_shared_rank(hidden(&own), (cluster.block_rank() + 1) % cluster.num_blocks());
  const bool is_same = cluster.map_shared_rank(hidden(&own), cluster.block_rank()) == &own;
  Results{out}(
      packed(cluster.block_index()), packed(cluster.dim_blocks()), packed(__clusterIdx()),
      packed(__clusterGridDimInClusters()), cluster.thread_rank(), *next, cluster.query_shared_rank(next),
      is_same + 2 * __clusterDimIsSpecified() + 4 * __isCtaShared(next) + 8 * __isClusterShared(next));
  cluster.sync();
}

extern "C" __global__ void __cluster_dims__(4, 1, 1) cluster_histogram(const Word* in, Word* out) {
  __shared__ Word bins[64];
  __shared__ const Word* published;
  const groups::cluster_group cluster = groups::this_cluster();
  bins[threadIdx.x] = 0;
  published = bins;
  auto token = cluster.barrier_arrive();
  const Word value = in[thread_in_grid() + 100];
  cluster.barrier_wait(std::move(token));
  atomicAdd(cluster.map_shared_rank(bins, value / 64 % 4) + value % 64, value >> 24);
  cluster.sync();
  Results{out}(bins[threadIdx.x],
               (*cluster.map_shared_rank(&published, 3 - cluster.block_rank()))[threadIdx.x]);
  cluster.sync();
}

__device__ __noinline__ Word sum_on_the_stack(Word seed, Word depth) {
  const Word count = 1 + seed % 7;
  auto* const cells = static_cast<Word*>(alloca(count * sizeof(Word)));
  for (Word index = 0; index < count; ++index) cells[index] = seed + index;
  const Word below = seed % 2 == 0 && depth != 0 ? sum_on_the_stack(seed / 3, depth - 1) : seed;
  auto* const later = static_cast<Word*>(alloca(count * sizeof(Word)));
  for (Word index = 0; index < count; ++index) later[index] = below * index;
  return cells[below % count] + later[seed / 8 % count];
}

KERNEL(growing_stack) { Results{out}(sum_on_the_stack(in[threadIdx.x], 3)); }

KERNEL(fragments_of_the_library) {
  namespace wmma = nvcuda::wmma;
  __shared__ alignas(32) __half factors[32 * 24];
  for (Word index = threadIdx.x; index < 32 * 24; index += 32)
    factors[index] = (in[index + 20] % 2001) / 700.0F - 1.5F;
  __syncwarp();
  wmma::fragment<wmma::matrix_a, 32, 8, 16, __half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 32, 8, 16, __half, wmma::row_major> b;
  wmma::fragment<wmma::accumulator, 32, 8, 16, float> sum;
  wmma::fill_fragment(sum, 0.3F);
  for (Word step = 0; step < 2; ++step) {
    wmma::load_matrix_sync(a, factors, 16 + 8 * step);
    wmma::load_matrix_sync(b, factors + 16 * step, 24);
    wmma::mma_sync(sum, a, b, sum);
  }
  wmma::store_matrix_sync(reinterpret_cast<float*>(out) + 256, sum, 32, wmma::mem_col_major);
  Results results{out};
  for (const float element : sum.x) results(element);
}
#endif
