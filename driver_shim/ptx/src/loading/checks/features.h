// Which version of the ISA, and which target, brought each feature.
#pragma once

#include <misfire/ptx/outline.h>

#include "loading/checks/word.h"

namespace misfire::ptx {

/// The oldest header under which something may be used.
struct Since {
  unsigned version = 0;
  unsigned architecture = 0;
  bool needs_suffix = false;  ///< as the "a" of sm_90a
};

/// These throw `Error` if the header is too old, or in a few cases too new. `what` starts the message.
void require_header(const Outline& outline, Since since, std::string_view what, std::uint32_t line);
void require_header(const Outline& outline, const Word& word, std::string_view what, std::uint32_t line);
/// Throws `Error` for a version or a target that does not exist, or a target newer than the version.
void check_header(const Outline& outline);

/// Nothing for a name that is no special register. It takes "%tid", not "%tid.x".
[[nodiscard]] std::optional<Since> special_register_since(std::string_view name) noexcept;

}  // namespace misfire::ptx
