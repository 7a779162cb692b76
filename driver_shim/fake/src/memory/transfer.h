// Copies and fills, and the bytes that they touch.
#pragma once

#include "memory/memory.h"
#include "memory/pageable.h"

#include <span>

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

/// One end of a copy or fill. Without an allocation it is pageable host memory.
struct Region {
  std::shared_ptr<Allocation> allocation;
  /// From the first byte to the last, with any padding.
  Range range;
  Shape shape{range.bytes};
  /// The mappings after the first, in ascending order, if the range goes on into them.
  std::vector<std::shared_ptr<Allocation>> neighbours;
  /// For the pageable source of a graph's node.
  PageableSource kept;

  [[nodiscard]] bool is_pageable() const noexcept { return allocation == nullptr; }
  [[nodiscard]] bool is_on_device() const noexcept {
    return allocation != nullptr && !allocation->is_pinned();
  }
  /// Whether a synchronous call that touches it returns only when its work is done. That holds for shared
  /// memory because no finding could explain what another process would miss.
  [[nodiscard]] bool makes_calls_wait() const noexcept {
    return allocation != nullptr &&
           (allocation->home == Home::managed || allocation->syncs_transfers || allocation->is_shared());
  }

  /// The rows of all slices are numbered in one run.
  [[nodiscard]] std::size_t row_count() const noexcept { return shape.rows * shape.slices; }
  [[nodiscard]] Range row(std::size_t index) const noexcept {
    return {range.address + index / shape.rows * shape.slice_pitch + index % shape.rows * shape.pitch,
            shape.width};
  }
  /// Exactly the bytes that are touched, in ascending order, with neighbouring rows joined.
  [[nodiscard]] std::vector<Range> ranges() const;

  /// The allocation that holds a byte of it. It is not pageable.
  [[nodiscard]] const Allocation& holder_of(CUdeviceptr address) const;
  /// Some of `part`, from its start, that lies in one allocation.
  [[nodiscard]] std::span<std::byte> touch(Range part) const;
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
  /// The source, if a real driver may read it as late as the copy's turn.
  PageableSource late_source;
};

struct Fill {
  /// Only a capture makes such a fill, and it never runs.
  [[nodiscard]] bool has_no_memory() const noexcept { return to.is_pageable(); }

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
