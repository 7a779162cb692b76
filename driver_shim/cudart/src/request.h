// One call of the Runtime API being served.
#pragma once

#include <cuda_runtime_api.h>
#include <misfire/detail/cudart.h>
#include <misfire/detail/runtime_entries.h>
#include <misfire/detail/saturating.h>

namespace misfire::cudart {

using detail::RuntimeEntry;

/// Thrown to end a call with a code. It never leaves the library.
struct Failed {
  CUresult code;
};

[[noreturn]] inline void fail(cudaError_t code) { throw Failed{static_cast<CUresult>(code)}; }

inline void require(bool condition, cudaError_t code = cudaErrorInvalidValue) {
  if (!condition) fail(code);
}

/// A code of the driver has the same number and meaning in the runtime.
inline void check(CUresult code) {
  if (code != CUDA_SUCCESS) throw Failed{code};
}

/// What the program passed a pointer to. A null pointer fails the call.
template <class T>
[[nodiscard]] T& given(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

[[nodiscard]] inline CUdeviceptr address_of(const void* pointer) noexcept {
  return reinterpret_cast<CUdeviceptr>(pointer);
}
[[nodiscard]] inline CUdeviceptr* as_address(void** output) noexcept {
  return reinterpret_cast<CUdeviceptr*>(output);
}
[[nodiscard]] inline CUarray driver_array(cudaArray_const_t array) noexcept {
  return reinterpret_cast<CUarray>(const_cast<cudaArray_t>(array));
}

/// The stream of an asynchronous call, or nothing for its synchronous twin.
using Queue = std::optional<CUstream>;

class Request final : public detail::RuntimeCall {
 public:
  /// `table` is the top of the layers. Both this call and those made for it go in there.
  Request(const Call& call, int cuda_release, const Driver& table, const Host& process);
  ~Request();

  [[nodiscard]] CUresult perform() override;
  [[nodiscard]] std::optional<std::uint64_t> byte_count() const noexcept override;
  [[nodiscard]] std::optional<CUstream> named_stream() const noexcept override;
  [[nodiscard]] const void* launched() const noexcept override;
  [[nodiscard]] std::string launched_name() const override;

  [[nodiscard]] bool is(RuntimeEntry form) const noexcept { return entry == detail::entry_of(form); }

  /// Its calls have this one's site and default stream, and any fault that this one is to queue.
  const Driver& driver;
  const Host& host;
  const int release;

 private:
  /// The argument of the first parameter that has this type, or null.
  template <class T>
  [[nodiscard]] const T* argument_of_type(std::string_view type) const noexcept;

  /// A host function may make a call while another waits for it.
  Request* interrupted_;
};

/// Gives the code with which the work ended.
template <class Work>
[[nodiscard]] CUresult outcome_of(Work work) noexcept {
  try {
    return work();
  } catch (const Failed& failed) {
    return failed.code;
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  } catch (const std::exception&) {
    return CUDA_ERROR_OPERATING_SYSTEM;
  }
}

}  // namespace misfire::cudart
