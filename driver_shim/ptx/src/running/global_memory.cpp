#include "running/global_memory.h"

namespace misfire::ptx {

Page* GlobalMemory::look_up(std::uint64_t address) {
  if (auto after = pages_.upper_bound(address);
      after != pages_.begin() && (--after)->second.holds(address, 1)) {
    return &after->second;
  }
  const std::optional<Device::Piece> piece = device_.map(address);
  if (!piece) return nullptr;
  const auto [start, bytes] = piece->range;
  const ByteSet none{bytes};
  Page page{piece->range, piece->data, piece->is_writable, !piece->unwritten.empty(), none, none, none, none};
  for (const Range part : piece->unwritten) page.unwritten.add(part.address - start, part.bytes);
  return &pages_.emplace(start, std::move(page)).first->second;
}

void GlobalMemory::report(Outcome& outcome) const {
  for (const auto& [address, page] : pages_) {
    page.reads.append_to(outcome.reads, address);
    page.writes.append_to(outcome.writes, address);
    page.synchronised.append_to(outcome.synchronised, address);
  }
}

}  // namespace misfire::ptx
