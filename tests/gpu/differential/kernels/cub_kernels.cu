// CUB's block and warp primitives.
#include "results.cuh"

#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

constexpr int kThreads = 64;

KERNEL(cub_warp_reduce) {
  using Reduce = cub::WarpReduce<Word>;
  __shared__ Reduce::TempStorage storage[kThreads / 32];
  const Word value = in[threadIdx.x];
  const bool is_head = lane() == 0 || in[threadIdx.x + 64] % 5 == 0;
  const Word sum = Reduce{storage[threadIdx.x / 32]}.Sum(value);
  const Word segment = Reduce{storage[threadIdx.x / 32]}.HeadSegmentedSum(value, is_head);
  Results{out}(lane() == 0 ? sum : 0, is_head ? segment : 0);
}

KERNEL(cub_warp_scan) {
  using Scan = cub::WarpScan<Wide, 16>;
  __shared__ Scan::TempStorage storage[kThreads / 16];
  Wide sum, total;
  Scan{storage[threadIdx.x / 16]}.ExclusiveSum(in[threadIdx.x], sum, total);
  Results{out}(sum, total);
}

KERNEL(cub_block_reduce) {
  using Reduce = cub::BlockReduce<float, kThreads>;
  __shared__ Reduce::TempStorage storage;
  const float sum = Reduce{storage}.Sum(static_cast<float>(in[thread_in_grid()]), 50);
  if (threadIdx.x == 0) Results{out}(sum);
}

KERNEL(cub_block_scan) {
  using Scan = cub::BlockScan<Word, kThreads>;
  __shared__ Scan::TempStorage storage;
  Word values[2] = {in[2 * threadIdx.x], in[2 * threadIdx.x + 1]};
  Scan{storage}.InclusiveSum(values, values);
  Results{out}(values[0], values[1]);
}

KERNEL(cub_block_radix_sort) {
  using Sort = cub::BlockRadixSort<int, kThreads, 2, Word>;
  __shared__ Sort::TempStorage storage;
  int keys[2] = {static_cast<int>(in[threadIdx.x]), static_cast<int>(in[threadIdx.x + 64])};
  Word values[2] = {threadIdx.x, threadIdx.x + 64};
  Sort{storage}.Sort(keys, values);
  Results{out}(keys[0], keys[1], values[0], values[1]);
}
