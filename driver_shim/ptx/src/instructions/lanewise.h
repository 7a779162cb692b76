// Turns a function of one lane's values into a handler for a whole warp.
//
// Parameters and results are `bool` for predicates, integers of 8 to 64 bits, `float` and `double`; halves
// travel as `std::uint16_t`. A last parameter of type `Options` gets the instruction's options.
#pragma once

#include <cstring>
#include <tuple>
#include <type_traits>
#include <utility>

#include "decoding/statement.h"

// The compiler vectorises a fast handler twice: for any processor, and for one with AVX2 and FMA.
#if defined(__x86_64__)
#define MISFIRE_WIDE_VECTORS gnu::target("avx2,fma,bmi,bmi2,lzcnt,popcnt"), gnu::flatten, gnu::noinline
#else
#define MISFIRE_WIDE_VECTORS
#endif

namespace misfire::ptx {

/// What a decoder made of the modifiers, for a function that serves several forms.
struct Options {
  std::uint32_t bits;
};

[[nodiscard]] inline bool has_wide_vectors() noexcept {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
#else
  return false;
#endif
}

/// How a row holds a `T`.
template <class T>
using Cell = std::conditional_t<sizeof(T) >= 4, T,
                                std::conditional_t<std::is_signed_v<T>, std::int32_t, std::uint32_t>>;

/// Copies the active lanes of 32 cells.
template <class T>
inline void blend(void* __restrict to, const void* __restrict from, Mask active) noexcept {
  using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const Bits keep = Bits{(active & kLaneBits[lane]) != 0} - 1;
    Bits& cell = static_cast<Bits*>(to)[lane];
    cell = (cell & keep) | (static_cast<const Bits*>(from)[lane] & ~keep);
  }
}

/// Copies 32 cells in the largest pieces, since a later load that spans two stores would have to wait for
/// them.
template <class T>
inline void copy_lanes(void* to, const void* from) noexcept {
  using Piece [[gnu::vector_size(32), gnu::aligned(1)]] = char;
#pragma GCC unroll 8
  for (unsigned piece = 0; piece < kLanes * sizeof(T) / sizeof(Piece); ++piece) {
    static_cast<Piece*>(to)[piece] = static_cast<const Piece*>(from)[piece];
  }
}

template <class T>
[[nodiscard]] constexpr Type type_of() noexcept {
  if (std::is_same_v<T, bool>) return Type::pred;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Type::f32 : Type::f64;
  return static_cast<Type>(static_cast<int>(std::is_signed_v<T> ? Type::s8 : Type::u8) +
                           std::countr_zero(sizeof(T)));
}

namespace lanes {

template <class T>
struct Reader {
  Reader(const Instruction& instruction, Registers registers, std::size_t index) noexcept
      : cells{registers.lanes<Cell<T>>(instruction.rows[index])} {}
  T operator[](unsigned lane) const noexcept { return static_cast<T>(cells[lane]); }
  const Cell<T>* cells;
};

template <>
struct Reader<bool> {
  Reader(const Instruction& instruction, Registers registers, std::size_t index) noexcept
      : mask{registers.predicate(instruction.rows[index])} {}
  bool operator[](unsigned lane) const noexcept { return (mask & kLaneBits[lane]) != 0; }
  Mask mask;
};

template <>
struct Reader<Options> {
  Reader(const Instruction& instruction, Registers /*registers*/, std::size_t /*index*/) noexcept
      : options{instruction.options} {}
  Options operator[](unsigned /*lane*/) const noexcept { return options; }
  Options options;
};

/// Computes every lane, since a loop without branches is the one that vectorises.
template <auto function, class Result, class... Readers>
inline void every_lane(Row row, Registers registers, Mask active, const Readers... readers) {
  if constexpr (std::is_same_v<Result, bool>) {
    registers.set_predicate(row, active,
                            lanes_where([&](unsigned lane) { return function(readers[lane]...); }));
  } else {
    alignas(32) Cell<Result> values[kLanes];
    auto* const cells = registers.lanes<Cell<Result>>(row);
    Cell<Result>* const results = active == kAllLanes ? cells : values;
    // Rows are the same or apart, so no lane reads what another has written.
#if !defined(__clang__)
#pragma GCC ivdep
#pragma GCC unroll 8
#endif
    for (unsigned lane = 0; lane < kLanes; ++lane) results[lane] = function(readers[lane]...);
    if (active != kAllLanes) blend<Result>(cells, values, active);
  }
}

template <class T>
inline void copy(Row row, Registers registers, Mask active, const T* values) noexcept {
  if (active == kAllLanes) return copy_lanes<T>(registers.lanes<T>(row), values);
  blend<T>(registers.lanes<T>(row), values, active);
}

template <class T>
inline void fill(Row row, Registers registers, Mask active, T value) noexcept {
  alignas(32) T values[kLanes];
#pragma GCC unroll 8
  for (T& lane : values) lane = value;
  copy(row, registers, active, values);
}

template <class Function>
struct Shape;

template <class Result, class... Parameters>
struct Shape<Result (*)(Parameters...)> {
  using Function = Result (*)(Parameters...);
  static constexpr std::size_t kSources = (std::size_t{!std::is_same_v<Parameters, Options>} + ... + 0);
  static constexpr Type kTypes[] = {type_of<Result>(), type_of<Parameters>()...};

