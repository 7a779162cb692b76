// cp.async, its bulk forms, st.async and red.async. Each is done at once, so there is never a group to wait
// for.
#include "decoding/routine_builder.h"
#include "instructions/addresses.h"
#include "instructions/atomics.h"
#include "instructions/families.h"
#include "instructions/memory_barriers.h"
#include "running/cluster.h"

namespace misfire::ptx {
namespace async_copies {
namespace {

constexpr std::string_view kOnBarrier = "mbarrier::complete_tx::bytes";
constexpr std::size_t kBulkUnit = 16;

/// Row 1 holds the addresses in global memory, and row 2 how many of the `options` bytes are read; the rest
/// are zeros.
void copy_lane_by_lane(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  const std::size_t bytes = instruction.options;
  for_each_lane(active, [&](unsigned lane) {
    const U64 source = registers.lanes<U64>(instruction.rows[1])[lane];
    const std::size_t wanted = registers.lanes<U32>(instruction.rows[2])[lane];
    std::array<std::byte, 16> value{};
    warp.transfer(Space::global, source, std::span{value}.first(std::min(wanted, bytes)),
                  wanted >= bytes ? bytes : 1, Access::read, lane);
    std::copy_n(value.data(), bytes,
                warp.memory(Space::shared, address_of_lane(instruction, registers, lane), bytes,
                            Access::write, lane));
  });
}

/// Neighbouring lanes whose sources follow each other are checked and recorded as one.
template <std::size_t bytes>
void copy_to_shared(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  const std::span<std::byte> shared = warp.own_memory(Space::shared, Access::write, 0);
  const OwnOffsets targets{instruction, registers, active, bytes, shared.size()};
  const U64* const sources = registers.lanes<U64>(instruction.rows[1]);
  const U32* const wanted = registers.lanes<U32>(instruction.rows[2]);
  const Mask whole = lanes_where([&](unsigned lane) { return wanted[lane] >= bytes; });
  Mask served = 0;
  const Mask simple = targets.are_sound ? whole & active : 0;
  for_each_run(simple, followers(sources, bytes, simple), [&](unsigned first, unsigned count) {
    const std::byte* const from =
        sources[first] % bytes == 0 ? warp.try_global(sources[first], count * bytes, Access::read) : nullptr;
    if (from == nullptr) return;
    // The next round of a kernel's loop most likely copies what follows, and too many rows are read at once
    // for the processor to foresee that.
    for (std::size_t ahead = count * bytes; ahead < count * bytes * 2; ahead += 64)
      prefetch<Access::read>(from, ahead);
    for (unsigned index = 0; index < count; ++index)
      std::memcpy(&shared[targets.at[first + index]], from + index * bytes, bytes);
    served |= static_cast<Mask>(low_bits(count) << first);
  });
  if (served != active) copy_lane_by_lane(instruction, registers, active & ~served, warp);
}

U32 unless_ignored(bool is_ignored, Options bytes) { return is_ignored ? 0 : bytes.bits; }

/// Gives the number of operands before the cache's policy.
std::size_t take_hints(Statement& statement) {
  const std::size_t operands = statement.operand_count() - (statement.has("L2::cache_hint") ? 1 : 0);
  statement.take_memory_hints();
  return operands;
}

void decode_small_copy(Statement& statement) {
  const std::size_t operands = take_hints(statement);
  if (statement.take_space() != Space::shared || statement.take_space() != Space::global)
    statement.unsupported();
  const Address to = statement.access_address(statement.operand(0), Space::shared);
  const Row from = statement.address_row(statement.address(statement.operand(1), Space::global));
  const auto bytes = static_cast<U32>(statement.literal(2));
  if (bytes != 4 && bytes != 8 && bytes != 16) statement.invalid("the size must be 4, 8 or 16");

  Row wanted = statement.constant(bytes, Type::u32);
  if (operands > 3) {
    const std::optional<Register> named = statement.builder().find_register(statement.operand(3));
    const bool is_predicate = named && named->type == Type::pred;
    wanted = is_predicate ? statement.temporary(Type::u32) : statement.source(3, Type::u32);
    if (is_predicate)
      plain(unless_ignored).emit(statement, {wanted, statement.source(3, Type::pred)}, {bytes});
  }
  const Handler handler = bytes == 4   ? vectorised<copy_to_shared<4>>()
                          : bytes == 8 ? vectorised<copy_to_shared<8>>()
                                       : vectorised<copy_to_shared<16>>();
  to.apply_to(statement.emit(handler, {to.base, from, wanted}, bytes));
}

template <unsigned arrivals>
void arrive(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  for_each_lane(active, [&](unsigned lane) {
    change_barrier(warp, lane, static_cast<Space>(instruction.options),
                   address_of_lane(instruction, registers, lane), {.arrivals = arrivals});
  });
}

void decode_arrival(Statement& statement) {
  statement.take("arrive");
  statement.take_type();
  const Address address =
      statement.address(statement.operand(0), statement.take_space().value_or(Space::generic));
  // Without this, the barrier first expects one arrival more, which undoes the one that follows at once.
  const Handler handler = statement.take("noinc") ? arrive<1> : arrive<0>;
  address.apply_to(statement.emit(handler, {address.base}, static_cast<U32>(address.space)));
}

/// Where some bytes go, and how. An exchange stands for a plain copy.
struct Delivery {
  Reduction reduction;
  Space to = Space::shared;
  bool is_from_shared = false;

