// What one thread of each benchmark kernel does. nvcc and the host compiler both compile this.
#pragma once

#ifdef __CUDACC__
#define MISFIRE_BOTH __host__ __device__
#else
#define MISFIRE_BOTH
#endif

namespace misfire::workloads {

/// Every kernel takes one of these, and has a thread for each element of `out`.
struct Images {
  const float* in;
  float* out;
  int width;
  int height;
};

/// Four independent chains, so that the host is not held up by latency.
MISFIRE_BOTH inline void arithmetic(Images images, int x, int y) {
  const int index = y * images.width + x;
  auto a = static_cast<unsigned>(x);
  auto b = static_cast<unsigned>(y);
  float c = images.in[index];
  float d = 1;
  for (int round = 0; round < 64; ++round) {
    a = (a ^ a >> 15) * 0x2c1b3c6dU;
    b = b * 5 + (b >> 3 | a << 7);
    c = c * 0.5F + static_cast<float>(static_cast<int>(a & 255));
    d = d * 0.25F + static_cast<float>(static_cast<int>(b & 255));
  }
  images.out[index] = c + d;
}

/// One step of the heat equation, with a fixed border.
MISFIRE_BOTH inline void stencil(Images images, int x, int y) {
  const int index = y * images.width + x;
  const float* at = images.in + index;
  if (x == 0 || y == 0 || x == images.width - 1 || y == images.height - 1) {
    images.out[index] = *at;
  } else {
    images.out[index] = 0.5F * at[0] + 0.125F * (at[-1] + at[1] + at[-images.width] + at[images.width]);
  }
}

MISFIRE_BOTH inline void transpose(Images images, int x, int y) {
  images.out[x * images.height + y] = images.in[y * images.width + x];
}

inline constexpr int kHalfSteps = 8;
inline constexpr int kBins = 256;
/// Of the tiles in which both kernels multiply a square image by itself.
inline constexpr int kTile = 16;

// The same jobs as plain loops.
void arithmetic_natively(Images images);
void stencil_natively(Images images);
void transpose_natively(Images images);
void functions_natively(Images images);
void halves_natively(Images images);
void histogram_natively(Images images);
void product_natively(Images images);

}  // namespace misfire::workloads
