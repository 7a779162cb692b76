#pragma once

#include <string>

namespace misfire::detail {

/// What `site_name` and `site_function` need of a call stack. driver_shim/sites makes them.
class Stack {
 public:
  /// Of the innermost frame that is the program's own.
  [[nodiscard]] virtual std::string innermost_name() const = 0;
  [[nodiscard]] virtual std::string innermost_function() const = 0;

 protected:
  ~Stack() = default;
};

}  // namespace misfire::detail
