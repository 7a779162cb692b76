#include <misfire/kernels/colour_store.h>

#include <algorithm>
#include <cmath>

namespace misfire::kernels::reference {
namespace {

void append_pixel(std::vector<std::uint8_t>& bytes, double red, double green, double blue) {
  for (const double sample : {red, green, blue}) {
    bytes.push_back(static_cast<std::uint8_t>(std::clamp(std::nearbyint(sample) + 128, 0.0, 255.0)));
  }
}

}  // namespace

std::vector<std::uint8_t> store_colour(std::span<const std::int32_t> y, std::span<const std::int32_t> cb,
                                       std::span<const std::int32_t> cr) {
  std::vector<std::uint8_t> bytes;
  for (std::size_t i = 0; i < y.size(); ++i) {
    const double green = y[i] - std::floor((cb[i] + cr[i]) / 4.0);
    append_pixel(bytes, cr[i] + green, green, cb[i] + green);
  }
  return bytes;
}

std::vector<std::uint8_t> store_colour(std::span<const float> y, std::span<const float> cb,
                                       std::span<const float> cr) {
  std::vector<std::uint8_t> bytes;
  for (std::size_t i = 0; i < y.size(); ++i) {
    append_pixel(bytes, y[i] + 1.402 * cr[i], y[i] - 0.34413 * cb[i] - 0.71414 * cr[i], y[i] + 1.772 * cb[i]);
  }
  return bytes;
}

}  // namespace misfire::kernels::reference
