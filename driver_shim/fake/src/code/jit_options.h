// The options of the driver's compiler and linker.
#pragma once

#include <cuda.h>

#include <optional>
#include <string_view>

namespace misfire::fake {

/// Serves the options that return something. The others tune machine code, of which there is none.
class JitOptions {
 public:
  JitOptions() = default;
  /// Keeps `values`, to write to it. Empty if the arrays are missing or an option is unknown.
  [[nodiscard]] static std::optional<JitOptions> read(unsigned count, const CUjit_option* names,
                                                      void** values);

  /// Writes the outputs, once a call has ended.
  void write_logs(std::string_view errors) const;

 private:
  struct Log {
    void write(std::string_view text) const;

    char* buffer = nullptr;
    unsigned capacity = 0;
    void** length = nullptr;
  };

  Log info_;
  Log errors_;
  void** wall_time_ = nullptr;
};

}  // namespace misfire::fake
