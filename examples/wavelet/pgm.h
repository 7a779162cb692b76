// Reads Netpbm's grey-scale format.
#pragma once

#include <misfire/kernels/plane.h>

#include <cstdint>
#include <iosfwd>
#include <string>
#include <tl/expected.hpp>
#include <vector>

namespace wavelet {

struct Image {
  misfire::kernels::PlaneSize size;
  std::vector<std::int32_t> samples;
};

/// Reads the first image of a binary (P5) or plain (P2) file, of 8 or 16 bits. The error names the cause.
[[nodiscard]] tl::expected<Image, std::string> read_pgm(std::istream& in);
[[nodiscard]] tl::expected<Image, std::string> read_pgm(const std::string& path);

}  // namespace wavelet
