// Threads that work together: collectives, barriers, contended atomics and waiting.
#include "results.cuh"

KERNEL(shuffles) {
  const Word value = in[threadIdx.x];
  const Word other = in[threadIdx.x + 200];
  Results put{out};
  for (int width = 1; width <= 32; width *= 2) {
    put(__shfl_sync(kWholeWarp, value, static_cast<int>(other), width),
        __shfl_up_sync(kWholeWarp, value, other % 40, width),
        __shfl_down_sync(kWholeWarp, value, other % 40, width),
        __shfl_xor_sync(kWholeWarp, value, other % 40, width));
  }
  put(__shfl_xor_sync(kWholeWarp, Wide{value} * other, 3),
      __shfl_down_sync(kWholeWarp, __uint_as_float(value), 1));
}

#define SHUFFLE(mode)                                                                                 \
  asm volatile("{ .reg .pred p; shfl.sync." mode ".b32 %0|p, %2, %3, %4, -1; selp.u32 %1, 1, 0, p; }" \
               : "=r"(result), "=r"(is_in_range)                                                      \
               : "r"(in[t]), "r"(in[t + 300]), "r"(in[t + 600]));                                     \
  put(result, is_in_range)

KERNEL(shuffles_with_any_clamp) {
  const Word t = threadIdx.x;
  Word result, is_in_range;
  Results put{out};
  SHUFFLE("up");
  SHUFFLE("down");
  SHUFFLE("bfly");
  SHUFFLE("idx");
}

KERNEL(shuffles_across_branches) {
  Word value = in[threadIdx.x];
  if (lane() % 2 == 0) {
    value = __shfl_xor_sync(kWholeWarp, value * 3, 1) + 1;
  } else {
    value = __shfl_xor_sync(kWholeWarp, value + in[lane() + 99], 1) ^ 5;
  }
  Results{out}(value, __shfl_sync(0xffU << (lane() & 24), value, 2, 8));
}

KERNEL(votes) {
  const Word value = in[threadIdx.x + 64];
  const Word group = 0xfU << (lane() & 28);
  Results put{out};
  for (const bool vote : {value % 2 == 0, value % 8 != 0, threadIdx.x < 32}) {
    put(__ballot_sync(kWholeWarp, vote), __all_sync(kWholeWarp, vote), __any_sync(kWholeWarp, !vote),
        __uni_sync(kWholeWarp, vote));
    put(__ballot_sync(group, vote) & group, __all_sync(group, vote), __any_sync(group, vote),
        __uni_sync(group, vote));
  }
}

KERNEL(matches) {
  const Word value = in[threadIdx.x + 64];
  int same[2];
  Results put{out};
  put(__match_any_sync(kWholeWarp, value % 5), __match_any_sync(kWholeWarp, Wide{value % 3} << 40),
      __match_all_sync(kWholeWarp, threadIdx.x / 48, &same[0]),
      __match_all_sync(kWholeWarp, Wide{threadIdx.x / 48} << 33, &same[1]));
  put(same[0], same[1]);
  if (lane() < 20) put(__match_any_sync(0xfffff, value % 2));
}

KERNEL(active_masks) {
  Results put{out};
  put(__activemask());
  if (lane() % 3 == 0) return;
  put(__ballot_sync(kWholeWarp, true));
}

KERNEL(warp_barrier) {
  __shared__ Word values[64];
  const Word t = threadIdx.x;
  values[t] = in[t];
  for (Word step = 16; step > 0; step /= 2) {
    __syncwarp();
    const Word other = values[t ^ step];
    __syncwarp();
    if (lane() & step) values[t] += other * step;
  }
  Results{out}(values[t]);
}

KERNEL(block_scan_by_barriers) {
  __shared__ Word sums[1024];
  const Word t = threadIdx.x;
  sums[t] = in[thread_in_grid()];
  for (Word step = 1; step < blockDim.x; step *= 2) {
    __syncthreads();
    const Word before = t >= step ? sums[t - step] : 0;
    __syncthreads();
    sums[t] += before;
  }
  Results{out}(sums[t]);
}

KERNEL(barrier_reductions) {
  const Word t = threadIdx.x;
  Results put{out};
  for (const bool vote : {in[t] % 2 == 0, t != 70, t<1000, t> 1000}) {
    put(__syncthreads_count(vote), __syncthreads_and(vote), __syncthreads_or(vote));
  }
}

