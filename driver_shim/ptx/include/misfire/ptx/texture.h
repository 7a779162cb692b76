// A texture object, as a kernel samples it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace misfire::ptx {

struct Texture {
  enum class Number : std::uint8_t { unsigned_integer, signed_integer, floating };
  /// In the order of CUaddress_mode.
  enum class Edge : std::uint8_t { wrap, clamp, mirror, border };

  std::uint64_t address = 0;  ///< of the first texel, in global memory
  std::size_t pitch = 0;
  std::uint32_t width = 0;
  std::uint32_t height = 1;
  /// Linear memory, which answers only to one whole-number coordinate.
  bool is_buffer = false;

  Number number = Number::unsigned_integer;
  unsigned channel_bytes = 1;  ///< 1, 2 or 4
  unsigned channels = 1;       ///< 1, 2 or 4

  std::array<Edge, 2> edges{};
  bool filters = false;
  bool has_normalized_coordinates = false;
  /// Otherwise, integers of 8 and 16 bits are read as fractions of their largest value.
  bool reads_integers = false;
  /// The bits of four floats or four integers.
  std::array<std::uint32_t, 4> border{};
};

}  // namespace misfire::ptx
