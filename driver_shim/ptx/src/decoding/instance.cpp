#include <misfire/ptx/program.h>

#include "decoding/code_builder.h"

#include <algorithm>
#include <cstring>

namespace misfire::ptx {

Footprint footprint_of(const Code& code) noexcept {
  return {code.static_shared_bytes, code.routines.front().own_local_bytes};
}

std::uint64_t Instance::address_of(const Program::Symbol& symbol) const noexcept {
  // As on a GPU, code has small addresses of its own, which no load can reach.
  constexpr std::uint64_t kFunctionSpacing = 16;
  return symbol.function != nullptr ? (symbol.index + 1) * kFunctionSpacing : addresses_[symbol.index];
}

std::vector<std::byte> Instance::initial_value(const Program::Symbol& variable) const {
  std::vector<std::byte> value = variable.variable->initial;
  for (const Relocation& relocation : variable.variable->relocations) {
    const std::uint64_t bits =
        (address_of(*program_->find(relocation.symbol, variable.unit)) + relocation.addend) >>
        relocation.shift;
    std::memcpy(&value[relocation.offset], &bits, std::min(relocation.bytes, sizeof bits));
  }
  return value;
}

const Result<std::shared_ptr<const Code>>& Instance::decode(const Program::Symbol& kernel) {
  if (const auto known = decoded_.find(kernel.index); known != decoded_.end()) return known->second;
  try {
    return decoded_.emplace(kernel.index, CodeBuilder{*this}.build(kernel)).first->second;
  } catch (Error& error) {
    return decoded_.emplace(kernel.index, tl::unexpected{std::move(error)}).first->second;
  }
}

}  // namespace misfire::ptx
