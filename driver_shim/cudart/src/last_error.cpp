#include "last_error.h"

#include <cuda_runtime_api.h>
#include <misfire/detail/runtime_entries.h>
#include <misfire/result_code.h>

#include <utility>

namespace misfire::cudart {
namespace {

const void* output_of(const Call& call) noexcept {
  const detail::EntryFacts& facts = detail::facts_of(call.entry);
  return facts.role == detail::ObjectRole::creates &&
                 info(call.entry).parameters[facts.object_parameter].role != Parameter::Role::input
             ? call.argument<const void*>(facts.object_parameter)
             : nullptr;
}

/// Whether a program can go on from the failure as if it had not happened.
bool is_harmless(const Call& call, CUresult result) noexcept {
  const auto code = static_cast<cudaError_t>(result);
  return code == cudaErrorPeerAccessAlreadyEnabled || code == cudaErrorPeerAccessNotEnabled ||
         code == cudaErrorHostMemoryAlreadyRegistered ||
         call.entry == detail::entry_of(detail::RuntimeEntry::HostRegister);
}

}  // namespace

void LastError::note(const Call& call, CUresult result, Hooks* hooks) noexcept {
  if (detail::reads_last_error(call.entry)) {
    // One that comes before a launch is there to clear the slot.
    if (std::exchange(follows_launch_, false) && is_handled_ && result != CUDA_SUCCESS &&
        !is_sticky(result) && hooks != nullptr)
      hooks->stale_error_read(failed_, call);
    return;
  }
  if (detail::facts_of(call.entry).describes_error) return;
  if (result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_READY) {
    if (code == CUDA_SUCCESS) return;
    follows_launch_ = info(call.entry).call_class == CallClass::launch;
    is_handled_ |= output_ != nullptr && output_of(call) == output_;
    return;
  }
  code = result;
  failed_ = {call.entry, nullptr, call.site};
  output_ = output_of(call);
  is_handled_ = is_harmless(call, result);
  follows_launch_ = false;
}

}  // namespace misfire::cudart
