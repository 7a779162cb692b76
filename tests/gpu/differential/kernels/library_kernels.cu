// The math library, and the intrinsics for halves and integers.
#include "results.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

/// Edge values for the first 16 threads, and numbers from -32 to 32 for the others.
__device__ float argument(const Word* in) {
  const Word t = threadIdx.x;
  return t < 16 ? __uint_as_float(in[t]) : static_cast<float>(static_cast<int>(in[t + 64])) * 0x1p-26F;
}

KERNEL(float_functions) {
  const float x = argument(in);
  Results{out}(sinf(x), cosf(x * 1e6F), expf(x), logf(x), powf(fabsf(x), 1.7F), atan2f(x, 3), tanhf(x),
               erff(x));
}

KERNEL(double_functions) {
  const double x = argument(in);
  const double results[] = {sin(x), exp(x), log(fabs(x)), pow(fabs(x), 1.7)};
  for (Word i = 0; i < 4; ++i)
    reinterpret_cast<double*>(out)[i * blockDim.x + threadIdx.x] = isnan(results[i]) ? -1 : results[i];
}

KERNEL(exact_functions) {
  const float x = argument(in);
  const double y = static_cast<int>(in[threadIdx.x + 200]) * 0.001;
  int exponent;
  const double fraction = frexp(y, &exponent);
  Results{out}(x / 3, 1 / x, sqrtf(x), rintf(x), roundf(x), ldexpf(x, -130), 7 / y, sqrt(fabs(y)),
               fmod(y, 0.7), fraction, exponent, llrint(y));
}

KERNEL(integer_functions) {
  const Word a = in[threadIdx.x];
  const Word b = in[threadIdx.x + 64];
  const Wide wide = Wide{a} << 32 | b;
  const auto product = static_cast<unsigned __int128>(wide) * (wide + 3);
  Results{out}(wide / (b | 1), static_cast<long long>(wide) % 1000003, product, product / (Wide{b} + 1),
               __byte_perm(a, b, b), __funnelshift_l(a, b, b), __ffsll(static_cast<long long>(wide)),
               __vaddss4(a, b), __vabsdiffu2(a, b), __vcmpgts4(a, b), __dp4a(a, b, a));
}

KERNEL(half_intrinsics) {
  const __half2 a = reinterpret_cast<const __half2*>(in)[threadIdx.x];
  const __half2 b = __floats2half2_rn(argument(in), 0.3F);
  Results{out}(a + b, a * b, __hfma2(a, b, a), __hsub2_sat(a, b), __hneg2(b),
               __hmax2(b, __lowhigh2highlow(b)), __hlt2(a, b), __half22float2(b), __half2int_rn(a.x),
               __float2half_rz(argument(in)), __int2half_rd(static_cast<int>(in[threadIdx.x]) >> 15),
               __shfl_xor_sync(kWholeWarp, a, 1));
}

KERNEL(bfloat16_intrinsics) {
  const float x = static_cast<float>(static_cast<int>(in[threadIdx.x])) * 0x1p-26F;
  const __nv_bfloat162 a = __floats2bfloat162_rn(x, 0.3F);
  const __nv_bfloat162 b = __floats2bfloat162_rn(-1.25F, x * 3);
  Results{out}(a, __hadd2(a, b), __hmul2(a, b), __hmin2(a, b), __hgt2(a, b), __bfloat1622float2(b),
               __bfloat162int_rz(a.x), __float2bfloat16_ru(x));
}
