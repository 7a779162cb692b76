#pragma once

namespace misfire {

/// Names a scope for Nsight and other NVTX profilers. It costs next to nothing unless one listens, needs no
/// context and cannot fail. Ranges nest, and each belongs to the thread that opened it.
class [[nodiscard]] ProfilerRange {
 public:
  /// The profiler copies the name. A null name opens no range.
  explicit ProfilerRange(const char* name) noexcept;
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange();

 private:
  bool is_open_;
};

}  // namespace misfire
