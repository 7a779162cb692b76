// An open file.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <utility>

namespace misfire::cli {

/// Where a member gives false, `errno` says why.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) noexcept : number_{number} {}
  Descriptor(Descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  explicit operator bool() const noexcept { return number_ >= 0; }
  [[nodiscard]] int get() const noexcept { return number_; }

  /// Gives `take` each piece, up to the end.
  template <class Take>
  [[nodiscard]] bool read_all(Take take) const {
    for (char buffer[64 << 10];;) {
      const ssize_t count = read(number_, buffer, sizeof buffer);
      if (count > 0) {
        take(std::string_view{buffer, static_cast<std::size_t>(count)});
      } else if (count == 0 || errno != EINTR) {
        return count == 0;
      }
    }
  }

  [[nodiscard]] bool write_all(std::string_view text) const noexcept {
    while (!text.empty()) {
      const ssize_t count = write(number_, text.data(), text.size());
      if (count < 0 && errno != EINTR) return false;
      if (count > 0) text.remove_prefix(static_cast<std::size_t>(count));
    }
    return true;
  }

 private:
  int number_;
};

}  // namespace misfire::cli
