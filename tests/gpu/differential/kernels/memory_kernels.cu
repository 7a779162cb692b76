// State spaces, addresses, and loads and stores of every width.
#include "results.cuh"

struct Record {
  char tag;
  short small;
  double real;
  const Word* pointer;
  unsigned char bytes[5];
};

__device__ Word global_table[8] = {1, 0xffffffff, 3, 0x80000000, 5};
__device__ Word global_zeros[32];
__device__ const Word* global_pointers[2] = {&global_table[1], &global_table[3]};
__device__ Record global_record = {'x', -2, -0.1, &global_table[4], {1, 2, 3, 4, 255}};
__device__ char global_text[] = "misfire";
__constant__ float constant_reals[4] = {1.5F, -0.0F, 1e-40F, 3e38F};
__constant__ short constant_shorts[4] = {-1, 32767, -32768, 7};
__constant__ const Word* constant_pointer = &global_table[2];
__device__ const short* pointer_to_constant = &constant_shorts[1];

KERNEL(special_registers) {
  Word masks[7];
  asm("mov.u32 %0, %%lanemask_eq; mov.u32 %1, %%lanemask_lt; mov.u32 %2, %%lanemask_le;"
      "mov.u32 %3, %%lanemask_gt; mov.u32 %4, %%lanemask_ge; mov.u32 %5, %%laneid; mov.u32 %6, "
      "%%dynamic_smem_size;"
      : "=r"(masks[0]), "=r"(masks[1]), "=r"(masks[2]), "=r"(masks[3]), "=r"(masks[4]), "=r"(masks[5]),
        "=r"(masks[6]));
  Results put{out};
  put(threadIdx, blockIdx, blockDim, gridDim, warpSize);
  for (const Word mask : masks) put(mask);
}

KERNEL(clocks_advance) {
  const long long start = clock64();
  __nanosleep(100);
  while (clock64() - start < 1000) {
  }
  Results{out}(clock64() > start);
}

KERNEL(narrow_loads) {
  const Word t = threadIdx.x;
  const auto* bytes = reinterpret_cast<const signed char*>(in);
  const auto* shorts = reinterpret_cast<const short*>(in);
  long long wide[3];
  asm("ld.s8 %0, [%3]; ld.s16 %1, [%3+2]; ld.s32 %2, [%3];"
      : "=&l"(wide[0]), "=&l"(wide[1]), "=&l"(wide[2])
      : "l"(in + t));
  Results{out}(int{bytes[t]}, Word{static_cast<unsigned char>(bytes[t + 64])}, int{shorts[t]},
               Word{static_cast<unsigned short>(shorts[t + 64])}, wide[0], wide[1], wide[2]);
}

KERNEL(narrow_stores) {
  const Word t = threadIdx.x;
  reinterpret_cast<char*>(out)[3 * t] = static_cast<char>(in[t]);
  reinterpret_cast<short*>(out + 64)[127 - 2 * t] = static_cast<short>(in[t] >> 7);
  asm volatile("st.u8 [%0], %1; st.u16 [%0+2], %1; st.u32 [%0+4], %1;" ::"l"(out + 128 + 2 * t),
               "l"(Wide{in[t]} * in[t + 99]));
}

template <class Vector>
__device__ Vector element(const Word* in) {
  return reinterpret_cast<const Vector*>(in)[threadIdx.x ^ 5];
}

KERNEL(vector_loads) {
  const char4 bytes = element<char4>(in);
  const short2 shorts = element<short2>(in);
  Results{out}(bytes.x + bytes.y * 3 + bytes.z * 5 + bytes.w * 7, shorts.x - shorts.y, element<uchar2>(in),
               element<ushort4>(in), element<float2>(in), element<uint4>(in), element<double2>(in));
}

KERNEL(vector_stores) {
  __shared__ uint4 staged[64];
  const Word t = threadIdx.x;
  staged[t] = {in[t], t, ~in[t], in[t + 64]};
  __syncthreads();
  const uint4 v = staged[63 - t];
  reinterpret_cast<uint4*>(out)[t] = {v.w, v.z, v.y, v.x};
  reinterpret_cast<ulonglong2*>(out + 256)[t] = {Wide{v.x} << 9, Wide{v.z} * v.w};
  reinterpret_cast<uchar4*>(out + 512)[t] = make_uchar4(v.x, v.y, v.z, v.w);
  reinterpret_cast<short4*>(out + 576)[t] = make_short4(v.x, v.y, v.z, v.w);
}

KERNEL(cache_hints) {
  const Word* from = in + threadIdx.x;
  Word ordered[3];
  asm volatile(
      "prefetch.L2 [%3]; ld.acquire.gpu.u32 %0, [%3]; fence.acq_rel.sys; ld.relaxed.cta.u32 %1, [%3+4]; "
      "ldu.u32 %2, [%4];"
      : "=&r"(ordered[0]), "=&r"(ordered[1]), "=&r"(ordered[2])
      : "l"(from), "l"(in + 70));
  Word* to = out + threadIdx.x;
  __stcg(to, __ldg(from) + ordered[0]);
  __stcs(to + 64, __ldca(from + 1) + ordered[1]);
  __stwt(to + 128, __ldcv(from + 2) + ordered[2]);
  __stwb(to + 192, __ldlu(from + 3) + __ldcs(from + 4));
}

