#include "memory/advice.h"

namespace misfire::fake {
namespace {

void keep_if_same(CUmemLocation& kept, CUmemLocation other) {
  if (kept.type != other.type || kept.id != other.id) kept = Advice::kNowhere;
}

}  // namespace

Advice AdviceMap::at(std::size_t page) const {
  const auto above = runs_.upper_bound(page);
  return above == runs_.begin() ? Advice{} : std::prev(above)->second;
}

void AdviceMap::change(Pages pages, const std::function<void(Advice&)>& edit) {
  const auto end = runs_.try_emplace(pages.end, at(pages.end)).first;
  for (auto run = runs_.try_emplace(pages.first, at(pages.first)).first; run != end; ++run) edit(run->second);
}

Advice AdviceMap::common(Pages pages) const {
  Advice shared = at(pages.first);
  for (auto run = runs_.upper_bound(pages.first); run != runs_.end() && run->first < pages.end; ++run) {
    const Advice& next = run->second;
    shared.is_read_mostly = shared.is_read_mostly && next.is_read_mostly;
    keep_if_same(shared.preferred, next.preferred);
    keep_if_same(shared.prefetched, next.prefetched);
    std::erase_if(shared.accessed_by, [&](CUdevice user) { return !next.accessed_by.contains(user); });
  }
  return shared;
}

}  // namespace misfire::fake
