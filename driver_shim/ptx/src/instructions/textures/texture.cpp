// tex, tld4 and txq, on texture objects.
#include "instructions/families.h"
#include "instructions/halves.h"
#include "instructions/textures/texture_operands.h"
#include "instructions/textures/warp_sampler.h"

namespace misfire::ptx {
namespace {

enum class Lookup : std::uint8_t { fetch, fetch_from_level, sample, sample_at_level, gather };

struct LookupForm {
  Lookup lookup;
  Geometry geometry;
  std::uint16_t channel = 0;
};

// A lookup's rows are the handle, three coordinates, the layer with the offsets, the level and four results.
constexpr std::size_t kFirstCoordinate = 1;
constexpr std::size_t kLayerAndOffsets = 4;
constexpr std::size_t kLevelOfDetail = 5;
constexpr std::size_t kFirstResult = 6;

U32 layer_and_offsets(U32 layer, U32 x, U32 y, U32 z) {
  return std::min(layer, 0xffffU) << 16 | (z & 15) << 8 | (y & 15) << 4 | (x & 15);
}

/// The GPU gives zeros for a lookup of the wrong kind. To it, an array of one dimension is a plane of one row
/// unless it has layers, and a lookup by one whole number is meant for linear memory.
bool suits_texture(LookupForm form, const Texture& texture) {
  using Shape = Texture::Shape;
  const bool fetches = form.lookup <= Lookup::fetch_from_level;
  const bool has_lines = texture.shape == Shape::line && texture.is_layered;
  if (form.geometry == Geometry::volume) return texture.shape == Shape::volume;
  if (form.geometry >= Geometry::cube) return texture.shape == Shape::cube;
  if (form.geometry == Geometry::lines || (form.geometry == Geometry::line && fetches))
    return has_lines || (texture.shape == Shape::buffer && fetches);
  return texture.shape == Shape::plane || (texture.shape == Shape::line && !has_lines);
}

Sampler::Place place_with(U32 layer_and_offsets) {
  Sampler::Place place{.layer = layer_and_offsets >> 16};
  for (unsigned axis = 0; axis < 3; ++axis)
    place.offsets[axis] = static_cast<int>(extended(layer_and_offsets >> 4 * axis, 4, true));
  return place;
}

bool look_up_together(const Texture& texture, const Instruction& instruction, Registers registers, Mask lanes,
                      Warp& warp) {
  const Lookup lookup = form_of<LookupForm>({instruction.options}).lookup;
  const auto row = [&](std::size_t index) { return registers.lanes<U32>(instruction.rows[index]); };
  const U32 shared = row(kLayerAndOffsets)[first_lane(lanes)];
  if (lookup == Lookup::gather || lookup == Lookup::fetch_from_level ||
      (lanes & ~lanes_with(row(kLayerAndOffsets), shared)) != 0)
    return false;
  WarpLookup together{row(kFirstCoordinate), row(kFirstCoordinate + 1), lookup == Lookup::fetch,
                      place_with(shared)};
  std::copy_n(&instruction.rows[kFirstResult], together.results.size(), together.results.begin());
  return sample_for_warp(texture, together, registers, lanes, warp);
}

Texel look_up(const Sampler& sampler, const Instruction& instruction, Registers registers, unsigned lane) {
  const auto form = form_of<LookupForm>({instruction.options});
  const auto word = [&](std::size_t row) { return registers.lanes<U32>(instruction.rows[row])[lane]; };
  Sampler::Place place = place_with(word(kLayerAndOffsets));
  if (form.lookup == Lookup::sample_at_level) place.level = std::bit_cast<float>(word(kLevelOfDetail));
  Sampler::Index index{0, 0, place.layer};
  for (unsigned axis = 0; axis < 3; ++axis) {
    place.coordinates[axis] = std::bit_cast<float>(word(kFirstCoordinate + axis));
    index[axis] += S64{static_cast<S32>(word(kFirstCoordinate + axis))} + place.offsets[axis];
  }
  if (form.lookup == Lookup::fetch) return sampler.fetch(index, lane);
  if (form.lookup == Lookup::fetch_from_level)
    return sampler.fetch_from_level(index, word(kLevelOfDetail), lane);
  return form.lookup == Lookup::gather ? sampler.gather(place, form.channel, lane)
                                       : sampler.sample(place, lane);
}

void run_lookup(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  // Lanes nearly always share their texture, so each is looked up once.
  for_each_group(registers.lanes<U64>(instruction.rows[0]), active, [&](U64 handle, Mask lanes) {
    const Texture& texture = texture_named(handle, warp, first_lane(lanes));
    const bool suits = suits_texture(form_of<LookupForm>({instruction.options}), texture);
    if (suits && look_up_together(texture, instruction, registers, lanes, warp)) return;
    const Sampler sampler{texture, warp};
    for_each_lane(lanes, [&](unsigned lane) {
      const Texel texel = suits ? look_up(sampler, instruction, registers, lane) : Texel{};
      for (std::size_t index = 0; index < texel.size(); ++index)
        registers.lanes<U32>(instruction.rows[kFirstResult + index])[lane] = texel[index];
    });
  });
}

/// The rows are the handle, two gradients of three parts each, and the level that they call for. The listed
/// rows are the coordinates.
void run_gradients(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  for_each_lane(active, [&](unsigned lane) {
    const auto part = [&](std::size_t row) { return registers.lanes<float>(instruction.rows[row])[lane]; };
    const Texture& texture = texture_named(registers.lanes<U64>(instruction.rows[0])[lane], warp, lane);
    std::array<float, 3> direction{};
    for (unsigned axis = 0; axis < 3; ++axis)
      direction[axis] = registers.lanes<float>(warp.listed_rows(instruction)[axis])[lane];
    const auto gradient = [&](std::size_t first) {
      const std::array given{part(first), part(first + 1), part(first + 2)};
      return texture.shape == Texture::Shape::cube ? gradient_on_face(direction, given) : given;
    };
    registers.lanes<float>(instruction.rows[7])[lane] =
        level_for_gradients(texture, gradient(1), gradient(4));
  });
}

/// The layers take the place of the first dimension that the texture lacks.
std::array<U32, 3> queried_extent(const Texture& texture, U32 level) {
  if (level >= texture.levels.size()) return {};
  const auto [width, height, slices] = texture.levels[level].extent;
  if (texture.shape == Texture::Shape::buffer) return {width, 0, 0};
  if (texture.shape == Texture::Shape::volume) return {width, height, slices};
  if (!texture.is_layered) return {width, height, 0};
  if (texture.shape == Texture::Shape::line) return {width, slices, 0};
  return {width, height, texture.shape == Texture::Shape::cube ? slices / Texture::kCubeFaces : slices};
}

/// The rows are the handle, the level and the result.
void run_texture_query(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  for_each_lane(active, [&](unsigned lane) {
    const Texture& texture = texture_named(registers.lanes<U64>(instruction.rows[0])[lane], warp, lane);
    const U32 level = registers.lanes<U32>(instruction.rows[1])[lane];
    registers.lanes<U32>(instruction.rows[2])[lane] = queried_extent(texture, level)[instruction.options];
  });
}

Row emit_gradients(Statement& statement, const TexturePlace& place, Geometry geometry) {
  const auto across = axis_rows(statement, {&statement.operand(2), 1}, axes_of(geometry), Type::f32);
  const auto down = axis_rows(statement, {&statement.operand(3), 1}, axes_of(geometry), Type::f32);
  const Row level = statement.temporary(Type::f32);
  statement.emit(run_gradients,
                 {place.handle, across[0], across[1], across[2], down[0], down[1], down[2], level},
                 place.coordinates, 0);
  return level;
}

/// The offsets are the operand with that index, if there is one.
Row emit_layer_and_offsets(Statement& statement, Row layer, Geometry geometry, std::size_t operand) {
  const Row zero = statement.constant(0, Type::u32);
  std::array offsets{zero, zero, zero};
  if (operand < statement.operand_count()) {
    const Operand& given = statement.operand(operand);
    if (given.kind != Operand::Kind::vector || operand + 1 < statement.operand_count())
      statement.unsupported("depths cannot be compared");
    if (geometry >= Geometry::cube) statement.invalid("a cube takes no offsets");
    offsets = axis_rows(statement, given.parts, axes_of(geometry), Type::s32);
  } else if (layer == zero) {
    return zero;
  }
  const Row packed = statement.temporary(Type::u32);
  plain(layer_and_offsets).emit(statement, {packed, layer, offsets[0], offsets[1], offsets[2]});
  return packed;
}

bool is_always_resident() { return true; }
U32 as_halves(float low, float high) { return Half::narrow(low) | Half::narrow(high) << 16; }

void emit_lookup(Statement& statement) {
  const bool gathers = statement.opcode() == "tld4";
  const auto channel = gathers ? statement.take_one_of({"r", "g", "b", "a"}) : 0;
  // These are in the order of how many operands they add.
  const std::size_t details = gathers ? 0 : statement.take_one_of({"base", "level", "grad"}).value_or(0);
  const Geometry geometry = take_geometry(statement);
  const unsigned count = statement.take_vector();
  const Type type = statement.take_type();
  const Type coordinate = statement.take_type();
  const bool gives_halves = !gathers && (type == Type::f16 || type == Type::f16x2);
  if (count != (type == Type::f16x2 ? 2 : 4) || (size_of(type) != 4 && !gives_halves))
    statement.unsupported("a texture can only be read as four halves or four 32-bit values");
  const bool fetches = coordinate == Type::s32 && !gathers && geometry < Geometry::cube;
  if (!channel || (coordinate != Type::f32 && !fetches))
    statement.invalid("expected a channel, and coordinates of a type that suits the texture");
  if (fetches && details == 2) statement.unsupported("gradients need .f32 coordinates");

  const TexturePlace place = texture_place(statement, statement.operand(1), geometry, coordinate);
  const Row level = details == 2   ? emit_gradients(statement, place, geometry)
                    : details == 1 ? statement.source(2, coordinate)
                                   : statement.constant(0, coordinate);
  std::vector<Row> rows{place.handle,
                        place.coordinates[0],
                        place.coordinates[1],
                        place.coordinates[2],
                        emit_layer_and_offsets(statement, place.layer, geometry, 2 + details),
                        level};
  const Operand& results = statement.operand(0);
  const bool asks_if_resident = results.kind == Operand::Kind::pair;
  const std::vector<Operand> targets =
      statement.elements(asks_if_resident ? results.parts[0] : results, count);
  for (unsigned index = 0; index < 4; ++index)
    rows.push_back(gives_halves ? statement.temporary(Type::f32)
                                : statement.destination(targets[index], type));
  const Lookup fetch = details == 1 ? Lookup::fetch_from_level : Lookup::fetch;
  const Lookup sample = details == 0 ? Lookup::sample : Lookup::sample_at_level;
  const Lookup lookup = gathers ? Lookup::gather : fetches ? fetch : sample;
  statement.emit(
      vectorised<run_lookup>(), rows,
      options_of(LookupForm{.lookup = lookup, .geometry = geometry, .channel = static_cast<U16>(*channel)})
          .bits);
  for (unsigned index = 0; gives_halves && index < count; ++index) {
    const Row* const floats = &rows[kFirstResult + index * 4 / count];
    plain(as_halves).emit(statement, {statement.destination(targets[index], type), floats[0],
                                      count == 2 ? floats[1] : statement.constant(0, Type::f32)});
  }
  if (asks_if_resident)
    plain(is_always_resident).emit(statement, {statement.destination(results.parts[1], Type::pred)});
}

void emit_texture_query(Statement& statement) {
  const Row level =
      statement.take("level") ? statement.source(2, Type::s32) : statement.constant(0, Type::s32);
  const U32 axis = take_queried_axis(statement, "texture");
  statement.emit(
      run_texture_query,
      {texture_handle(statement, statement.operand(1)), level, statement.destination(0, Type::b32)}, axis);
}

}  // namespace

bool decode_texture(Statement& statement) {
  static constexpr Decoder kDecoders[] = {
      {"tex", emit_lookup}, {"tld4", emit_lookup}, {"txq", emit_texture_query}};
  return decode_by_opcode(statement, kDecoders);
}

}  // namespace misfire::ptx
