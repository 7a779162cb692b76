// Module images: PTX text, cubins, and the fatbins in which nvcc packs both. Safe to use from any thread.
#pragma once

#include <misfire/ptx/error.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace misfire::ptx {

/// The limit on an image, both before and after decompression.
inline constexpr std::size_t kMaxImageBytes = std::size_t{256} << 20;

/// What an image holds for one device.
struct Texts {
  std::vector<std::string> units;
  /// Whether they have been through a linker.
  bool are_linked = false;
};

/// The bytes of an image that is known only by its start, or by the wrapper in which nvcc registers a fatbin.
/// Text ends at its NUL. The others end where their headers say, which has to be believed if that much is
/// mapped.
[[nodiscard]] Result<std::string_view> image_at(const void* start);
[[nodiscard]] bool is_wrapper(const void* start) noexcept;

/// The starts of the fatbins from which nvcc linked the one in this wrapper. Only they have its PTX. Empty
/// for any other image.
[[nodiscard]] std::vector<const void*> linked_from(const void* start);

/// The PTX that a device of this architecture (90 for sm_90) would compile: the text itself, the newest that
/// fits in a fatbin, or all of a bundle's. Machine code gives the PTX that it carries for debuggers, or else
/// PTX that only declares its kernels and variables. Reads nothing outside `image`.
[[nodiscard]] Result<std::vector<std::string>> extract_ptx(std::string_view image, unsigned architecture);

/// The fatbins of relocatable device code that `nvcc -dc` put in a host object, or in an archive's objects.
/// They point into the input, and nothing outside it is read.
[[nodiscard]] Result<std::vector<std::string_view>> fatbins_in_object(std::string_view object);
[[nodiscard]] Result<std::vector<std::string_view>> fatbins_in_archive(std::string_view archive);

/// Whether the image is a cubin, and whether it is one that a linker can still take.
[[nodiscard]] bool is_cubin(std::string_view image) noexcept;
[[nodiscard]] bool is_relocatable_cubin(std::string_view image) noexcept;

/// Whether the text only declares a cubin's kernels, which then do not do what the real ones would.
[[nodiscard]] bool stands_for_machine_code(std::string_view text) noexcept;
/// Whether it does that, or is PTX that a cubin carried. A compiler has then found no mistake in it.
[[nodiscard]] bool comes_from_cubin(std::string_view text) noexcept;

/// An image that holds these texts and refers to nothing outside itself. Only `extract_ptx` can read it.
[[nodiscard]] Result<std::string> bundle(std::span<const std::string> texts);
[[nodiscard]] bool is_bundle(std::string_view image) noexcept;

}  // namespace misfire::ptx
