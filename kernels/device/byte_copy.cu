#include "copy_plan.h"
#include "vector.cuh"

namespace misfire::device {
namespace {

using Chunk = Quad<std::uint32_t>;

/// The 16 bytes that start `skew` bytes into `aligned`.
__device__ Chunk load_skewed(const std::uint32_t* aligned, unsigned skew) {
  const Chunk first = load_vector<4>(aligned);
  if (skew == 0) return first;
  const Chunk second = load_vector<4>(aligned + 4);
  std::uint32_t words[]{first.at[0],  first.at[1],  first.at[2],  first.at[3],
                        second.at[0], second.at[1], second.at[2], second.at[3]};
  // An index that is not a constant would move the words from registers to local memory.
  for (int i = 0; i < 6; ++i) words[i] = (skew & 8) != 0 ? words[i + 2] : words[i];
  for (int i = 0; i < 5; ++i) words[i] = (skew & 4) != 0 ? words[i + 1] : words[i];
  Chunk chunk;
  for (int i = 0; i < 4; ++i) chunk.at[i] = __funnelshift_r(words[i], words[i + 1], 8 * (skew & 3));
  return chunk;
}

}  // namespace

extern "C" __global__ void copy_bytes(std::uint8_t* __restrict__ target,
                                      const std::uint8_t* __restrict__ source, CopyPlan plan) {
  const std::size_t index = thread_index();
  if (index < plan.chunks) {
    const std::size_t offset = plan.head_bytes + index * kChunkBytes;
    const unsigned skew = reinterpret_cast<std::uintptr_t>(source + plan.head_bytes) % kChunkBytes;
    store_vector<4>(reinterpret_cast<std::uint32_t*>(target + offset),
                    load_skewed(reinterpret_cast<const std::uint32_t*>(source + offset - skew), skew));
  }
  if (index < plan.head_bytes + plan.tail_bytes) {
    const std::size_t offset = index < plan.head_bytes ? index : index + plan.chunks * kChunkBytes;
    target[offset] = source[offset];
  }
}

}  // namespace misfire::device
