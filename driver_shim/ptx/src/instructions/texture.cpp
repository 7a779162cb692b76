// tex, tld4 and txq, on texture objects of one or two dimensions.
#include "instructions/families.h"
#include "instructions/numbers.h"
#include "instructions/sampler.h"

namespace misfire::ptx {
namespace {

enum class Lookup : std::uint16_t { fetch_1d, fetch_2d, sample, gather };

struct LookupForm {
  Lookup lookup;
  std::uint16_t channel = 0;
};

// A lookup's rows are the handle, two coordinates, two offsets and four results.
constexpr std::size_t kFirstCoordinate = 1;
constexpr std::size_t kFirstOffset = 3;
constexpr std::size_t kFirstResult = 5;

const Texture& texture_named(U64 handle, Warp& warp, unsigned lane) {
  const Texture* texture = warp.device().texture(handle);
  if (texture == nullptr) {
    warp.fault(KernelFault::Code::illegal_address, lane,
               "used " + std::to_string(handle) + ", which is not a texture object");
  }
  return *texture;
}

Texel look_up(const Sampler& sampler, const Instruction& instruction, Registers registers, unsigned lane) {
  const auto form = form_of<LookupForm>({instruction.options});
  const auto word = [&](std::size_t row) { return registers.lanes<S32>(instruction.rows[row])[lane]; };
  const auto offset = [&](unsigned axis) {
    return static_cast<int>(extended(static_cast<U32>(word(kFirstOffset + axis)), 4, true));
  };
  const S32 x = word(kFirstCoordinate);
  const S32 y = word(kFirstCoordinate + 1);
  if (form.lookup <= Lookup::fetch_2d) return sampler.fetch(S64{x} + offset(0), S64{y} + offset(1), lane);
  const Sampler::Place place{{std::bit_cast<float>(x), std::bit_cast<float>(y)}, {offset(0), offset(1)}};
  return form.lookup == Lookup::sample ? sampler.sample(place, lane)
                                       : sampler.gather(place, form.channel, lane);
}

void run_lookup(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  const bool wants_buffer = form_of<LookupForm>({instruction.options}).lookup == Lookup::fetch_1d;
  const U64* handles = registers.lanes<U64>(instruction.rows[0]);
  // Lanes nearly always share their texture, so each is looked up once.
  while (active != 0) {
    const auto first = static_cast<unsigned>(std::countr_zero(active));
    const U64 handle = handles[first];
    const Texture& texture = texture_named(handle, warp, first);
    const Sampler sampler{texture, warp};
    for_each_lane(active, [&](unsigned lane) {
      if (handles[lane] != handle) return;
      active &= ~kLaneBits[lane];
      // The GPU gives zeros for a lookup of the wrong kind.
      const Texel texel =
          texture.is_buffer == wants_buffer ? look_up(sampler, instruction, registers, lane) : Texel{};
      for (std::size_t index = 0; index < texel.size(); ++index)
        registers.lanes<U32>(instruction.rows[kFirstResult + index])[lane] = texel[index];
    });
  }
}

void run_texture_query(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  for_each_lane(active, [&](unsigned lane) {
    const Texture& texture = texture_named(registers.lanes<U64>(instruction.rows[0])[lane], warp, lane);
    const std::array<U32, 3> extent{texture.width, texture.is_buffer ? 0 : texture.height, 0};
    registers.lanes<U32>(instruction.rows[1])[lane] = extent[instruction.options];
  });
}

Row texture_handle(Statement& statement) {
  const Operand& operand = statement.operand(1);
  if (operand.kind != Operand::Kind::address) statement.invalid("expected a texture in brackets");
  return statement.source(Operand{.name = operand.name}, Type::b64);
}

/// One for each of two axes. A vector may be longer than it needs to be.
std::array<Row, 2> axis_rows(Statement& statement, std::span<const Operand> given, unsigned dimensions,
                             Type type) {
  if (given.size() == 1 && given[0].kind == Operand::Kind::vector) given = given[0].parts;
  if (given.size() < dimensions) statement.invalid("expected a number for each dimension");
  return {statement.source(given[0], type),
          dimensions == 2 ? statement.source(given[1], type) : statement.constant(0, type)};
}

bool is_always_resident() { return true; }

void emit_lookup(Statement& statement) {
  const bool gathers = statement.opcode() == "tld4";
  const auto channel = gathers ? statement.take_one_of({"r", "g", "b", "a"}) : 0;
  const auto detail = gathers ? std::nullopt : statement.take_one_of({"base", "level", "grad"});
  const auto geometry = statement.take_one_of({"1d", "2d"});
  if (!geometry) statement.unsupported("only plain textures of one and two dimensions can be read");
  const unsigned count = statement.take_vector();
  const Type type = statement.take_type();
  const Type coordinate = statement.take_type();
  if (count != 4 || size_of(type) != 4)
    statement.unsupported("a texture can only be read as four 32-bit values");
  if (!channel || (coordinate != Type::f32 && coordinate != Type::s32))
    statement.invalid("expected a channel and .f32 or .s32 coordinates");

  // No texture has a second level of detail, so the operands that choose one change nothing.
  std::size_t next = 2;
  for (; next < 2 + detail.value_or(0); ++next) statement.operand(next);
  const unsigned dimensions = *geometry == 0 ? 1 : 2;
  const Row handle = texture_handle(statement);
  const auto at = axis_rows(statement, statement.operand(1).parts, dimensions, coordinate);
  std::array<Row, 2> offsets{};
  offsets.fill(statement.constant(0, Type::s32));
  if (next < statement.operand_count()) {
    const Operand& given = statement.operand(next);
    if (given.kind != Operand::Kind::vector || gathers)
      statement.unsupported("depth comparison, or tld4 with an offset");
    offsets = axis_rows(statement, given.parts, dimensions, Type::s32);
  }

  const Operand& results = statement.operand(0);
  const auto targets = statement.elements(results, results.kind == Operand::Kind::pair ? 2 : 4);
  std::vector<Row> rows{handle, at[0], at[1], offsets[0], offsets[1]};
  for (const Operand& target : targets.size() == 2 ? statement.elements(targets[0], 4) : targets)
    rows.push_back(statement.destination(target, type));
  const Lookup fetch = dimensions == 1 ? Lookup::fetch_1d : Lookup::fetch_2d;
  const Lookup lookup = gathers ? Lookup::gather : coordinate == Type::f32 ? Lookup::sample : fetch;
  statement.emit(run_lookup, rows,
                 options_of(LookupForm{.lookup = lookup, .channel = static_cast<U16>(*channel)}).bits);
  if (targets.size() == 2)
    plain(is_always_resident).emit(statement, {statement.destination(targets[1], Type::pred)});
}

void emit_texture_query(Statement& statement) {
  const auto axis = statement.take_one_of({"width", "height", "depth"});
  if (!axis) statement.unsupported("only a texture's size can be asked for");
  if (statement.take_type() != Type::b32) statement.invalid("expected .b32");
  statement.emit(run_texture_query, {texture_handle(statement), statement.destination(0, Type::b32)},
                 static_cast<U32>(*axis));
}

}  // namespace

bool decode_texture(Statement& statement) {
  if (statement.opcode() == "tex" || statement.opcode() == "tld4") {
    emit_lookup(statement);
  } else if (statement.opcode() == "txq") {
    emit_texture_query(statement);
  } else {
    return false;
  }
  return true;
}

}  // namespace misfire::ptx
