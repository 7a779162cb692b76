#include "transfer.h"

#include <algorithm>
#include <cstring>

namespace misfire::fake {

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
    const std::byte* source = copy.from.touch(copy.from.row(index));
    staged.bytes.insert(staged.bytes.end(), source, source + copy.from.shape.width);
  }
  return staged;
}

void transfer(const Copy& copy) {
  const auto& [to, from] = copy;
  for (std::size_t index = 0; index < to.row_count(); ++index) {
    std::memmove(to.touch(to.row(index)), from.touch(from.row(index)), to.shape.width);
  }
}

void transfer(const StagedCopy& copy) {
  const Region& to = copy.to;
  for (std::size_t index = 0; index < to.row_count(); ++index) {
    std::memcpy(to.touch(to.row(index)), &copy.bytes[index * to.shape.width], to.shape.width);
  }
}

void transfer(const Fill& fill) {
  const std::size_t bytes = fill.to.shape.width;
  for (std::size_t index = 0; index < fill.to.row_count(); ++index) {
    std::byte* start = fill.to.touch(fill.to.row(index));
    std::memcpy(start, &fill.value, fill.width);
    for (std::size_t done = fill.width; done < bytes; done *= 2) {
      std::memcpy(start + done, start, std::min(done, bytes - done));
    }
  }
}

}  // namespace misfire::fake
