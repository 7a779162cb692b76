// A texture or a surface object, as a kernel sees it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace misfire::ptx {

struct Texture {
  enum class Number : std::uint8_t { unsigned_integer, signed_integer, floating };
  /// In the order of CUaddress_mode.
  enum class Edge : std::uint8_t { wrap, clamp, mirror, border };
  /// A buffer is linear memory, which answers only to one whole-number coordinate.
  enum class Shape : std::uint8_t { buffer, line, plane, volume, cube };

  /// One level of detail. Its slices follow each other: those of a volume, or else its faces and layers.
  struct Level {
    [[nodiscard]] std::uint64_t row_address(std::uint64_t row, std::uint64_t slice) const noexcept {
      return address + (slice * extent[1] + row) * pitch;
    }

    std::uint64_t address = 0;  ///< of the first texel, in global memory
    std::size_t pitch = 0;
    /// Columns, rows and slices.
    std::array<std::uint32_t, 3> extent{0, 1, 1};
  };

  static constexpr unsigned kCubeFaces = 6;

  [[nodiscard]] std::size_t texel_bytes() const noexcept { return std::size_t{channels} * channel_bytes; }

  /// The largest comes first. There is at least one.
  std::vector<Level> levels;
  Shape shape = Shape::plane;
  bool is_layered = false;
  /// A surface is read and written as bytes, so what follows the format does not apply to it.
  bool is_surface = false;

  Number number = Number::unsigned_integer;
  unsigned channel_bytes = 1;  ///< 1, 2 or 4
  unsigned channels = 1;       ///< 1, 2 or 4

  std::array<Edge, 3> edges{};
  bool filters = false;
  bool has_normalized_coordinates = false;
  /// Otherwise, integers of 8 and 16 bits are read as fractions of their largest value.
  bool reads_integers = false;
  /// The bits of four floats or four integers.
  std::array<std::uint32_t, 4> border{};

  bool blends_levels = false;
  float level_bias = 0;
  float lowest_level = 0;
  float highest_level = 0;
};

}  // namespace misfire::ptx
