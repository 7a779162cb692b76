// atom and red. Lanes take turns.
#include "instructions/atomics.h"

#include "instructions/addresses.h"
#include "instructions/families.h"
#include "running/soft_float.h"

#include <atomic>
#include <cmath>

namespace misfire::ptx {
namespace {

struct AtomicForm {
  AtomicOperation operation;
  Type type;
  Space space;
  /// The first element of a vector answers for the alignment and the bounds of all. 0 for the others.
  std::uint8_t vector_bytes;
};

U64 atomic_integer(AtomicForm form, unsigned bits, U64 old, U64 operand, U64 replacement) {
  const auto is_less = [&] {
    return is_signed(form.type) ? extended(old, bits, true) < extended(operand, bits, true) : old < operand;
  };
  switch (form.operation) {
    case AtomicOperation::add: return old + operand;
    case AtomicOperation::min: return is_less() ? old : operand;
    case AtomicOperation::max: return is_less() ? operand : old;
    case AtomicOperation::inc: return old >= operand ? 0 : old + 1;
    case AtomicOperation::dec: return old == 0 || old > operand ? operand : old - 1;
    case AtomicOperation::bit_and: return old & operand;
    case AtomicOperation::bit_or: return old | operand;
    case AtomicOperation::bit_xor: return old ^ operand;
    case AtomicOperation::exch: return operand;
    case AtomicOperation::cas: break;
  }
  return old == operand ? replacement : old;
}

U64 atomic_half(AtomicOperation operation, FloatFormat format, U64 old, U64 operand) {
  const double a = value_of(old, format);
  const double b = value_of(operand, format);
  if (operation == AtomicOperation::add) {
    return std::isnan(a + b)
               ? format.nan()
               : Unrounded::fused(a, 1, b, Rounding::nearest).rounded(format, Rounding::nearest);
  }
  if (std::isnan(a)) return std::isnan(b) ? format.nan() : operand;
  if (std::isnan(b)) return old;
  const bool is_less = a == b ? std::signbit(a) : a < b;
  return is_less == (operation == AtomicOperation::min) ? old : operand;
}

U64 atomic_sum_f32(U64 old, U64 operand, bool flushes) {
  const auto flushed = [&](U64 bits) { return static_cast<U32>(flushes ? kF32.flushed(bits) : bits); };
  const float usual =
      std::bit_cast<float>(static_cast<U32>(old)) + std::bit_cast<float>(static_cast<U32>(operand));
  // No subnormal can change a sum of this size.
  if (std::fabs(usual) >= 0x1p-100F) return std::bit_cast<U32>(usual);
  const float sum = std::bit_cast<float>(flushed(old)) + std::bit_cast<float>(flushed(operand));
  return std::isnan(sum) ? kF32.nan() : flushed(std::bit_cast<U32>(sum));
}

U64 atomic_sum_f64(U64 old, U64 operand, bool is_global) {
  const U64 quiet = is_global ? 0 : kF64.least_normal() >> 1;
  if (kF64.is_nan(operand) && (is_global || !kF64.is_nan(old))) return operand | quiet;
  if (kF64.is_nan(old)) return old | quiet;
  const double sum = std::bit_cast<double>(old) + std::bit_cast<double>(operand);
  return std::isnan(sum) ? kF64.sign() | kF64.infinity() | kF64.least_normal() >> 1 : std::bit_cast<U64>(sum);
}

/// The GPU adds floats in global memory with other circuits than in shared memory.
U64 atomic_result(AtomicForm form, unsigned bits, bool is_global, U64 old, U64 operand, U64 replacement) {
  const auto half = [&](FloatFormat format, unsigned shift) {
    return atomic_half(form.operation, format, old >> shift & 0xffff, operand >> shift & 0xffff) << shift;
  };
  switch (form.type) {
    case Type::f16: return half(kF16, 0);
    case Type::bf16: return half(kBf16, 0);
    case Type::f16x2: return half(kF16, 0) | half(kF16, 16);
    case Type::bf16x2: return half(kBf16, 0) | half(kBf16, 16);
    case Type::f32: return atomic_sum_f32(old, operand, is_global);
    case Type::f64: return atomic_sum_f64(old, operand, is_global);
    default: return atomic_integer(form, bits, old, operand, replacement);
  }
}

/// Gives the old value and the new.
template <class T>
std::pair<T, T> update(Warp& warp, unsigned lane, AtomicForm form, U64 address, T operand, T replacement) {
  const bool is_global = (form.space == Space::generic ? space_of(address) : form.space) == Space::global;
  std::byte* place = warp.memory(form.space, address, std::max<std::size_t>(form.vector_bytes, sizeof(T)),
                                 Access::update, lane);
  const auto result_of = [&](T before) {
    return static_cast<T>(atomic_result(form, kBitsOf<T>, is_global, before, operand, replacement));
  };
  T old = 0;
  T result = 0;
  if (is_global && warp.grid().memory.is_shared_with_host()) {
    const std::atomic_ref<T> word{*reinterpret_cast<T*>(place)};
    old = word.load();
    do {
      result = result_of(old);
    } while (!word.compare_exchange_weak(old, result));
  } else {
    std::memcpy(&old, place, sizeof old);
    result = result_of(old);
    std::memcpy(place, &result, sizeof result);
  }
  return {old, result};
}

/// The rows are the address, the result, the operand and the replacement.
template <class T, bool has_result>
[[gnu::noinline]] void run_atomic(const Instruction& instruction, Registers registers, Mask active,
                                  Warp& warp) {
  const auto form = form_of<AtomicForm>({instruction.options});
  const auto cells = [&](std::size_t index) { return registers.lanes<Cell<T>>(instruction.rows[index]); };
  bool may_be_waiting = false;
  for_each_lane(active, [&](unsigned lane) {
    const U64 address = address_of_lane(instruction, registers, lane);
    const auto [old, result] =
        update(warp, lane, form, address, static_cast<T>(cells(2)[lane]), static_cast<T>(cells(3)[lane]));
    if constexpr (has_result) {
      cells(1)[lane] = old;
      if (form.operation < AtomicOperation::exch && result != old) return;
      may_be_waiting = true;
      if ((form.space == Space::generic ? space_of(address) : form.space) == Space::global)
        warp.note_flag(address, sizeof(T));
    }
  });
  if (may_be_waiting) warp.poll();
}

/// Adds for those lanes, each at its offset from `start`. Gives the lanes that it has left out, whose sum
/// would be the old value: that is how an atomic reads a flag.
template <class T, Type type>
Mask add_at(std::byte* start, const U32* offsets, Mask lanes, const T* operands, T* results, bool is_global) {
  Mask left_out = 0;
  const auto add = [&](unsigned lane) {
    T old = 0;
    std::memcpy(&old, start + offsets[lane], sizeof old);
    const auto sum = static_cast<T>(type == Type::f32   ? atomic_sum_f32(old, operands[lane], is_global)
                                    : type == Type::f64 ? atomic_sum_f64(old, operands[lane], is_global)
                                                        : old + operands[lane]);
    if (sum == old) [[unlikely]] {
      left_out |= kLaneBits[lane];
      return;
    }
    std::memcpy(start + offsets[lane], &sum, sizeof sum);
    results[lane] = old;
  };
  if (lanes != kAllLanes) {
    for_each_lane(lanes, add);
  } else {
#pragma GCC unroll 4
    for (unsigned lane = 0; lane < kLanes; ++lane) add(lane);
  }
  return left_out;
}

/// The lanes whose words lie in the page and have been updated before, so that there is nothing to check or
/// record. Fills in their offsets.
template <class T>
Mask known_words(const Page& page, const U64* bases, U64 added, Mask active, U32* offsets) {
  const ByteSet& updated = page.updated[sizeof(T) / 8];
  const U64 to_offset = added - page.range.address;
  U64 all_bits = page.range.address % sizeof(T);
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < kLanes; ++lane) all_bits |= bases[lane] + to_offset;
  U32 lowest = ~U32{0};
  U32 highest = 0;
#pragma GCC unroll 4
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    offsets[lane] = static_cast<U32>(bases[lane]) + static_cast<U32>(to_offset);
    lowest = std::min(lowest, offsets[lane]);
    highest = std::max(highest, offsets[lane]);
  }
  constexpr U32 kShortSpan = 4096;
  if (all_bits < Device::kPageBytes && all_bits % sizeof(T) == 0 && highest < page.range.bytes &&
      highest - lowest < kShortSpan && updated.has_all(lowest, highest - lowest + 1))
    return active;
  Mask known = 0;
  for_each_lane(active, [&](unsigned lane) {
    const U64 address = bases[lane] + added;
    known |= Mask{address % sizeof(T) == 0 && page.holds(address, sizeof(T)) && updated.has(offsets[lane])}
             << lane;
  });
  return known;
}

