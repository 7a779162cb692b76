#include "running/rehearsal.h"

namespace misfire::ptx {

Rehearsal::Effects Rehearsal::run(std::uint64_t first, std::uint64_t end, std::uint64_t most_instructions,
                                  const Prepare& prepare) {
  Grid grid{code_, launch_, *this};
  Cluster cluster{grid};
  Effects effects;
  try {
    for (std::uint64_t number = first; number < std::min(end, grid.clusters); ++number) {
      cluster.reset(number);
      if (prepare) prepare(cluster);
      if (grid.instructions >= most_instructions || cluster.run(most_instructions) != Cluster::Stop::ended)
        throw CutShort{};
    }
  } catch (const CutShort&) {
    effects.end = Effects::End::cut_short;
  } catch (const KernelFault&) {
    effects.end = Effects::End::faulted;
  }
  effects.instructions = grid.instructions;
  effects.output = std::exchange(printed_, {});
  for (const auto& [address, page] : grid.memory.pages()) {
    if (page.writes.is_empty()) continue;
    effects.output.append(reinterpret_cast<const char*>(page.data), page.range.bytes);
    if (page.flags_read.is_empty() && !page.has_volatile_store)
      page.writes.append_to(effects.writes, address);
  }
  return effects;
}

std::optional<Device::Piece> Rehearsal::map(std::uint64_t address) {
  constexpr std::size_t kMostPages = 256;
  auto known = copies_.upper_bound(address);
  if (known == copies_.end() || known->second.piece.range.address > address) {
    if (copies_.size() == kMostPages) throw CutShort{};
    const std::optional<Piece> piece = device_.map(address);
    if (!piece) return std::nullopt;
    const auto [start, bytes] = piece->range;
    known = copies_.emplace_hint(
        known, start + bytes,
        Copy{{piece->range, nullptr, piece->is_writable}, {piece->data, piece->data + bytes}});
  }
  Copy& copy = known->second;
  copy.in_use = copy.original;
  copy.piece.data = copy.in_use.data();
  return copy.piece;
}

}  // namespace misfire::ptx
