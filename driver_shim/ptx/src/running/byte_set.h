// A set of the bytes of one page.
#pragma once

#include <misfire/ptx/execute.h>

#include <vector>

namespace misfire::ptx {

/// A bit for each byte. Every range is within the size, and not empty.
class ByteSet {
 public:
  ByteSet() = default;
  explicit ByteSet(std::size_t size) noexcept : size_{size} {}

  void add(std::size_t offset, std::size_t bytes) {
    if (words_.empty()) [[unlikely]]
      make_words();
    for_each_word(offset, bytes, [&](std::size_t index, std::uint64_t bits) { words_[index] |= bits; });
  }

  [[nodiscard]] bool is_empty() const noexcept { return words_.empty(); }
  /// How many bytes of the range are in this set and not in the other.
  [[nodiscard]] std::size_t count_without(const ByteSet& other, std::size_t offset,
                                          std::size_t bytes) const noexcept;

  /// Appends its runs, counted from `origin`. The first joins the last that is there, if they touch.
  void append_to(std::vector<Range>& ranges, std::uint64_t origin) const;

 private:
  static constexpr std::size_t kWordBits = 64;
  static constexpr std::uint64_t kFull = ~std::uint64_t{0};

  template <class Visit>
  static void for_each_word(std::size_t offset, std::size_t bytes, Visit visit) noexcept {
    const std::size_t last = offset + bytes - 1;
    std::uint64_t bits = kFull << offset % kWordBits;
    std::size_t index = offset / kWordBits;
    for (; index != last / kWordBits; ++index, bits = kFull) visit(index, bits);
    visit(index, bits & kFull >> (kWordBits - 1 - last % kWordBits));
  }

  void make_words();

  std::size_t size_ = 0;
  /// Empty until the first byte is added: most pages are only read or only written.
  std::vector<std::uint64_t> words_;
};

}  // namespace misfire::ptx