/// As `run_atomic`, for the additions that kernels spend their time on. Lanes that need care go last.
template <class T, Type type, bool has_result>
void run_sum(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  Space space = form_of<AtomicForm>({instruction.options}).space;
  if (space == Space::generic) space = common_space(instruction, registers, active);
  T* const results = registers.lanes<T>(instruction.rows[1]);
  const T* const operands = registers.lanes<T>(instruction.rows[2]);
  if (space == Space::shared) {
    const std::span<std::byte> shared = warp.own_memory(space, Access::update, 0);
    const OwnOffsets offsets{instruction, registers, active, sizeof(T), shared.size()};
    if (offsets.are_sound)
      active = add_at<T, type>(shared.data(), offsets.at, active, operands, results, false);
  } else if (space == Space::global) {
    const U64* const bases = registers.lanes<U64>(instruction.rows[0]);
    if (Page* page = warp.find_page(bases[first_lane(active)] + instruction.immediate, 1);
        page != nullptr && !page->is_host_visible && warp.grid().inspector == nullptr) {
      alignas(32) U32 offsets[kLanes];
      const Mask known = known_words<T>(*page, bases, instruction.immediate, active, offsets);
      active = (active & ~known) | add_at<T, type>(page->data, offsets, known, operands, results, true);
      return for_each_lane(active, [&](unsigned lane) {
        const U64 address = bases[lane] + instruction.immediate;
        run_atomic<T, has_result>(instruction, registers, kLaneBits[lane], warp);
        if (page->holds(address, sizeof(T)))
          page->updated[sizeof(T) / 8].add(address - page->range.address, sizeof(T));
      });
    }
  }
  if (active != 0) run_atomic<T, has_result>(instruction, registers, active, warp);
}

