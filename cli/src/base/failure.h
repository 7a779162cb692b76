// How the command gives up.
#pragma once

#include <stdexcept>
#include <string>

namespace misfire::cli {

/// `main` prints the message after "misfire: " and exits with the status.
class Failure : public std::runtime_error {
 public:
  static constexpr int kOwn = 125;
  static constexpr int kCannotStart = 126;
  static constexpr int kNotFound = 127;

  explicit Failure(const std::string& message, int status = kOwn)
      : std::runtime_error{message}, status_{status} {}

  [[nodiscard]] int status() const noexcept { return status_; }

 private:
  int status_;
};

}  // namespace misfire::cli
