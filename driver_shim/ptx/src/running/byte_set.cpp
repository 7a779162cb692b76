#include "running/byte_set.h"

#include <bit>

namespace misfire::ptx {

[[gnu::noinline]] void ByteSet::make_words() { words_.resize(size_ / kWordBits + 1); }

std::size_t ByteSet::count_without(const ByteSet& other, std::size_t offset,
                                   std::size_t bytes) const noexcept {
  std::size_t count = 0;
  if (words_.empty()) return count;
  for_each_word(offset, bytes, [&](std::size_t index, std::uint64_t bits) {
    bits &= words_[index] & (other.words_.empty() ? kFull : ~other.words_[index]);
    if (bits != 0) count += static_cast<std::size_t>(std::popcount(bits));
  });
  return count;
}

void ByteSet::append_to(std::vector<Range>& ranges, std::uint64_t origin) const {
  const auto append = [&](std::uint64_t offset, std::size_t bytes) {
    if (!ranges.empty() && ranges.back().address + ranges.back().bytes == origin + offset) {
      ranges.back().bytes += bytes;
    } else {
      ranges.push_back({origin + offset, bytes});
    }
  };
  for (std::size_t index = 0; index < words_.size(); ++index) {
    const std::size_t first = index;
    // The last word is never full.
    while (words_[index] == kFull) ++index;
    if (index != first) append(first * kWordBits, (index - first) * kWordBits);
    // Adding its lowest bit clears a word's lowest run.
    for (std::uint64_t word = words_[index]; word != 0; word &= word + (word & (0 - word))) {
      const int start = std::countr_zero(word);
      append(index * kWordBits + static_cast<unsigned>(start),
             static_cast<std::size_t>(std::countr_one(word >> start)));
    }
  }
}

}  // namespace misfire::ptx
