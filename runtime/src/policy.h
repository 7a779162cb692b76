// What each kind of failure calls for. Pure functions: the gate carries it out.
#pragma once

#include <misfire/runtime/error.h>

namespace misfire::detail {

enum class Operation : unsigned char {
  submission,        ///< recoverable: launch, copy, fill, record, look-up
  poll,              ///< recoverable: asks whether work is complete
  partial_wait,      ///< recoverable: waits for a stream or an event
  completion,        ///< waits for the whole context
  stateful,          ///< creates or destroys
  first_allocation,  ///< stateful, but out of memory will be retried
  last_allocation,   ///< stateful, but out of memory changes nothing
  module_load        ///< stateful, but a rejected image changes nothing
};

enum class Response : unsigned char {
  none,
  wait,    ///< poison only if the recovery wait fails
  poison,  ///< the failed call was the wait
  poison_then_wait
};

/// A blocked call must not hold up recovery: it may be waiting for work that never ends.
[[nodiscard]] constexpr bool blocks(Operation operation) noexcept {
  return operation == Operation::partial_wait || operation == Operation::completion;
}

/// Whether callers take this operation's success as leave to reuse memory.
[[nodiscard]] constexpr bool proves_completion(Operation operation) noexcept {
  return blocks(operation) || operation == Operation::poll;
}

[[nodiscard]] constexpr bool is_rejected_image(CUresult code) noexcept {
  switch (code) {
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_INVALID_PTX:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
    case CUDA_ERROR_INVALID_SOURCE:
    case CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND: return true;
    default: return false;
  }
}

/// A stateful failure poisons because no wait can show whether the change took effect.
[[nodiscard]] constexpr Response respond_to(Operation operation, CUresult code, bool strict) noexcept {
  if (operation == Operation::completion) return Response::poison;
  if (operation == Operation::submission || proves_completion(operation)) return Response::wait;
  if (!strict) {
    const bool out_of_memory = code == CUDA_ERROR_OUT_OF_MEMORY;
    if (operation == Operation::first_allocation && out_of_memory) return Response::none;
    // These leave the context healthy, but callers rely on a returned driver error having been waited for.
    if (operation == Operation::last_allocation && out_of_memory) return Response::wait;
    if (operation == Operation::module_load && is_rejected_image(code)) return Response::wait;
  }
  return Response::poison_then_wait;
}

}  // namespace misfire::detail
