#include "api/modules/images.h"

#include "base/device_facts.h"

#include <misfire/ptx/check.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

namespace misfire::fake {
namespace {

/// Stops just past the limit on images, which is enough for the file to be refused.
std::optional<std::string> read_image_file(const char* path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path, "rbe"), std::fclose};
  if (!file) return std::nullopt;
  std::string bytes;
  char block[16 << 10];
  while (bytes.size() <= ptx::kMaxImageBytes && std::feof(file.get()) == 0) {
    bytes.append(block, std::fread(block, 1, sizeof block, file.get()));
    if (std::ferror(file.get()) != 0) return std::nullopt;
  }
  return bytes;
}

}  // namespace

CUresult refuse_image(Request& request, const ptx::Error& error) {
  return request.report(static_cast<CUresult>(error.code), error.message);
}

OrError<std::string> read_image(Request& request, const char* path) {
  if (path == nullptr) return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
  std::error_code has_no_size;
  if (std::filesystem::file_size(path, has_no_size) > ptx::kMaxImageBytes && !has_no_size) {
    return tl::unexpected{
        request.report(CUDA_ERROR_INVALID_IMAGE, std::string{path} + " is over the limit of 256 MiB")};
  }
  if (std::optional<std::string> image = read_image_file(path)) return std::move(*image);
  return tl::unexpected{request.fail(CUDA_ERROR_FILE_NOT_FOUND, std::string{path} + " cannot be read")};
}

OrError<ptx::Texts> texts_of(Request& request, std::string_view image) {
  auto texts = ptx::extract_ptx(image, kArchitecture);
  if (!texts) return tl::unexpected{refuse_image(request, texts.error())};
  const bool are_linked = ptx::is_bundle(image) || texts->size() > 1;
  return ptx::Texts{std::move(*texts), are_linked};
}

OrError<ptx::Texts> texts_at(Request& request, const void* start) {
  if (start == nullptr) return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
  std::vector<const void*> parts = ptx::linked_from(start);
  ptx::Texts all{.are_linked = !parts.empty()};
  if (parts.empty()) parts.push_back(start);
  for (const void* part : parts) {
    const auto image = ptx::image_at(part);
    if (!image) return tl::unexpected{refuse_image(request, image.error())};
    auto texts = texts_of(request, *image);
    if (!texts) return texts;
    all.are_linked |= texts->are_linked;
    std::ranges::move(texts->units, std::back_inserter(all.units));
  }
  return all;
}

OrError<ptx::Texts> texts_in_file(Request& request, const char* path) {
  const OrError<std::string> image = read_image(request, path);
  if (!image) return tl::unexpected{image.error()};
  return texts_of(request, *image);
}

CUresult check_unit(Request& request, std::string_view text, const ptx::Outline& outline) {
  if (ptx::comes_from_cubin(text)) return CUDA_SUCCESS;
  if (outline.architecture <= kArchitecture) {
    const ptx::Result<void> checked = ptx::check(outline);
    return checked ? CUDA_SUCCESS : refuse_image(request, checked.error());
  }
  return request.report(CUDA_ERROR_INVALID_PTX, "the PTX is for " + std::string{outline.target} +
                                                    ", and the device is sm_" +
                                                    std::to_string(kArchitecture));
}

OrError<ProgramPointer> link_program(Request& request, OrError<ptx::Texts> texts) {
  if (!texts) return tl::unexpected{texts.error()};
  auto program = ptx::Program::link(std::move(texts->units), texts->are_linked);
  if (!program) return tl::unexpected{refuse_image(request, program.error())};
  for (const ptx::Program::Unit& unit : (*program)->units()) {
    if (const CUresult code = check_unit(request, unit.text, unit.outline); code != CUDA_SUCCESS) {
      return tl::unexpected{code};
    }
  }
  return std::move(*program);
}

}  // namespace misfire::fake
