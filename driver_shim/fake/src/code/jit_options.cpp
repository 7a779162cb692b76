#include "code/jit_options.h"

#include "memory/allocation.h"

#include <cstring>

namespace misfire::fake {

std::optional<JitOptions> JitOptions::read(unsigned count, const CUjit_option* names, void** values) {
  if (count != 0 && (names == nullptr || values == nullptr)) return std::nullopt;
  JitOptions options;
  const auto take_size = [](Log& log, void** value) {
    log.capacity = static_cast<unsigned>(address_of(*value));
    log.length = value;
  };
  for (unsigned index = 0; index < count; ++index) {
    void** value = values + index;
    // A caller's number need not be one that the enumeration can hold.
    unsigned name = 0;
    std::memcpy(&name, names + index, sizeof name);
    switch (name) {
      case CU_JIT_INFO_LOG_BUFFER: options.info_.buffer = static_cast<char*>(*value); break;
      case CU_JIT_ERROR_LOG_BUFFER: options.errors_.buffer = static_cast<char*>(*value); break;
      case CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES: take_size(options.info_, value); break;
      case CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: take_size(options.errors_, value); break;
      case CU_JIT_WALL_TIME: options.wall_time_ = value; break;
      default:
        if (name >= CU_JIT_NUM_OPTIONS) return std::nullopt;
    }
  }
  return options;
}

void JitOptions::write_logs(std::string_view errors) const {
  info_.write("");
  errors_.write(errors);
  if (wall_time_ != nullptr) *wall_time_ = nullptr;
}

void JitOptions::Log::write(std::string_view text) const {
  if (buffer == nullptr || capacity == 0) return;
  const std::size_t written = text.copy(buffer, capacity - 1);
  buffer[written] = '\0';
  *length = reinterpret_cast<void*>(written);
}

}  // namespace misfire::fake
