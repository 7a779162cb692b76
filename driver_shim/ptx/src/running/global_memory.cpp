#include "running/global_memory.h"

#include <algorithm>

namespace misfire::ptx {

Page::Page(const Device::Piece& piece)
    : range{piece.range},
      data{piece.data},
      is_writable{piece.is_writable},
      has_unwritten{!piece.unwritten.empty()},
      is_host_visible{piece.is_host_visible} {
  for (const Range part : piece.unwritten) unwritten.add(part.address - range.address, part.bytes);
}

void GlobalMemory::run_ahead(Origins origins) {
  origins_ = std::move(origins);
  held_ = std::make_unique<HeldStores>();
}

void GlobalMemory::forget_pages() noexcept {
  pages_.clear();
  std::ranges::fill(cache_, nullptr);
}

[[gnu::noinline]] Page* GlobalMemory::find_uncached(std::uint64_t address, std::size_t bytes,
                                                    std::uint32_t user) {
  Page* const page = look_up(address);
  if (constexpr std::size_t kPlacesForEach = 8; pages_.size() * kPlacesForEach > cache_.size()) {
    cache_.assign(4 * cache_.size(), nullptr);
    cache_mask_ = cache_.size() - 1;
  }
  cache_place(address, user) = page;
  return page != nullptr && page->holds(address, bytes) ? page : nullptr;
}

Page* GlobalMemory::look_up(std::uint64_t address) {
  if (auto after = pages_.upper_bound(address);
      after != pages_.begin() && (--after)->second.holds(address, 1)) {
    return &after->second;
  }
  if (is_ahead()) {
    // Each thread that runs ahead has records of its own, and together they must stay small.
    constexpr std::size_t kMostPages = 8192;
    Page* origin = pages_.size() < kMostPages ? origins_(address) : nullptr;
    if (origin == nullptr) throw NeedsItsTurn{};
    Page page{{origin->range, origin->data, origin->is_writable}};
    page.has_unwritten = origin->has_unwritten;
    page.origin = origin;
    return &pages_.emplace(origin->range.address, std::move(page)).first->second;
  }
  const std::optional<Device::Piece> piece =
      address - kGridWorkspace < workspace_.size()
          ? Device::Piece{{kGridWorkspace, workspace_.size()}, workspace_.data()}
          : device_.map(address);
  if (!piece) return nullptr;
  Page& added = pages_.emplace(piece->range.address, *piece).first->second;
  if (added.is_host_visible) host_pages_.push_back(&added);
  return &added;
}

bool GlobalMemory::has_written_to_host() const noexcept {
  return std::ranges::any_of(host_pages_, [](const Page* page) { return !page->writes.is_empty(); });
}

void GlobalMemory::report(Outcome& outcome, std::size_t most_ranges) const {
  for (const auto& [address, page] : pages_) {
    if (address == kGridWorkspace) continue;
    const auto list = [&, start = address](const ByteSet& set, std::vector<Range>& ranges) {
      const bool has_room = ranges.size() < most_ranges;
      if (has_room) set.append_to(ranges, start);
      return has_room || set.is_empty();
    };
    list(page.reads, outcome.reads);
    list(page.flags_read, outcome.flags_read);
    if (!list(page.writes, outcome.writes)) outcome.partly_written.push_back(page.range);
    if (!list(page.synchronised, outcome.synchronised)) outcome.synchronised.push_back(page.range);
  }
}

}  // namespace misfire::ptx