/// The rows are the address and then, in halves, the result, the operand and the replacement.
void run_atomic_128(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  const auto form = form_of<AtomicForm>({instruction.options});
  for_each_lane(active, [&](unsigned lane) {
    const auto cell = [&](std::size_t index) -> U64& {
      return registers.lanes<U64>(instruction.rows[index])[lane];
    };
    const U64 address = address_of_lane(instruction, registers, lane);
    std::array<U64, 2> old{};
    std::byte* place = warp.memory(form.space, address, sizeof old, Access::update, lane);
    std::memcpy(old.data(), place, sizeof old);
    const std::array replacement{cell(5), cell(6)};
    if (form.operation == AtomicOperation::exch || old == std::array{cell(3), cell(4)}) {
      std::memcpy(place, replacement.data(), sizeof replacement);
    }
    cell(1) = old[0];
    cell(2) = old[1];
  });
  warp.poll();
}

bool is_atomic_form(AtomicForm form, unsigned count, bool has_result) {
  const std::size_t bytes = size_of(form.type);
  if (form.operation >= AtomicOperation::exch) {
    return has_result && count == 1 && bytes >= 2 && (is_integer(form.type) || form.type == Type::b128);
  }
  if (is_integer(form.type)) return count == 1 && bytes >= 4;
  if (!is_float(form.type) || form.type == Type::tf32 || count * bytes > 16) return false;
  if (form.type == Type::f32 || form.type == Type::f64) return form.operation == AtomicOperation::add;
  return form.operation <= AtomicOperation::max;
}

template <class T>
Handler atomic_handler(bool has_result) {
  return has_result ? run_atomic<T, true> : run_atomic<T, false>;
}

template <bool has_result>
Handler sum_handler(Type type) {
  if (type == Type::f32) return vectorised<run_sum<U32, Type::f32, has_result>>();
  if (type == Type::f64) return run_sum<U64, Type::f64, has_result>;
  return size_of(type) == 4 ? vectorised<run_sum<U32, Type::u32, has_result>>()
                            : run_sum<U64, Type::u64, has_result>;
}

U32 atomic_copy(U32 value) { return value; }

