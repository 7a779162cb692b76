// suld, sust, sured and suq, on surface objects.
#include "instructions/atomics.h"
#include "instructions/families.h"
#include "instructions/numbers.h"
#include "instructions/textures/texture_operands.h"

#include <cstring>

namespace misfire::ptx {
namespace {

/// What becomes of an access that leaves the surface.
enum class Outside : std::uint8_t { trap, clamp, zero };

struct SurfaceForm {
  Geometry geometry;
  Outside outside;
  Access access;
  std::uint8_t element_bytes;
};

// An access's rows are the handle, the elements, and then the byte of the row, the row and the slice. The
// elements come where a load has them, so that the use of unwritten bytes is seen in the same way.
constexpr std::size_t kFirstSurfaceElement = 1;

/// The GPU reads zeros and writes nothing for an access of the wrong kind.
bool suits_surface(Geometry geometry, const Texture& surface) {
  if (geometry == Geometry::volume) return surface.shape == Texture::Shape::volume;
  return (axes_of(geometry) == 1) == (surface.shape == Texture::Shape::line);
}

std::string surface_place_text(const std::array<S64, 3>& at) {
  return "byte " + std::to_string(at[0]) + " of row " + std::to_string(at[1]) + " of slice " +
         std::to_string(at[2]);
}

/// Nothing if the access is to be left out.
std::optional<U64> surface_address(const Instruction& instruction, Registers registers, Warp& warp,
                                   unsigned lane) {
  const auto form = form_of<SurfaceForm>({instruction.options});
  const Texture& surface = surface_named(registers.lanes<U64>(instruction.rows[0])[lane], warp, lane);
  if (!suits_surface(form.geometry, surface)) return std::nullopt;
  std::array<S64, 3> at{};
  for (unsigned axis = 0; axis < 3; ++axis)
    at[axis] =
        registers.lanes<S32>(instruction.rows[kFirstSurfaceElement + instruction.elements + axis])[lane];
  if (form.geometry != Geometry::volume) at[2] &= 0xffff;

  const S64 bytes = S64{form.element_bytes} * instruction.elements;
  const auto deed = [&] {
    return (form.access == Access::read ? "read " : "wrote ") + std::to_string(bytes) + " bytes at " +
           surface_place_text(at) + " of a surface";
  };
  if (at[0] % bytes != 0)
    warp.fault(KernelFault::Code::misaligned_address, lane, deed() + ", which is not aligned");
  const Texture::Level& level = surface.levels.front();
  const auto row_bytes = static_cast<S64>(level.extent[0] * surface.texel_bytes());
  const std::array<S64, 3> last{(row_bytes / bytes - 1) * bytes, level.extent[1] - 1, level.extent[2] - 1};
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (at[axis] >= 0 && at[axis] <= last[axis]) continue;
    if (form.outside == Outside::trap) {
      warp.fault_for_overrun(
          lane, deed() + ", which ends with " + surface_place_text({row_bytes - 1, last[1], last[2]}));
    }
    if (form.outside == Outside::zero || last[axis] < 0) return std::nullopt;
    at[axis] = std::clamp<S64>(at[axis], 0, last[axis]);
  }
  return level.row_address(static_cast<U64>(at[1]), static_cast<U64>(at[2])) + static_cast<U64>(at[0]);
}

void run_surface_access(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  const auto form = form_of<SurfaceForm>({instruction.options});
  const std::size_t bytes = form.element_bytes;
  for_each_lane(active, [&](unsigned lane) {
    const auto cell = [&](unsigned element) -> void* {
      const Row row = instruction.rows[kFirstSurfaceElement + element];
      if (bytes == 8) return &registers.lanes<U64>(row)[lane];
      return &registers.lanes<U32>(row)[lane];
    };
    std::array<std::byte, 16> value{};
    for (unsigned element = 0; form.access == Access::write && element < instruction.elements; ++element)
      std::memcpy(&value[element * bytes], cell(element), bytes);
    if (const auto address = surface_address(instruction, registers, warp, lane)) {
      const std::size_t total = bytes * instruction.elements;
      std::byte* memory = warp.memory(Space::global, *address, total, form.access, lane);
      if (form.access == Access::read) {
        std::memcpy(value.data(), memory, total);
      } else {
        std::memcpy(memory, value.data(), total);
      }
    }
    for (unsigned element = 0; form.access == Access::read && element < instruction.elements; ++element) {
      std::memset(cell(element), 0, sizeof(U32));
      std::memcpy(cell(element), &value[element * bytes], bytes);
    }
  });
}

/// `immediate` holds the reduction.
void run_surface_reduction(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  const auto reduction = std::bit_cast<Reduction>(static_cast<U16>(instruction.immediate));
  const Row operands = instruction.rows[kFirstSurfaceElement];
  for_each_lane(active, [&](unsigned lane) {
    const U64 operand = size_of(reduction.type) == 8 ? registers.lanes<U64>(operands)[lane]
                                                     : registers.lanes<U32>(operands)[lane];
    if (const auto address = surface_address(instruction, registers, warp, lane))
      reduce_into(warp, lane, Space::global, *address, reduction, operand);
  });
}

template <Access access>
void emit_surface_access(Statement& statement) {
  if (!statement.take("b")) statement.unsupported("a surface can only be used as plain bytes");
  const Geometry geometry = take_geometry(statement);
  statement.take_memory_hints();
  const unsigned count = statement.take_vector();
  const Type type = statement.take_type();
  const auto outside = static_cast<Outside>(statement.take_one_of({"trap", "clamp", "zero"}).value_or(0));
  if (geometry >= Geometry::cube || type == Type::pred || size_of(type) > 8 || count * size_of(type) > 16)
    statement.invalid("no surface can be used in that way");

  const std::size_t value = access == Access::read ? 0 : 1;
  const TexturePlace place = texture_place(statement, statement.operand(1 - value), geometry, Type::s32);
  std::vector<Row> rows{place.handle};
  for (const Operand& element : statement.elements(statement.operand(value), count)) {
    rows.push_back(access == Access::read ? statement.destination(element, type)
                                          : statement.stored_source(element, type));
  }
  rows.insert(rows.end(), {place.coordinates[0], place.coordinates[1],
                           geometry == Geometry::volume ? place.coordinates[2] : place.layer});
  const SurfaceForm form{geometry, outside, access, static_cast<std::uint8_t>(size_of(type))};
  Instruction& instruction = statement.emit(run_surface_access, rows, options_of(form).bits);
  if (access == Access::update) {
    const std::optional<AtomicOperation> operation = take_atomic_operation(statement);
    if (!operation || count != 1 || !is_integer(type) || size_of(type) < 4)
      statement.invalid("expected an operation on an integer of 32 or 64 bits");
    instruction.run = run_surface_reduction;
    instruction.immediate = std::bit_cast<U16>(Reduction{*operation, type});
  }
  instruction.elements = static_cast<std::uint8_t>(count);
  if (access == Access::read) instruction.computed_with = static_cast<std::uint8_t>(low_bits(count));
}

/// The layers and faces take the place of the first dimension that the surface lacks.
void run_surface_query(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  for_each_lane(active, [&](unsigned lane) {
    const Texture& surface = surface_named(registers.lanes<U64>(instruction.rows[0])[lane], warp, lane);
    std::array<U32, 3> extent = surface.levels.front().extent;
    if (!surface.is_layered && surface.shape <= Texture::Shape::plane) extent[2] = 0;
    if (surface.shape == Texture::Shape::line) extent = {extent[0], extent[2], 0};
    registers.lanes<U32>(instruction.rows[1])[lane] = extent[instruction.options];
  });
}

void emit_surface_query(Statement& statement) {
  const U32 axis = take_queried_axis(statement, "surface");
  statement.emit(run_surface_query,
                 {texture_handle(statement, statement.operand(1)), statement.destination(0, Type::b32)},
                 axis);
}

}  // namespace

bool decode_surface(Statement& statement) {
  static constexpr Decoder kDecoders[] = {{"suld", emit_surface_access<Access::read>},
                                          {"sust", emit_surface_access<Access::write>},
                                          {"sured", emit_surface_access<Access::update>},
                                          {"suq", emit_surface_query}};
  return decode_by_opcode(statement, kDecoders);
}

}  // namespace misfire::ptx
