#include "memory/transfer.h"

#include <algorithm>
#include <cstring>

namespace misfire::fake {
namespace {

/// Calls `visit` with each stretch of host bytes that stands for part of `range`, in order.
template <class Visit>
void for_each_piece(const Region& region, Range range, Visit visit) {
  while (range.bytes != 0) {
    const std::span<std::byte> piece = region.touch(range);
    visit(piece);
    range = {range.address + piece.size(), range.bytes - piece.size()};
  }
}

}  // namespace

std::span<std::byte> Region::touch(Range part) const {
  if (is_pageable()) return {reinterpret_cast<std::byte*>(part.address), part.bytes};
  const auto above = std::partition_point(neighbours.begin(), neighbours.end(), [&](const auto& next) {
    return next->range.address <= part.address;
  });
  const Allocation& holder = above == neighbours.begin() ? *allocation : **std::prev(above);
  part.bytes = std::min<std::size_t>(part.bytes, holder.range.address + holder.range.bytes - part.address);
  return {holder.touch(part), part.bytes};
}

std::vector<Range> Region::ranges() const {
  if (shape.bytes() == range.bytes) return {range};
  std::vector<Range> joined;
  for (std::size_t index = 0; index < row_count(); ++index) {
    const Range next = row(index);
    if (!joined.empty() && joined.back().address + joined.back().bytes == next.address) {
      joined.back().bytes += next.bytes;
    } else {
      joined.push_back(next);
    }
  }
  return joined;
}

StagedCopy stage(Copy copy) {
  StagedCopy staged{std::move(copy.to), {}};
  staged.bytes.reserve(copy.from.shape.bytes());
  for (std::size_t index = 0; index < copy.from.row_count(); ++index) {
    for_each_piece(copy.from, copy.from.row(index), [&](std::span<std::byte> source) {
      staged.bytes.insert(staged.bytes.end(), source.data(), source.data() + source.size());
    });
  }
  return staged;
}

void transfer(const Copy& copy) {
  for (std::size_t index = 0; index < copy.to.row_count(); ++index) {
    CUdeviceptr next = copy.to.row(index).address;
    for_each_piece(copy.from, copy.from.row(index), [&](std::span<std::byte> source) {
      for_each_piece(copy.to, {next, source.size()}, [&](std::span<std::byte> target) {
        std::memmove(target.data(), source.data(), target.size());
        source = source.subspan(target.size());
        next += target.size();
      });
    });
  }
}

void transfer(const StagedCopy& copy) {
  const std::byte* source = copy.bytes.data();
  for (std::size_t index = 0; index < copy.to.row_count(); ++index) {
    for_each_piece(copy.to, copy.to.row(index), [&](std::span<std::byte> target) {
      std::memcpy(target.data(), source, target.size());
      source += target.size();
    });
  }
}

/// Elements are aligned, so none lies in two mappings.
void transfer(const Fill& fill) {
  for (std::size_t index = 0; index < fill.to.row_count(); ++index) {
    for_each_piece(fill.to, fill.to.row(index), [&](std::span<std::byte> target) {
      std::memcpy(target.data(), &fill.value, fill.width);
      for (std::size_t done = fill.width; done < target.size(); done *= 2) {
        std::memcpy(&target[done], target.data(), std::min(done, target.size() - done));
      }
    });
  }
}

}  // namespace misfire::fake
