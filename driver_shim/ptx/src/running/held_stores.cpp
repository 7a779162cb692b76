#include "running/held_stores.h"

#include <algorithm>
#include <cstring>
#include <functional>

namespace misfire::ptx {

std::byte* HeldStores::find(const std::byte* target, std::size_t bytes) const {
  constexpr std::size_t kRecent = 64;
  constexpr std::less<> kIsBelow;
  std::size_t start = used_;
  for (std::size_t age = 1; age <= std::min(kRecent, stores_.size()); ++age) {
    const Store& store = stores_[stores_.size() - age];
    start -= store.bytes;
    const std::byte* const end = store.target + store.bytes;
    if (!kIsBelow(target, end) || !kIsBelow(store.target, target + bytes)) continue;
    if (kIsBelow(target, store.target) || kIsBelow(end, target + bytes)) break;
    return &values_[start] + (target - store.target);
  }
  throw NeedsItsTurn{};
}

void HeldStores::apply() noexcept {
  const std::byte* value = values_.get();
  for (const auto [target, bytes] : stores_) {
    // Scattered words are common, and a copy of a known size is no call.
    if (bytes == 4) {
      std::memcpy(target, value, 4);
    } else {
      std::memcpy(target, value, bytes);
    }
    value += bytes;
  }
  stores_.clear();
  used_ = 0;
}

}  // namespace misfire::ptx
