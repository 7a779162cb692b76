// One driver call on its way through the layers of a table.
#pragma once

#include <misfire/entry.h>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace misfire {

namespace detail {
class Stack;
}

/// Where a call was made: a source position for C++ callers, and a return address for others. It owns
/// nothing: `file` and `function` are string literals, or null.
struct CallSite {
  const char* file = nullptr;
  const char* function = nullptr;
  unsigned line = 0;
  const void* address = nullptr;
  /// Its callers, once a layer or the fake has needed them. It is valid until the process ends.
  const detail::Stack* stack = nullptr;

  /// As a default argument, the position of the caller. Clang 14 has no std::source_location.
  [[nodiscard]] static constexpr CallSite current(const char* file = __builtin_FILE(),
                                                  const char* function = __builtin_FUNCTION(),
                                                  unsigned line = __builtin_LINE()) noexcept {
    return {file, function, line, nullptr};
  }
};

/// One call in progress. It belongs to the calling thread, and is valid until the call returns, so a layer
/// must copy what it wants to keep. The arguments are type-erased, so that a layer is one function and not
/// one for each entry point.
struct Call {
  Entry entry;
  /// Points at each argument, in order. Valid until the call returns.
  void* const* arguments;
  CallSite site;
  /// A layer sets this to ask that the device fault with this code when the call's work runs. A back end
  /// that arranges it sets the field back to CUDA_SUCCESS; a real driver never does.
  CUresult deferred_fault = CUDA_SUCCESS;
  /// The code that a fault rule gave this call, or arranged for its work. For the layers above the injector.
  CUresult injected = CUDA_SUCCESS;
  /// Set by a layer that passes the call on and will then report it as failed. The fake then excuses a later
  /// use of what this one call releases, and not of all that its site does.
  bool will_be_failed = false;
  /// An address in the stack frame that made this, below which the frames are not the caller's; or null.
  const void* frame = nullptr;
  /// The Runtime API call that Misfire's libcudart makes this one for, or null if the program made it.
  const Call* outer = nullptr;

  /// The argument at `index`, which a layer may change. `T` must be the parameter's exact type and `index`
  /// must be in range: neither is checked.
  template <class T>
  [[nodiscard]] T& argument(std::size_t index) const noexcept {
    return *static_cast<T*>(arguments[index]);
  }

  /// The bits of a scalar argument, or of the value behind an output. Integers are sign-extended.
  /// Empty for a structure, and for an output whose pointer is null.
  [[nodiscard]] std::optional<std::uint64_t> bits(std::size_t index) const noexcept;

  /// How many bytes the call allocates, copies or fills. Empty for a call of any other kind.
  [[nodiscard]] std::optional<std::uint64_t> bytes() const noexcept;

  /// The stream that the call names. Empty if the entry point takes none; a null handle is a default stream.
  [[nodiscard]] std::optional<CUstream> stream() const noexcept;

  /// The kernel that the call launches, or null.
  [[nodiscard]] CUfunction kernel() const noexcept;

  /// Leaves the outputs as a real driver does when the call fails. A layer that fails a call without passing
  /// it on should call this first.
  void clear_outputs() const noexcept;
};

}  // namespace misfire
