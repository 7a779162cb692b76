// The baseline: plain loops, always compiled with -O2.
#include "workloads.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace misfire::workloads {
namespace {

template <void work(Images, int, int)>
void everywhere(Images images) {
  for (int y = 0; y < images.height; ++y) {
    for (int x = 0; x < images.width; ++x) work(images, x, y);
  }
}

void product(Images square, int x, int y) {
  float sum = 0;
  for (int k = 0; k < square.width; ++k)
    sum += square.in[y * square.width + k] * square.in[k * square.width + x];
  square.out[y * square.width + x] = sum;
}

std::span<const float> input_of(Images images) {
  return {images.in, static_cast<std::size_t>(images.width) * static_cast<std::size_t>(images.height)};
}

/// To a half's 11 bits. The values here stay in its normal range.
float rounded_to_half(float value) {
  const float spread = value * 8193;
  return spread - (spread - value);
}

}  // namespace

void arithmetic_natively(Images images) { everywhere<arithmetic>(images); }
void stencil_natively(Images images) { everywhere<stencil>(images); }
void transpose_natively(Images images) { everywhere<transpose>(images); }

void functions_natively(Images images) {
  std::ranges::transform(input_of(images), images.out, [](float x) {
    return std::exp(x) + std::log(x + 1) * std::cos(x) + 1 / std::sqrt(x + 2);
  });
}

void halves_natively(Images images) {
  std::ranges::transform(input_of(images), images.out, [](float x) {
    for (int step = 0; step < kHalfSteps; ++step) x = rounded_to_half(x * 0.75F + 0.5F);
    return x;
  });
}

void histogram_natively(Images images) {
  for (const float value : input_of(images)) ++images.out[static_cast<int>(value * kBins)];
}

void product_natively(Images images) { everywhere<product>(images); }

}  // namespace misfire::workloads
