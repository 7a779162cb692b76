#include "byte_set.h"

#include <bit>

namespace misfire::ptx {

std::size_t ByteSet::count_without(const ByteSet& other, std::size_t offset,
                                   std::size_t bytes) const noexcept {
  std::size_t count = 0;
  for_each_word(offset, bytes, [&](std::size_t index, std::uint64_t bits) {
    bits &= words_[index] & ~other.words_[index];
    if (bits != 0) count += static_cast<std::size_t>(std::popcount(bits));
  });
  return count;
}

void ByteSet::append_to(std::vector<Range>& ranges, std::uint64_t origin) const {
  for (std::uint64_t word : words_) {
    while (word != 0) {
      const int start = std::countr_zero(word);
      const auto bytes = static_cast<std::size_t>(std::countr_one(word >> start));
      const std::uint64_t address = origin + static_cast<unsigned>(start);
      if (!ranges.empty() && ranges.back().address + ranges.back().bytes == address) {
        ranges.back().bytes += bytes;
      } else {
        ranges.push_back({address, bytes});
      }
      // The carry clears the lowest run.
      word &= word + (std::uint64_t{1} << start);
    }
    origin += kWordBits;
  }
}

}  // namespace misfire::ptx
