// Notices a host that polls device memory by copying it.
#pragma once

#include "streams/work.h"

#include <algorithm>

namespace misfire::fake {

class PolledWords {
 public:
  /// Hears of each piece of work as it is queued. For a copy that polls, it gives how many times the same
  /// bytes have been polled, and otherwise 0. A small copy to the host polls if it has come twice before,
  /// with nothing but such copies since.
  [[nodiscard]] unsigned note(const Work& work) noexcept {
    if (std::holds_alternative<Marker>(work)) return 0;
    const auto* copy = std::get_if<Copy>(&work);
    if (copy == nullptr || !copy->from.is_on_device() || copy->to.is_on_device() ||
        copy->from.range.bytes > kMostBytes) {
      used_ = 0;
      return 0;
    }
    const auto end = words_.begin() + static_cast<std::ptrdiff_t>(std::min(used_, words_.size()));
    auto word =
        std::find_if(words_.begin(), end, [&](const Word& each) { return each.range == copy->from.range; });
    if (word == end) {
      word = words_.begin() + static_cast<std::ptrdiff_t>(used_++ % words_.size());
      *word = {copy->from.range};
    }
    word->copies = std::min(word->copies + 1, kMostCounted);
    return std::max(word->copies, kPlainCopies) - kPlainCopies;
  }

 private:
  static constexpr std::size_t kMostBytes = 64;
  static constexpr unsigned kPlainCopies = 2;
  static constexpr unsigned kMostCounted = 256;

  struct Word {
    Range range;
    unsigned copies = 0;
  };

  std::array<Word, 8> words_;
  std::size_t used_ = 0;
};

}  // namespace misfire::fake
