#include "instructions/textures/texture_operands.h"

namespace misfire::ptx {
namespace {

std::span<const Operand> without_braces(std::span<const Operand> given) {
  return given.size() == 1 && given[0].kind == Operand::Kind::vector ? given[0].parts : given;
}

const Texture& object_named(std::uint64_t handle, bool is_surface, Warp& warp, unsigned lane) {
  const Texture* found = warp.device().texture(handle);
  if (found == nullptr || found->is_surface != is_surface) {
    warp.fault(KernelFault::Code::illegal_address, lane,
               "used " + std::to_string(handle) + ", which is not a " + (is_surface ? "surface" : "texture") +
                   " object");
  }
  return *found;
}

}  // namespace

Geometry take_geometry(Statement& statement) {
  const auto geometry = statement.take_one_of({"1d", "2d", "3d", "a1d", "a2d", "cube", "acube"});
  if (!geometry) statement.unsupported("multi-sample textures cannot be read");
  return static_cast<Geometry>(*geometry);
}

std::uint32_t take_queried_axis(Statement& statement, const std::string& object) {
  const auto axis = statement.take_one_of({"width", "height", "depth"});
  if (!axis) statement.unsupported("only a " + object + "'s size can be asked for");
  if (statement.take_type() != Type::b32) statement.invalid("expected .b32");
  return static_cast<std::uint32_t>(*axis);
}

Row texture_handle(Statement& statement, const Operand& operand) {
  if (operand.kind != Operand::Kind::address)
    statement.invalid("expected a texture or a surface in brackets");
  return statement.source(Operand{.name = operand.name}, Type::b64);
}

TexturePlace texture_place(Statement& statement, const Operand& operand, Geometry geometry, Type coordinate) {
  TexturePlace place{.handle = texture_handle(statement, operand), .layer = statement.constant(0, Type::u32)};
  std::span<const Operand> given = without_braces(operand.parts);
  if (geometry == Geometry::lines || geometry == Geometry::planes || geometry == Geometry::cubes) {
    if (given.empty()) statement.invalid("expected a layer");
    place.layer = statement.source(given[0], Type::u32);
    given = given.subspan(1);
  }
  place.coordinates = axis_rows(statement, given, axes_of(geometry), coordinate);
  return place;
}

std::array<Row, 3> axis_rows(Statement& statement, std::span<const Operand> given, unsigned axes, Type type) {
  given = without_braces(given);
  if (given.size() < axes) statement.invalid("expected a number for each dimension");
  std::array<Row, 3> rows{};
  for (unsigned axis = 0; axis < rows.size(); ++axis)
    rows[axis] = axis < axes ? statement.source(given[axis], type) : statement.constant(0, type);
  return rows;
}

const Texture& texture_named(std::uint64_t handle, Warp& warp, unsigned lane) {
  return object_named(handle, false, warp, lane);
}

const Texture& surface_named(std::uint64_t handle, Warp& warp, unsigned lane) {
  return object_named(handle, true, warp, lane);
}

}  // namespace misfire::ptx
