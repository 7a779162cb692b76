// From an image to a program whose PTX has been checked.
#pragma once

#include "api/request.h"

#include <misfire/ptx/image.h>

namespace misfire::fake {

/// Writes the logs of a call that ends with this code, and returns the code.
[[nodiscard]] inline CUresult conclude(Request& request, const JitOptions& options, CUresult code) {
  options.write_logs(request.explanation());
  return code;
}

[[nodiscard]] CUresult refuse_image(Request& request, const ptx::Error& error);

[[nodiscard]] OrError<std::string> read_image(Request& request, const char* path);

/// The PTX texts of an image that is whole, known only by its start, or in a file.
[[nodiscard]] OrError<ptx::Texts> texts_of(Request& request, std::string_view image);
[[nodiscard]] OrError<ptx::Texts> texts_at(Request& request, const void* start);
[[nodiscard]] OrError<ptx::Texts> texts_in_file(Request& request, const char* path);

/// Refuses what the device's compiler would.
[[nodiscard]] CUresult check_unit(Request& request, std::string_view text, const ptx::Outline& outline);
[[nodiscard]] OrError<ProgramPointer> link_program(Request& request, OrError<ptx::Texts> texts);

}  // namespace misfire::fake
