// What the instructions on textures and those on surfaces share.
#pragma once

#include "decoding/statement.h"
#include "running/warp.h"

namespace misfire::ptx {

enum class Geometry : std::uint8_t { line, plane, volume, lines, planes, cube, cubes };

/// How many coordinates there are, besides a layer.
[[nodiscard]] constexpr unsigned axes_of(Geometry geometry) noexcept {
  if (geometry == Geometry::line || geometry == Geometry::lines) return 1;
  return geometry == Geometry::plane || geometry == Geometry::planes ? 2 : 3;
}

/// What `[handle, {layer, x, y, z}]` names. A part that the geometry lacks is 0.
struct TexturePlace {
  Row handle{};
  Row layer{};
  std::array<Row, 3> coordinates{};
};

[[nodiscard]] Geometry take_geometry(Statement& statement);
/// The axis that txq or suq asks about, and its type. A refusal names the `object`, such as "texture".
[[nodiscard]] std::uint32_t take_queried_axis(Statement& statement, const std::string& object);
[[nodiscard]] Row texture_handle(Statement& statement, const Operand& operand);
[[nodiscard]] TexturePlace texture_place(Statement& statement, const Operand& operand, Geometry geometry,
                                         Type coordinate);
/// One for each axis, and zeros after them. The vector may be longer than it needs to be.
[[nodiscard]] std::array<Row, 3> axis_rows(Statement& statement, std::span<const Operand> given,
                                           unsigned axes, Type type);

// Each faults unless the handle is that of such an object.
[[nodiscard]] const Texture& texture_named(std::uint64_t handle, Warp& warp, unsigned lane);
[[nodiscard]] const Texture& surface_named(std::uint64_t handle, Warp& warp, unsigned lane);

}  // namespace misfire::ptx
