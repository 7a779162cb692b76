#include "running/byte_set.h"

#include <bit>

namespace misfire::ptx {

std::uint64_t ByteSet::bytes_at(std::size_t index) const noexcept {
  if (shift_ == 0) return words_[index];
  // Spreads 16 bits out to every fourth place, and fills the gaps.
  std::uint64_t bits = words_[index / kGroup] >> index % kGroup * 16 & 0xffff;
  bits = (bits | bits << 24) & 0x000000ff000000ff;
  bits = (bits | bits << 12) & 0x000f000f000f000f;
  bits = (bits | bits << 6) & 0x0303030303030303;
  return ((bits | bits << 3) & 0x1111111111111111) * 0xf;
}

[[gnu::noinline]] void ByteSet::prepare(bool needs_bytes) {
  const std::uint32_t shift = needs_bytes ? 0 : shift_;
  if (!words_.empty() && shift == shift_) return;
  std::vector<std::uint64_t> words((size_ >> shift) / kWordBits + 1);
  for (std::size_t index = 0; !words_.empty() && index < words.size(); ++index)
    words[index] = bytes_at(index);
  words_ = std::move(words);
  shift_ = shift;
}

void ByteSet::add(const ByteSet& other) {
  if (other.is_empty()) return;
  prepare(other.shift_ == 0);
  if (shift_ == other.shift_) {
    for (std::size_t index = 0; std::uint64_t & word : words_) word |= other.words_[index++];
  } else {
    for (std::size_t index = 0; std::uint64_t & word : words_) word |= other.bytes_at(index++);
  }
}

bool ByteSet::overlaps(const ByteSet& other) const {
  if (is_empty() || other.is_empty()) return false;
  if (shift_ > other.shift_) return other.overlaps(*this);
  std::uint64_t common = 0;
  if (shift_ == other.shift_) {
    for (std::size_t index = 0; const std::uint64_t word : words_) common |= word & other.words_[index++];
  } else {
    for (std::size_t index = 0; const std::uint64_t word : words_) common |= word & other.bytes_at(index++);
  }
  return common != 0;
}

void ByteSet::append_to(std::vector<Range>& ranges, std::uint64_t origin) const {
  const auto append = [&](std::uint64_t first_bit, std::size_t bits) {
    const Range run{origin + (first_bit << shift_), bits << shift_};
    if (!ranges.empty() && ranges.back().address + ranges.back().bytes == run.address) {
      ranges.back().bytes += run.bytes;
    } else {
      ranges.push_back(run);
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
