#include "running/global_memory.h"

#include <algorithm>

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
  Page page{piece->range,
            piece->data,
            piece->is_writable,
            !piece->unwritten.empty(),
            piece->is_host_visible,
            none,
            none,
            none,
            none,
            none};
  for (const Range part : piece->unwritten) page.unwritten.add(part.address - start, part.bytes);
  Page& added = pages_.emplace(start, std::move(page)).first->second;
  if (added.is_host_visible) host_pages_.push_back(&added);
  return &added;
}

bool GlobalMemory::has_written_to_host() const noexcept {
  return std::ranges::any_of(host_pages_, [](const Page* page) { return !page->writes.is_empty(); });
}

void GlobalMemory::report(Outcome& outcome) const {
  for (const auto& [address, page] : pages_) {
    page.reads.append_to(outcome.reads, address);
    page.writes.append_to(outcome.writes, address);
    page.synchronised.append_to(outcome.synchronised, address);
    page.flags_read.append_to(outcome.flags_read, address);
  }
}

}  // namespace misfire::ptx
