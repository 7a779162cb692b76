#include <misfire/detail/frame.h>
#include <misfire/detail/source_finder.h>
#include <misfire/detail/text.h>
#include <misfire/detail/utf8.h>

#include <algorithm>

namespace misfire::detail {

Frame Frame::in_object(std::string_view object_name, std::string path, std::uint64_t offset) {
  return {std::string{text::file_name_in(object_name)} + '+' + text::hex(offset), std::move(path), offset};
}

Frame Frame::in_source(std::string path, unsigned line, std::string function) {
  return {.name = std::string{text::file_name_in(path)} + ':' + std::to_string(line),
          .path = std::move(path),
          .line = line,
          .function = std::move(function)};
}

std::string to_string(const SourcePlace& place) {
  constexpr std::size_t kLongestFunction = 80;
  const std::string position =
      place.line == 0 ? place.file : Frame::in_source(place.file, place.line, {}).name;
  return place.function.empty() ? position
                                : text::clipped(place.function, kLongestFunction) + " (" + position + ')';
}

bool is_glue_library(std::string_view file_name) noexcept {
  static constexpr std::string_view kPrefixes[] = {
      "libc.so", "libc-2",   "libpthread",     "ld-linux",   "linux-vdso",  "libstdc++.so",
      "libc++",  "libgcc_s", "libasan.so",     "libtsan.so", "libubsan.so", "libclang_rt.",
      "libffi",  "_ctypes.", "_cffi_backend.", "libcuda.so", "libcudart.so"};
  return std::ranges::any_of(kPrefixes,
                             [&](std::string_view prefix) { return file_name.starts_with(prefix); });
}

bool is_misfire_source(std::string_view path) noexcept {
  // The compiler spells the other sources' paths as it spells this one.
  constexpr std::string_view kThisFile = __FILE__;
  constexpr std::string_view kRoot = kThisFile.substr(0, kThisFile.rfind("driver_shim/"));
  if (path.find("/include/misfire/") != std::string_view::npos) return true;
  if (!path.starts_with(kRoot)) return false;
  path.remove_prefix(kRoot.size());
  return path.starts_with("runtime/src/") || path.starts_with("kernels/src/");
}

bool is_installed_source(std::string_view path) noexcept {
  static constexpr std::string_view kParts[] = {
      "/include/c++/",  "/usr/include/", "/lib/python",      "/lib64/python",          "-packages/",
      "/include/cccl/", "/include/cub/", "/include/thrust/", "/include/cuda_runtime.h"};
  return std::ranges::any_of(
      kParts, [&](std::string_view part) { return path.find(part) != std::string_view::npos; });
}

}  // namespace misfire::detail