KERNEL(packing_moves) {
  const Word a = in[threadIdx.x];
  const Word b = in[threadIdx.x + 64];
  Wide joined, shuffled;
  Word swapped, high;
  asm("{ .reg .b16 h<4>; mov.b64 %0, {%4, %5}; mov.b64 {h0, h1, h2, h3}, %0; mov.b64 %1, {h3, h0, h2, h1};"
      "mov.b32 {h0, h1}, %4; mov.b32 %2, {h1, h0}; mov.b64 {_, %3}, %1; }"
      : "=&l"(joined), "=&l"(shuffled), "=&r"(swapped), "=&r"(high)
      : "r"(a), "r"(b));
  Results{out}(joined, shuffled, swapped, high, __double2loint(__hiloint2double(a, b)));
}

KERNEL(scattered_accesses) {
  const Word t = thread_in_grid();
  out[t * 37 % grid_threads()] = in[in[t] % 4096] + in[7] + in[4095 - t] + in[t * 8];
}

KERNEL(module_globals) {
  const Word t = threadIdx.x;
  if (t < 32) global_zeros[t] += t;
  __syncthreads();
  Results{out}(global_table[t % 8], global_zeros[31 - t % 32], *global_pointers[t % 2], global_record.tag,
               global_record.small, global_record.real, *global_record.pointer, global_record.bytes[t % 5],
               global_text[t % 8]);
}

KERNEL(module_constants) {
  const Word t = threadIdx.x;
  Results{out}(constant_reals[t % 4], int{constant_shorts[t / 4 % 4]}, constant_pointer[t % 3],
               pointer_to_constant[t % 3], *hidden(&constant_reals[t % 3]));
}

KERNEL(generic_addresses) {
  __shared__ Word shared[64];
  const Word t = threadIdx.x;
  Word local[4] = {};
  Word* const places[] = {&shared[t], &local[t % 4], &out[8 * 64 + t]};
  Word* place = hidden(places[t % 3]);
  *place = in[t];
  Results{out}(*hidden(place) + 1, local[t % 4], __isShared(place), __isLocal(place), __isGlobal(place));
}

KERNEL(address_conversions) {
  __shared__ Word shared[64];
  const Word t = threadIdx.x;
  Word local[4] = {in[t], 1, 2, 3};
  shared[t] = ~in[t];
  const auto in_shared = static_cast<Word>(__cvta_generic_to_shared(hidden(&shared[t])));
  Word loaded;
  asm volatile("ld.shared.u32 %0, [%1];" : "=r"(loaded) : "r"(in_shared) : "memory");
  Results{out}(loaded, in_shared - static_cast<Word>(__cvta_generic_to_shared(shared)),
               *static_cast<Word*>(__cvta_shared_to_generic(hidden(in_shared))),
               *static_cast<Word*>(__cvta_local_to_generic(hidden(__cvta_generic_to_local(&local[t % 4])))),
               *static_cast<Word*>(__cvta_global_to_generic(hidden(__cvta_generic_to_global(in + t)))),
               *static_cast<short*>(
                   __cvta_constant_to_generic(hidden(__cvta_generic_to_constant(&constant_shorts[t % 4])))));
}

KERNEL(shared_transpose) {
  __shared__ Word tile[16][17];
  tile[threadIdx.y][threadIdx.x] = in[thread_in_grid()];
  __syncthreads();
  Results{out}(tile[threadIdx.x][threadIdx.y]);
}

KERNEL(dynamic_shared) {
  __shared__ char fixed[67];
  extern __shared__ Wide wides[];
  extern __shared__ unsigned short shorts[];
  const Word t = threadIdx.x;
  fixed[t] = static_cast<char>(t);
  wides[t] = Wide{in[t]} * in[thread_in_grid() + 64];
  __syncthreads();
  Results{out}(fixed[63 - t], wides[t ^ 33], shorts[3 * t]);
}

KERNEL(local_arrays) {
  Word values[24];
  unsigned char counts[7] = {};
  for (Word i = 0; i < 24; ++i) {
    const Word value = in[threadIdx.x * 24 + i];
    Word place = i;
    for (; place > 0 && values[place - 1] > value; --place) values[place] = values[place - 1];
    values[place] = value;
    ++counts[value % 7];
  }
  Results{out}(values[0], values[threadIdx.x % 24], values[23], counts[threadIdx.x % 7]);
}

struct Settings {
  signed char tag;
  double scale;
  short steps[5];
  float4 vector;
};

extern "C" __global__ void struct_parameters(const Word* in, Word* out, signed char small, Settings copied,
                                             const __grid_constant__ Settings shared, short last) {
  const Word t = threadIdx.x;
  copied.steps[t % 5] += static_cast<short>(in[t]);
  Results{out}(int{small}, int{copied.tag}, copied.scale, copied.steps[t % 3], copied.vector,
               shared.steps[t % 5], hidden(&shared)->scale, int{last});
}

KERNEL(device_heap) {
  struct Node {
    Node* next;
    Word value;
  };
  Node* list = nullptr;
  for (Word i = 0; i <= threadIdx.x % 4; ++i) list = new Node{list, in[threadIdx.x + i]};
  const bool is_aligned = reinterpret_cast<Wide>(hidden(list)) % 16 == 0;
  Word sum = 0;
  while (list != nullptr) {
    Node* next = list->next;
    sum = sum * 3 + list->value;
    delete list;
    list = next;
  }
  free(hidden<void*>(nullptr));
  Results{out}(sum, is_aligned, hidden(malloc(std::size_t{1} << 30)) == nullptr);
}
