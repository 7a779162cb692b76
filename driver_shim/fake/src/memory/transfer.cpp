#include "memory/transfer.h"

#include "memory/host_budget.h"

#include <algorithm>
#include <cstring>

namespace misfire::fake {
namespace {

/// Host memory is claimed a piece at a time, just before it is written.
constexpr std::size_t kLargestPiece = std::size_t{16} << 20;

Range start_within(const Allocation& holder, Range part) {
  return {part.address,
          std::min<std::size_t>(part.bytes, holder.range.address + holder.range.bytes - part.address)};
}

/// Storage can remember a fill without taking host memory for it.
void fill_storage(const Fill& fill) {
  std::uint32_t word = fill.value;
  if (fill.width == 1) word = (word & 0xffU) * 0x01010101U;
  if (fill.width == 2) word = (word & 0xffffU) * 0x00010001U;
  for (std::size_t index = 0; index < fill.to.row_count(); ++index) {
    for (Range rest = fill.to.row(index); rest.bytes != 0;) {
      const Allocation& holder = fill.to.holder_of(rest.address);
      const Range part = start_within(holder, rest);
      holder.fill(part, word);
      rest = {rest.address + part.bytes, rest.bytes - part.bytes};
    }
  }
}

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

const Allocation& Region::holder_of(CUdeviceptr address) const {
  const auto above = std::partition_point(neighbours.begin(), neighbours.end(),
                                          [&](const auto& next) { return next->range.address <= address; });
  return above == neighbours.begin() ? *allocation : **std::prev(above);
}

std::span<std::byte> Region::touch(Range part) const {
  if (is_pageable()) return {reinterpret_cast<std::byte*>(part.address), part.bytes};
  const Allocation& holder = holder_of(part.address);
  part = start_within(holder, {part.address, std::min(part.bytes, kLargestPiece)});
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
      claim_host_memory(source.size());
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
  if (fill.to.allocation && fill.to.allocation->storage) return fill_storage(fill);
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