void emit_atomic(Statement& statement, AtomicForm form, const Address& address, unsigned count,
                 bool has_result) {
  const std::size_t bytes = size_of(form.type);
  const bool is_sum = form.operation == AtomicOperation::add && count == 1 &&
                      (is_integer(form.type) || form.type == Type::f32 || form.type == Type::f64);
  const Handler handler = is_sum ? (has_result ? sum_handler<true> : sum_handler<false>)(form.type)
                                 : (bytes == 2   ? atomic_handler<U16>
                                    : bytes == 4 ? atomic_handler<U32>
                                                 : atomic_handler<U64>)(has_result);
  const auto operands = statement.elements(statement.operand(has_result ? 2 : 1), count);
  const auto targets = has_result ? statement.elements(statement.operand(0), count) : std::vector<Operand>{};
  std::vector<Row> results;
  for (unsigned index = 0; index < count; ++index) {
    const Row operand = statement.source(operands[index], form.type);
    const Row replacement = form.operation == AtomicOperation::cas ? statement.source(3, form.type) : operand;
    // A vector's destination may be the operand of a later element.
    results.push_back(has_result && count == 1 ? statement.destination(targets[0], form.type)
                                               : statement.temporary(form.type));
    form.vector_bytes = static_cast<std::uint8_t>(index == 0 ? count * bytes : 0);
    Instruction& instruction = address.apply_to(
        statement.emit(handler, {address.base, results.back(), operand, replacement}, options_of(form).bits));
    instruction.immediate += index * bytes;
    instruction.synchronises = form.operation != AtomicOperation::add &&
                               form.operation != AtomicOperation::inc &&
                               form.operation != AtomicOperation::dec;
  }
  for (std::size_t index = 0; count > 1 && index < targets.size(); ++index) {
    plain(atomic_copy).emit(statement, {statement.destination(targets[index], form.type), results[index]});
  }
}

void emit_atomic_128(Statement& statement, AtomicForm form, const Address& address) {
  std::vector<Row> rows{address.base};
  for (const Operand& half : statement.elements(statement.operand(0), 2))
    rows.push_back(statement.destination(half, Type::b64));
  for (const unsigned index : {2U, form.operation == AtomicOperation::cas ? 3U : 2U}) {
    for (const Operand& half : statement.elements(statement.operand(index), 2))
      rows.push_back(statement.source(half, Type::b64));
  }
  address.apply_to(statement.emit(run_atomic_128, rows, options_of(form).bits)).synchronises = true;
}

}  // namespace

std::optional<AtomicOperation> take_atomic_operation(Statement& statement) {
  statement.take("noftz");
  const auto operation =
      statement.take_one_of({"add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"});
  return operation ? std::optional{static_cast<AtomicOperation>(*operation)} : std::nullopt;
}

void reduce_into(Warp& warp, unsigned lane, Space space, U64 address, Reduction reduction, U64 operand) {
  const AtomicForm form{reduction.operation, reduction.type, space, 0};
  const auto apply = [&]<class T>(T value) { update<T>(warp, lane, form, address, value, 0); };
  if (size_of(form.type) == 2) return apply(static_cast<U16>(operand));
  return size_of(form.type) == 4 ? apply(static_cast<U32>(operand)) : apply(operand);
}

bool decode_atomic(Statement& statement) {
  const bool has_result = statement.opcode() == "atom";
  if (!has_result && statement.opcode() != "red") return false;
  const bool has_cache_policy = statement.take("L2::cache_hint");
  statement.take_memory_hints();
  const std::optional<AtomicOperation> operation = take_atomic_operation(statement);
  if (!operation) statement.invalid("expected an atomic operation");
  const unsigned count = statement.take("v8") ? 8 : statement.take_vector();
  const Space space = statement.take_space().value_or(Space::generic);
  const Address address = statement.access_address(statement.operand(has_result ? 1 : 0), space);
  const AtomicForm form{*operation, statement.take_type(), address.space, 0};
  if (!is_atomic_form(form, count, has_result) || (count > 1 && form.type == Type::f64)) {
    statement.invalid("this atomic operation does not take that type");
  }
  if (has_cache_policy) statement.operand(statement.operand_count() - 1);
  if (form.type == Type::b128) {
    emit_atomic_128(statement, form, address);
  } else {
    emit_atomic(statement, form, address, count, has_result);
  }
  return true;
}

}  // namespace misfire::ptx
