// Branches and calls.
#include "results.cuh"

KERNEL(divergent_loops) {
  Word steps = 0;
  Word peak = 0;
  for (Word n = in [threadIdx.x] % 1000 + 1; n != 1; ++steps) {
    if (n % 2 == 0) {
      n /= 2;
      continue;
    }
    n = 3 * n + 1;
    if (n > 20000) break;
    for (Word bits = n; bits % 4 == 0; bits /= 4) peak += bits;
  }
  Results{out}(steps, peak);
}

KERNEL(loop_with_two_entries) {
  Word value = in[threadIdx.x];
  Word rounds = value % 7;
  if (value & 8) goto middle;
  do {
    value = value * 5 + in[value % 512];
  middle:
    value ^= value >> 3;
  } while (rounds-- != 0);
  Results{out}(value);
}

KERNEL(switch_statement) {
  Word value = in[threadIdx.x];
  for (Word i = 0; i < 12; ++i) {
    switch (in[threadIdx.x + 64 * i] % 11) {
      case 0: value += in[value % 64]; break;
      case 1: value *= 3; [[fallthrough]];
      case 2: value ^= 0x55; break;
      case 3: value = __brev(value); break;
      case 4: value /= i + 1; break;
      case 5: continue;
      case 6: value = __popc(value); break;
      case 7: value -= in[i]; break;
      case 8: ++i; break;
      default: value = ~value;
    }
    ++value;
  }
  Results{out}(value);
}

KERNEL(branch_table) {
  Word value = in[threadIdx.x];
  asm volatile(
      "{ targets: .branchtargets triple, flip, done, flip; brx.idx %1, targets;"
      "triple: mul.lo.u32 %0, %0, 3; bra done; flip: not.b32 %0, %0; done: }"
      : "+r"(value)
      : "r"(in[threadIdx.x + 64] % 4));
  Results{out}(value);
}

struct Mixed {
  signed char tag;
  short small;
  Word words[3];
  double real;
};

__device__ __noinline__ Mixed stirred(Mixed mixed, signed char by, float scale, Word* counter) {
  mixed.words[*counter % 3] += by;
  mixed.small = static_cast<short>(mixed.small * mixed.tag);
  mixed.real *= scale;
  ++*counter;
  return mixed;
}

__device__ __noinline__ short narrowed(Wide value) { return static_cast<short>(value >> 20); }

KERNEL(calls_with_structs) {
  Word counter = in[threadIdx.x];
  Mixed mixed{static_cast<signed char>(counter), -300, {1, counter, 3}, 0.1};
  for (Word i = 0; i <= threadIdx.x % 3; ++i)
    mixed = stirred(mixed, static_cast<signed char>(in[i + 70]), 1.7F, &counter);
  Results{out}(int{mixed.tag}, int{mixed.small}, mixed.words[0], mixed.words[1], mixed.words[2], mixed.real,
               counter, int{narrowed(Wide{counter} * counter)});
}

__device__ __noinline__ Word fibonacci(Word n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__device__ __noinline__ Word descend(Word depth, const Word* above);

__device__ __noinline__ Word pass_down(Word depth, const Word* above) {
  return depth == 0 ? *above : descend(depth - 1, above) ^ depth;
}

__device__ __noinline__ Word descend(Word depth, const Word* above) {
  Word own[3] = {*above + 1, *above * 3, depth};
  return pass_down(depth, &own[depth % 3]) + own[*above % 3];
}

KERNEL(recursion) { Results{out}(fibonacci(threadIdx.x % 11), descend(threadIdx.x % 5, &in[threadIdx.x])); }

__device__ Word sum_of(Word a, Word b) { return a + b; }
__device__ Word product_of(Word a, Word b) { return a * b; }
__device__ Word larger_of(Word a, Word b) { return max(a, b); }
__device__ Word (*operations[])(Word, Word) = {sum_of, product_of, larger_of};

KERNEL(function_pointers) {
  const Word t = threadIdx.x;
  const auto chosen = hidden(t % 2 == 0 ? sum_of : larger_of);
  Results{out}(operations[in[t + 64] % 3](in[t], t), chosen(in[t], 9), chosen == operations[0]);
}

struct Figure {
  __device__ virtual uint2 measure(Word scale) const { return {scale, 0}; }
};

struct Square : Figure {
  __device__ explicit Square(Word length) : side{length} {}
  __device__ uint2 measure(Word scale) const override { return {side * side * scale, 4 * side}; }
  Word side;
};

struct Cube : Square {
  using Square::Square;
  __device__ uint2 measure(Word scale) const override { return Square::measure(scale * 6); }
};

KERNEL(virtual_calls) {
  const Figure figure;
  const Square square{in[threadIdx.x]};
  const Cube cube{threadIdx.x};
  const Figure* const figures[] = {&figure, &square, &cube};
  Results{out}(hidden(figures[in[threadIdx.x + 64] % 3])->measure(7));
}

__device__ __noinline__ Word from_opposite_thread(Word* shared, Word value) {
  if (threadIdx.x >= 48) asm volatile("exit;");
  shared[threadIdx.x] = __shfl_xor_sync(0xffffU << (lane() & 16), value, 1);
  __syncthreads();
  return shared[47 - threadIdx.x];
}

KERNEL(barrier_and_exit_in_a_call) {
  __shared__ Word shared[48];
  Results{out}(from_opposite_thread(shared, in[threadIdx.x]));
}