KERNEL(named_barriers) {
  __shared__ Word slots[2][32];
  const Word pair = threadIdx.x / 64;
  const Word full = 1 + 2 * pair;
  const Word empty = full + 1;
  Word sum = 0;
  for (Word round = 0; round < 5; ++round) {
    if (threadIdx.x / 32 % 2 == 0) {
      slots[pair][lane()] = in[round * 128 + threadIdx.x];
      asm volatile("bar.arrive %0, 64; bar.sync %1, 64;" ::"r"(full), "r"(empty) : "memory");
    } else {
      asm volatile("barrier.sync %0, 64;" ::"r"(full) : "memory");
      sum = sum * 7 + slots[pair][31 - lane()];
      asm volatile("barrier.arrive %0, 64;" ::"r"(empty) : "memory");
    }
  }
  Word count;
  asm volatile("{ .reg .pred p; setp.lt.s32 p, %2, 0; bar.red.popc.u32 %0, %1, 64, !p; }"
               : "=r"(count)
               : "r"(14 + pair), "r"(sum));
  Results{out}(sum, count);
}

KERNEL(barrier_in_two_branches) {
  __shared__ Word values[64];
  const Word t = threadIdx.x;
  if (t % 3 == 0) {
    values[t] = in[t];
    asm volatile("barrier.sync 0; // one" ::: "memory");
  } else {
    values[t] = t;
    asm volatile("barrier.sync 0; // other" ::: "memory");
  }
  Results{out}(values[63 - t]);
}

KERNEL(exit_before_barrier) {
  __shared__ Word values[40];
  if (threadIdx.x >= 40) return;
  values[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  Results{out}(values[39 - threadIdx.x]);
}

KERNEL(contended_atomics) {
  const Word value = in[thread_in_grid()];
  atomicAdd(&out[0], value);
  atomicSub_system(&out[1], value);
  atomicMin(reinterpret_cast<int*>(&out[2]), static_cast<int>(value));
  atomicMax(&out[3], value >> 1);
  atomicXor(&out[4], value);
  atomicOr(&out[5], value & 0xf0f0);
  atomicInc(&out[6], 100);
  atomicDec(&out[7], 100);
  atomicAdd(reinterpret_cast<Wide*>(&out[8]), Wide{value} << 8);
  atomicAdd(reinterpret_cast<double*>(&out[10]), static_cast<double>(value));
  atomicAdd(reinterpret_cast<float*>(&out[12]), static_cast<float>(value % 256));
  atomicAdd(&out[16 + atomicAdd(&out[13], 1)], 1);
}

KERNEL(shared_histogram) {
  __shared__ Word bins[64];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (Word i = thread_in_grid(); i < 4096; i += grid_threads()) atomicAdd_block(&bins[in[i] % 61], 1);
  __syncthreads();
  atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

KERNEL(compare_and_swap_loop) {
  Word seen = 0;
  Word assumed;
  do {
    assumed = seen;
    seen = atomicCAS(out, assumed, (assumed + 1) * (in[thread_in_grid()] | 1) - 1);
  } while (seen != assumed);
}

KERNEL(spin_lock) {
  volatile Word* total = &out[1];
  while (atomicCAS(out, 0, 1) != 0) {
  }
  __threadfence();
  *total = *total + in[thread_in_grid()];
  __threadfence();
  atomicExch(out, 0);
}

KERNEL(relay_within_a_warp) {
  __shared__ volatile Word turn;
  __shared__ volatile Word baton;
  if (threadIdx.x == 0) {
    turn = blockDim.x - 1;
    baton = 1;
  }
  __syncthreads();
  while (turn != threadIdx.x) {
  }
  const Word value = baton * 31 + in[threadIdx.x];
  baton = value;
  __threadfence_block();
  turn = threadIdx.x - 1;
  Results{out}(value);
}

// Each block waits for a later one.
KERNEL(relay_across_blocks) {
  volatile Word* values = out + gridDim.x;
  if (threadIdx.x != 0) return;
  Word value = in[blockIdx.x + 64];
  if (blockIdx.x + 1 < gridDim.x) {
    while (atomicAdd(&out[blockIdx.x + 1], 0) == 0) {
    }
    __threadfence();
    value += 3 * values[blockIdx.x + 1];
  }
  values[blockIdx.x] = value;
  __threadfence();
  atomicExch(&out[blockIdx.x], 1);
}

KERNEL(grid_barrier) {
  volatile Word* values = out + 1;
  values[thread_in_grid()] = in[thread_in_grid()];
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) {
    atomicAdd(out, 1);
    while (*static_cast<volatile Word*>(out) != gridDim.x) __nanosleep(20);
    __threadfence();
  }
  __syncthreads();
  values[grid_threads() + thread_in_grid()] = values[grid_threads() - 1 - thread_in_grid()];
}