  void deliver(Warp& warp, unsigned lane, U64 address, std::span<std::byte> bytes, std::size_t unit) const {
    if (reduction.operation == AtomicOperation::exch)
      return warp.transfer(to, address, bytes, unit, Access::write, lane);
    const std::size_t size = size_of(reduction.type);
    for (std::size_t offset = 0; offset < bytes.size(); offset += size) {
      U64 operand = 0;
      std::memcpy(&operand, &bytes[offset], size);
      reduce_into(warp, lane, to, address + offset, reduction, operand);
    }
  }
};

Reduction take_reduction(Statement& statement) {
  const std::optional<AtomicOperation> operation = take_atomic_operation(statement);
  if (!operation) statement.invalid("expected an operation");
  const Type type = statement.take_type();
  if (size_of(type) < 2 || size_of(type) > 8) statement.unsupported();
  return {*operation, type};
}

/// The rows are the target, the source, the size, the barrier and the ranks that get a copy, or 0 for one
/// copy.
void copy_bulk(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  const auto form = form_of<Delivery>({instruction.options});
  for_each_lane(active, [&](unsigned lane) {
    const auto address = [&](std::size_t row) { return registers.lanes<U64>(instruction.rows[row])[lane]; };
    const U32 size = registers.lanes<U32>(instruction.rows[2])[lane];
    if (size % kBulkUnit != 0 || size > kMaxSharedBytes) {
      warp.fault(KernelFault::Code::illegal_instruction, lane,
                 "asked for a bulk copy of " + std::to_string(size) +
                     " bytes, which has to be a multiple of 16 that fits in shared memory");
    }
    std::vector<std::byte> bytes(size);
    warp.transfer(form.is_from_shared ? Space::shared : Space::global, address(1), bytes, kBulkUnit,
                  Access::read, lane);
    const auto send = [&](U64 target, U64 barrier) {
      form.deliver(warp, lane, target, bytes, kBulkUnit);
      if (form.to == Space::shared) change_barrier(warp, lane, Space::shared, barrier, {.bytes = -S64{size}});
    };
    const Mask ranks = registers.lanes<U32>(instruction.rows[4])[lane] & 0xffff;
    if (ranks == 0) return send(address(0), address(3));
    for_each_lane(ranks, [&](unsigned rank) {
      const U64 tag = rank == warp.block().rank() ? 0 : U64{rank + 1} << kSharedOffsetBits;
      send(tag + (address(0) & kSharedOffsetMask), tag + (address(3) & kSharedOffsetMask));
    });
  });
}

void decode_bulk_copy(Statement& statement) {
  if (statement.has("tensor")) statement.unsupported("it is a tensor bulk copy");
  take_hints(statement);
  if (statement.take("prefetch")) {
    statement.take("L2");
    statement.take_space();
    statement.operand(0);
    return void(statement.operand(1));
  }
  const std::optional<Space> to = statement.take_space();
  const std::optional<Space> from = statement.take_space();
  if (!to || !from || !statement.take(to == Space::shared ? kOnBarrier : "bulk_group"))
    statement.unsupported();
  const Delivery form{statement.take("reduce") ? take_reduction(statement) : Reduction{}, *to,
                      from == Space::shared};
  const auto address = [&](std::size_t operand, Space space) {
    return statement.address_row(statement.address(statement.operand(operand), space));
  };
  statement.emit(copy_bulk,
                 {address(0, *to), address(1, *from), statement.source(2, Type::u32),
                  to == Space::shared ? address(3, Space::shared) : statement.constant(0, Type::u64),
                  statement.take("multicast::cluster") ? statement.source(4, Type::b16)
                                                       : statement.constant(0, Type::u32)},
                 options_of(form).bits);
}

/// The rows are the target, the barrier and the elements.
void store_remotely(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  const auto form = form_of<Delivery>({instruction.options});
  const std::size_t size = size_of(form.reduction.type);
  for_each_lane(active, [&](unsigned lane) {
    std::array<std::byte, 32> value{};
    for (std::size_t element = 0; element < instruction.elements; ++element) {
      const auto* cells = registers.lanes<U32>(instruction.rows[2 + element]);
      std::memcpy(&value[element * size], reinterpret_cast<const std::byte*>(cells) + lane * size, size);
    }
    const std::span bytes = std::span{value}.first(size * instruction.elements);
    form.deliver(warp, lane, registers.lanes<U64>(instruction.rows[0])[lane], bytes, bytes.size());
    change_barrier(warp, lane, form.to, registers.lanes<U64>(instruction.rows[1])[lane],
                   {.bytes = -std::ssize(bytes)});
  });
}

void decode_remote_store(Statement& statement) {
  statement.take_memory_hints();
  if (!statement.take(kOnBarrier)) statement.unsupported();
  const unsigned count = statement.take_vector();
  const Delivery form{
      statement.opcode() == "red" ? take_reduction(statement) : Reduction{.type = statement.take_type()},
      statement.take_space().value_or(Space::generic)};
  if (size_of(form.reduction.type) != 4 && size_of(form.reduction.type) != 8) statement.unsupported();
  std::vector<Row> rows;
  for (const std::size_t operand : {0U, 2U})
    rows.push_back(statement.address_row(statement.address(statement.operand(operand), form.to)));
  for (const Operand& element : statement.elements(statement.operand(1), count))
    rows.push_back(statement.stored_source(element, form.reduction.type));
  statement.emit(store_remotely, rows, options_of(form).bits).elements = static_cast<std::uint8_t>(count);
}

void decode_copy(Statement& statement) {
  const bool is_bulk = statement.take("bulk");
  if (statement.take_one_of({"commit_group", "wait_all"})) return;
  if (statement.take("wait_group")) {
    statement.take("read");
    return void(statement.literal(0));
  }
  if (statement.take("mbarrier")) return decode_arrival(statement);
  return is_bulk ? decode_bulk_copy(statement) : decode_small_copy(statement);
}

constexpr Decoder kDecoders[] = {
    {"cp", decode_copy}, {"st", decode_remote_store}, {"red", decode_remote_store}};

}  // namespace
}  // namespace async_copies

bool decode_async_copy(Statement& statement) {
  const bool is_ours = std::ranges::count(async_copies::kDecoders, statement.opcode(), &Decoder::opcode) != 0;
  return is_ours && statement.take("async") && decode_by_opcode(statement, async_copies::kDecoders);
}

}  // namespace misfire::ptx
