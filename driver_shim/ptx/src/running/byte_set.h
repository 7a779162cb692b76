// A set of the bytes of one page.
#pragma once

#include <misfire/ptx/execute.h>

#include <vector>

namespace misfire::ptx {

/// A bit for each four bytes, or for each byte once a range has split such a group. Every range is within the
/// size, and not empty.
class ByteSet {
 public:
  ByteSet() = default;
  explicit ByteSet(std::size_t size) noexcept : size_{static_cast<std::uint32_t>(size)} {}

  void add(std::size_t offset, std::size_t bytes) {
    if (words_.empty() || ((offset | bytes) & ((1U << shift_) - 1)) != 0) [[unlikely]]
      prepare((offset | bytes) % kGroup != 0);
    for_each_word(offset, bytes, [&](std::size_t index, std::uint64_t bits) { words_[index] |= bits; });
  }
  /// The other set has the same size, here and in `overlaps`.
  void add(const ByteSet& other);

  [[nodiscard]] bool is_empty() const noexcept { return words_.empty(); }
  [[nodiscard]] bool has(std::size_t offset) const noexcept {
    offset >>= shift_;
    return !words_.empty() && (words_[offset / kWordBits] >> offset % kWordBits & 1) != 0;
  }
  [[nodiscard]] bool has_any(std::size_t offset, std::size_t bytes) const noexcept {
    std::uint64_t found = 0;
    if (words_.empty()) return false;
    for_each_word(offset, bytes,
                  [&](std::size_t index, std::uint64_t bits) { found |= words_[index] & bits; });
    return found != 0;
  }
  [[nodiscard]] bool has_all(std::size_t offset, std::size_t bytes) const noexcept {
    std::uint64_t lacking = 0;
    if (words_.empty()) return false;
    for_each_word(offset, bytes,
                  [&](std::size_t index, std::uint64_t bits) { lacking |= ~words_[index] & bits; });
    return lacking == 0;
  }
  [[nodiscard]] bool overlaps(const ByteSet& other) const;

  /// Appends its runs, counted from `origin`. The first joins the last that is there, if they touch.
  void append_to(std::vector<Range>& ranges, std::uint64_t origin) const;

 private:
  static constexpr std::size_t kGroup = 4;
  static constexpr std::size_t kWordBits = 64;
  static constexpr std::uint64_t kFull = ~std::uint64_t{0};

  template <class Visit>
  void for_each_word(std::size_t offset, std::size_t bytes, Visit visit) const noexcept {
    const std::size_t first = offset >> shift_;
    const std::size_t last = (offset + bytes - 1) >> shift_;
    std::uint64_t bits = kFull << first % kWordBits;
    std::size_t index = first / kWordBits;
    for (; index != last / kWordBits; ++index, bits = kFull) visit(index, bits);
    visit(index, bits & kFull >> (kWordBits - 1 - last % kWordBits));
  }

  void prepare(bool needs_bytes);
  /// The bits of 64 single bytes, whichever way the set is kept.
  [[nodiscard]] std::uint64_t bytes_at(std::size_t index) const noexcept;

  std::uint32_t size_ = 0;
  /// A bit stands for 2 to this power of bytes.
  std::uint32_t shift_ = 2;
  /// Empty until the first byte is added: most pages are only read or only written.
  std::vector<std::uint64_t> words_;
};

}  // namespace misfire::ptx
