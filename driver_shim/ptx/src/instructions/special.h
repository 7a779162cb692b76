// Special registers, such as %tid.x.
#pragma once

#include "decoding/statement.h"

namespace misfire::ptx {

struct Special {
  /// Fills a row of the register's type.
  void emit(Statement& statement, Row to) const {
    statement.emit(handler, {to}, axis);
    if (!is_fixed) statement.note_varying();
  }

  std::string_view name;
  Type type;
  Handler handler;
  std::uint32_t axis = 0;
  bool is_fixed = false;  ///< for a lane, throughout a launch
};

[[nodiscard]] const Special* find_special(std::string_view name) noexcept;

/// Whether it is one of the ISA that has no meaning here: those of the driver and of profilers.
[[nodiscard]] bool is_special_of_hardware(std::string_view name) noexcept;

}  // namespace misfire::ptx
