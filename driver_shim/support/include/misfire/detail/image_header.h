// What the start of a module image says about its size. The driver is given an image without a length, and
// reads as far as this tells it to.
#pragma once

#include <cstdint>
#include <string_view>

namespace misfire::detail {

inline constexpr std::string_view kFatbinMagic = "\x50\xed\x55\xba";
inline constexpr std::string_view kWrapperMagic = "\xb1\x43\x62\x46";
/// The fake's linker gives a bundle of PTX texts.
inline constexpr std::string_view kBundleMagic = "\177MFB";
/// The start of a 64-bit little-endian ELF file.
inline constexpr std::string_view kCubinMagic = "\177ELF\2\1\1";

/// As the toolkit's fatbinary_section.h declares it.
struct FatbinWrapper {
  std::int32_t magic;
  std::int32_t version;
  const void* fatbin;
  const void* linked_fatbins;
};

/// A bundle starts with one too. Its texts follow, each with a NUL.
struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t content_bytes;
};

/// Where the last of an ELF file's header and two tables ends. A compiler puts the tables after the sections.
[[nodiscard]] std::uint64_t size_of_cubin(const char* start) noexcept;

/// Whether the image claims bytes that it does not have. Text claims none. Reads nothing outside `image`.
[[nodiscard]] bool is_cut_short(std::string_view image) noexcept;

}  // namespace misfire::detail
