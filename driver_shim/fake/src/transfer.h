// Copies and fills, and the bytes that they touch.
#pragma once

#include "memory.h"

namespace misfire::fake {

/// Slices of rows of `width` bytes. What lies between them is padding.
struct Shape {
  std::size_t width = 0;
  std::size_t rows = 1;
  std::size_t slices = 1;
  std::size_t pitch = 0;
  std::size_t slice_pitch = 0;

  [[nodiscard]] bool is_empty() const noexcept { return width == 0 || rows == 0 || slices == 0; }
  /// Without the padding.
  [[nodiscard]] std::size_t bytes() const noexcept { return width * rows * slices; }
};

/// `a * b + c`, or else a size that no memory has.
[[nodiscard]] constexpr std::size_t saturated(std::size_t a, std::size_t b, std::size_t c = 0) noexcept {
  std::size_t result = 0;
  return __builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result) ? SIZE_MAX
                                                                                             : result;
}

/// One end of a copy or fill. Without an allocation it is pageable host memory.
struct Region {
  std::shared_ptr<Allocation> allocation;
  /// From the first byte to the last, with any padding.
  Range range;
  Shape shape{range.bytes};

  [[nodiscard]] bool is_pageable() const noexcept { return allocation == nullptr; }
  [[nodiscard]] bool is_on_device() const noexcept { return allocation != nullptr && !allocation->pinned; }

  /// The rows of all slices are numbered in one run.
  [[nodiscard]] std::size_t row_count() const noexcept { return shape.rows * shape.slices; }
  [[nodiscard]] Range row(std::size_t index) const noexcept {
    return {range.address + index / shape.rows * shape.slice_pitch + index % shape.rows * shape.pitch,
            shape.width};
  }
  /// Exactly the bytes that are touched, in ascending order, with neighbouring rows joined.
  [[nodiscard]] std::vector<Range> ranges() const;

  [[nodiscard]] std::byte* touch(Range part) const {
    return is_pageable() ? reinterpret_cast<std::byte*>(part.address) : allocation->touch(part);
  }
};

/// The two ends differ in shape only by their pitches.
struct Copy {
  Region to;
  Region from;
};

/// A copy whose source was read during the call.
struct StagedCopy {
  Region to;
  std::vector<std::byte> bytes;
};

struct Fill {
  Region to;
  std::uint32_t value = 0;
  std::size_t width = 1;
};

/// Reads the source now.
[[nodiscard]] StagedCopy stage(Copy copy);

void transfer(const Copy& copy);
void transfer(const StagedCopy& copy);
void transfer(const Fill& fill);

}  // namespace misfire::fake
