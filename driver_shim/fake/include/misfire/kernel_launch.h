// A host function that stands in for a kernel on the fake.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstring>
#include <functional>
#include <span>
#include <type_traits>

namespace misfire {

/// One launch, as its stand-in sees it. It and its spans are valid until the stand-in returns.
///
/// A bad access ends the kernel, by an exception that the fake catches, and faults the device as hardware
/// would: CUDA_ERROR_ILLEGAL_ADDRESS outside an allocation, CUDA_ERROR_MISALIGNED_ADDRESS off `T`'s
/// alignment.
class KernelLaunch {
 public:
  struct Extent {
    unsigned x = 1;
    unsigned y = 1;
    unsigned z = 1;
  };

  KernelLaunch(const KernelLaunch&) = delete;
  KernelLaunch& operator=(const KernelLaunch&) = delete;

  /// The launch's size in blocks.
  [[nodiscard]] virtual Extent grid() const noexcept = 0;
  /// Each block's size in threads.
  [[nodiscard]] virtual Extent block() const noexcept = 0;

  /// The value of the parameter at `index`. Traps unless the kernel's PTX declares such a parameter, of `T`'s
  /// size.
  template <class T>
  [[nodiscard]] T parameter(std::size_t index) {
    static_assert(std::is_trivially_copyable_v<T>);
    T value;
    std::memcpy(&value, parameter_bytes(index, sizeof(T)), sizeof(T));
    return value;
  }

  /// A view of `count` elements of device or pinned memory. The fake takes all of them as read.
  template <class T>
  [[nodiscard]] std::span<const T> read(CUdeviceptr address, std::size_t count) {
    return {static_cast<const T*>(access(Access::read, address, count, sizeof(T), alignof(T))), count};
  }

  /// As `read`, but the fake takes all of them as written. The elements keep their values until they are
  /// assigned.
  template <class T>
  [[nodiscard]] std::span<T> write(CUdeviceptr address, std::size_t count) {
    return {static_cast<T*>(access(Access::write, address, count, sizeof(T), alignof(T))), count};
  }

  /// Ends the kernel and faults the device with CUDA_ERROR_LAUNCH_FAILED, as any other exception does.
  [[noreturn]] virtual void trap() = 0;

 protected:
  enum class Access { read, write };

  KernelLaunch() = default;
  ~KernelLaunch() = default;

 private:
  virtual const void* parameter_bytes(std::size_t index, std::size_t size) = 0;
  virtual void* access(Access kind, CUdeviceptr address, std::size_t count, std::size_t size,
                       std::size_t alignment) = 0;
};

/// Called once for the whole grid, with the fake locked: it must not use its `FakeDriver` or the hooks, and
/// its driver calls return CUDA_ERROR_NOT_PERMITTED.
using HostKernel = std::function<void(KernelLaunch&)>;

}  // namespace misfire
