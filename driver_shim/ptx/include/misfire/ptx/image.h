// Module images: PTX text, cubins, and the fatbins in which nvcc packs both. Safe to use from any thread.
#pragma once

#include <misfire/ptx/error.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace misfire::ptx {

/// The limit on an image, both before and after decompression.
inline constexpr std::size_t kMaxImageBytes = std::size_t{256} << 20;

enum class ImageKind { text, fatbin, cubin };

/// Judges by the first four bytes. Whatever has no known magic number counts as text.
[[nodiscard]] ImageKind kind_of(std::string_view image) noexcept;

/// The bytes of an image that is known only by its start. Text ends at its NUL and a fatbin where its header
/// says, which has to be believed. Of a cubin, only the magic number is taken.
[[nodiscard]] Result<std::string_view> image_at(const void* start);

/// The PTX that a device of this architecture (90 for sm_90) would compile: the text itself, or the newest
/// that fits in a fatbin. Reads nothing outside `image`.
[[nodiscard]] Result<std::string> extract_ptx(std::string_view image, unsigned architecture);

}  // namespace misfire::ptx
