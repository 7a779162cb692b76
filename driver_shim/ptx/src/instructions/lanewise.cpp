#include "instructions/lanewise.h"

namespace misfire::ptx {
namespace {

template <class T>
void blend(T* __restrict to, const T* __restrict from, Mask active) noexcept {
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    const T keep = T{(active & kLaneBits[lane]) != 0} - 1;
    to[lane] = (to[lane] & keep) | (from[lane] & ~keep);
  }
}

}  // namespace

bool has_wide_vectors() noexcept {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
#else
  return false;
#endif
}

void blend_narrow(void* to, const void* from, Mask active) noexcept {
  blend(static_cast<std::uint32_t*>(to), static_cast<const std::uint32_t*>(from), active);
}

void blend_wide(void* to, const void* from, Mask active) noexcept {
  blend(static_cast<std::uint64_t*>(to), static_cast<const std::uint64_t*>(from), active);
}

void Lanewise::emit(Statement& statement, Options options) const {
  std::array<Row, Instruction::kMaxRows> rows{statement.destination(0, types[0])};
  for (std::size_t index = 1; index < types.size(); ++index)
    rows[index] = statement.source(index, types[index]);
  statement.emit(handler, rows, options.bits).immediate = function;
}

void Lanewise::emit(Statement& statement, std::initializer_list<Row> rows, Options options) const {
  statement.emit(handler, rows, options.bits).immediate = function;
}

}  // namespace misfire::ptx