  template <auto function, std::size_t... index>
  static void run_all(const Instruction& instruction, Registers registers, Mask active,
                      std::index_sequence<index...>) {
    every_lane<function, Result>(instruction.rows[0], registers, active,
                                 Reader<Parameters>{instruction, registers, index + 1}...);
  }

  template <auto function>
  static void fast(const Instruction& instruction, Registers registers, Mask active, Warp& /*warp*/) {
    run_all<function>(instruction, registers, active, std::index_sequence_for<Parameters...>{});
  }

  template <auto function>
  [[MISFIRE_WIDE_VECTORS]] static void wide(const Instruction& instruction, Registers registers, Mask active,
                                            Warp& /*warp*/) {
    run_all<function>(instruction, registers, active, std::index_sequence_for<Parameters...>{});
  }

  template <std::size_t... index>
  static void run_each(const Instruction& instruction, Registers registers, Mask active,
                       std::index_sequence<index...>) {
    const auto function = reinterpret_cast<Function>(instruction.immediate);
    for (; active != 0; active &= active - 1) {
      const auto lane = static_cast<unsigned>(std::countr_zero(active));
      const Result result = function(Reader<Parameters>{instruction, registers, index + 1}[lane]...);
      if constexpr (std::is_same_v<Result, bool>) {
        registers.set_predicate(instruction.rows[0], kLaneBits[lane], result ? kAllLanes : 0);
      } else {
        registers.lanes<Cell<Result>>(instruction.rows[0])[lane] = result;
      }
    }
  }

  static void plain(const Instruction& instruction, Registers registers, Mask active, Warp& /*warp*/) {
    run_each(instruction, registers, active, std::index_sequence_for<Parameters...>{});
  }
};

template <class Result, class... Parameters>
struct Shape<Result (*)(Parameters...) noexcept> : Shape<Result (*)(Parameters...)> {};

}  // namespace lanes

template <Handler handler>
[[MISFIRE_WIDE_VECTORS]] void with_wide_vectors(const Instruction& instruction, Registers registers,
                                                Mask active, Warp& warp) {
  handler(instruction, registers, active, warp);
}

/// The form of a handler that suits this processor.
template <Handler handler>
[[nodiscard]] Handler vectorised() noexcept {
  return has_wide_vectors() ? with_wide_vectors<handler> : handler;
}

/// An instruction's meaning, ready to be emitted. Row 0 takes the result, and the others are the parameters.
struct Lanewise {
  Handler handler = nullptr;
  std::uint64_t function = 0;
  std::span<const Type> types;

  /// With the statement's operands in order: the destination, then the sources.
  void emit(Statement& statement, Options options = {}) const;
  /// With rows of the caller's choice.
  void emit(Statement& statement, std::initializer_list<Row> rows, Options options = {}) const;
};

/// For the instructions that kernels spend their time on. The function is inlined into a vector loop, which
/// costs compile time for each use. It also runs on whatever inactive lanes hold, so it must be defined for
/// any input.
template <auto function>
[[nodiscard]] Lanewise fast() noexcept {
  using Shape = lanes::Shape<decltype(function)>;
  const Handler wide = Shape::template wide<function>;
  const Handler narrow = Shape::template fast<function>;
  return {has_wide_vectors() ? wide : narrow, 0, {Shape::kTypes, Shape::kSources + 1}};
}

/// For all others. The function is called through its pointer for each active lane, so functions of one
/// signature share one handler.
template <class Function>
[[nodiscard]] Lanewise plain(Function* function) noexcept {
  using Shape = lanes::Shape<Function*>;
  return {Shape::plain, reinterpret_cast<std::uint64_t>(function), {Shape::kTypes, Shape::kSources + 1}};
}

}  // namespace misfire::ptx
