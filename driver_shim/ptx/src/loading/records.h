// Reads the parts of a binary image, whose offsets and sizes cannot be trusted. Both functions throw `Error`.
#pragma once

#include <misfire/ptx/error.h>

#include <cstdint>
#include <cstring>
#include <string_view>

namespace misfire::ptx {

[[nodiscard]] inline std::string_view part_of(std::string_view bytes, std::uint64_t offset,
                                              std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset)
    throw Error{Error::Code::invalid_image, "the image is damaged: a part of it runs past its end"};
  return bytes.substr(offset, size);
}

template <class Record>
[[nodiscard]] Record record_at(std::string_view bytes, std::uint64_t offset = 0) {
  Record record{};
  std::memcpy(&record, part_of(bytes, offset, sizeof record).data(), sizeof record);
  return record;
}

}  // namespace misfire::ptx
