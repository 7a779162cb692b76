// Contexts, each thread's stack of them, and primary contexts.
#include "api/bind.h"
#include "api/call_checks.h"
#include "api/capture_rules.h"
#include "api/context/activation.h"
#include "api/waiting.h"
#include "base/device_facts.h"

#include <bit>

namespace misfire::fake {
namespace {

constexpr unsigned kContextApiVersion = 3020;
constexpr unsigned kOldContextApiVersion = 3010;

bool are_context_flags(unsigned flags) {
  return (flags & ~unsigned{CU_CTX_FLAGS_MASK}) == 0 && std::popcount(flags & CU_CTX_SCHED_MASK) <= 1;
}

CUresult create_context(Request& request, CUcontext* output, unsigned flags, CUdevice ordinal) {
  if (const auto device = request.device(ordinal); !device) return device.error();
  if (output == nullptr || !are_context_flags(flags)) return CUDA_ERROR_INVALID_VALUE;
  const std::shared_ptr<Context>& context = request.system.contexts.create();
  context->device = ordinal;
  context->has_32_bit_api = request.call.entry == Entry::cuCtxCreate_v1;
  activate(request.system, *context, flags);
  request.system.thread().stack.push_back(context);
  return answer(output, context->handle);
}

CUresult create_context_v3(Request& request, CUcontext* output, CUexecAffinityParam* affinities, int count,
                           unsigned flags, CUdevice ordinal) {
  if (affinities != nullptr && count != 0) return request.unmodelled("execution affinity");
  return create_context(request, output, flags, ordinal);
}

CUresult create_context_v4(Request& request, CUcontext* output, CUctxCreateParams* parameters, unsigned flags,
                           CUdevice ordinal) {
  if (parameters == nullptr) return create_context(request, output, flags, ordinal);
  if (parameters->cigParams != nullptr) return request.unmodelled("contexts shared with graphics");
  return create_context_v3(request, output, parameters->execAffinityParams, parameters->numExecAffinityParams,
                           flags, ordinal);
}

CUresult destroy_context(Request& request, CUcontext handle) {
  if (handle == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto found = request.context(handle);
  if (!found) return found.error();
  if ((*found)->is_primary) {
    return request.fail(CUDA_ERROR_INVALID_CONTEXT, "a primary context is released, not destroyed");
  }
  const std::shared_ptr<Context> context = (*found)->shared_from_this();
  check_pushes_of_ending_context(request, *context);
  deactivate(request.system, request.lock, *context);
  request.system.contexts.erase(handle);
  auto& stack = request.system.thread().stack;
  if (!stack.empty() && stack.back() == context) stack.pop_back();
  return CUDA_SUCCESS;
}

CUresult attach_context(Request& /*request*/, Context& current, CUcontext* output, unsigned flags) {
  if (output == nullptr || flags != 0) return CUDA_ERROR_INVALID_VALUE;
  ++current.attachments;
  return answer(output, current.handle);
}

CUresult detach_context(Request& request, Context& current, CUcontext handle) {
  if (handle != current.handle) return request.fail(CUDA_ERROR_INVALID_CONTEXT, "the context is not current");
  if (current.attachments == 0) return destroy_context(request, handle);
  --current.attachments;
  return CUDA_SUCCESS;
}

CUresult get_current(Request& request, CUcontext* output) {
  const auto& stack = request.system.thread().stack;
  return answer(output, stack.empty() ? nullptr : stack.back()->handle);
}

/// An inactive primary context can be made current, though nothing can be done in it.
CUresult push_current(Request& request, CUcontext handle) {
  if (handle == nullptr) return CUDA_ERROR_INVALID_VALUE;
  Context* context = request.system.contexts.find(handle);
  if (context == nullptr) return request.context(handle).error();
  if (request.call.entry != Entry::cuCtxSetCurrent) note_push(request, *context);
  request.system.thread().stack.push_back(context->shared_from_this());
  return CUDA_SUCCESS;
}

CUresult pop_current(Request& request, CUcontext* output) {
  note_pop(request);
  auto& stack = request.system.thread().stack;
  if (stack.empty()) return request.fail(CUDA_ERROR_INVALID_CONTEXT, "this thread's context stack is empty");
  if (output != nullptr) *output = stack.back()->handle;
  stack.pop_back();
  return CUDA_SUCCESS;
}

CUresult set_current(Request& request, CUcontext handle) {
  auto& stack = request.system.thread().stack;
  if (stack.empty()) return handle == nullptr ? CUDA_SUCCESS : push_current(request, handle);
  if (handle == nullptr) return pop_current(request, nullptr);
  Context* context = request.system.contexts.find(handle);
  if (context == nullptr) return request.context(handle).error();
  if (stack.back().get() != context) stack.back() = context->shared_from_this();
  return CUDA_SUCCESS;
}

CUresult synchronize_named(Request& request, const Context& context) {
  const CUresult code = check_context_against_captures(request, context);
  return code == CUDA_SUCCESS ? synchronize(request, context) : code;
}

CUresult synchronize_current(Request& request, Context& /*owner*/) {
  return synchronize_named(request, *request.system.thread().stack.back());
}

CUresult synchronize_context(Request& request, CUcontext handle) {
  const auto context = request.named_context(handle);
  return context ? synchronize_named(request, **context) : context.error();
}

/// A context that has ended still tells its device and its flags, so neither shows whether it is alive.
Found<Context> context_even_if_ended(Request& request, CUcontext handle) {
  const auto& stack = request.system.thread().stack;
  if (!stack.empty() && (handle == nullptr || handle == stack.back()->handle)) return stack.back().get();
  return request.context(handle);
}

CUresult get_context_device(Request& request, CUdevice* output, CUcontext handle) {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto context = context_even_if_ended(request, handle);
  return context ? answer(output, (*context)->device) : context.error();
}

CUresult get_current_device(Request& request, CUdevice* output) {
  return get_context_device(request, output, nullptr);
}

CUresult get_context_flags(Request& request, unsigned* output) {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  auto context = context_even_if_ended(request, nullptr);
  if (context && (*context)->green && (*context)->is_active) context = request.context();
  return context ? answer(output, (*context)->is_active ? (*context)->flags : 0) : context.error();
}

/// Whether host memory is mapped is settled when a context starts.
CUresult set_context_flags(Request& /*request*/, Context& current, unsigned flags) {
  if (!are_context_flags(flags)) return CUDA_ERROR_INVALID_VALUE;
  current.flags = (flags & ~unsigned{CU_CTX_MAP_HOST}) | (current.flags & CU_CTX_MAP_HOST);
  return CUDA_SUCCESS;
}

/// The banks of this device have one size, whatever a program asks for.
CUresult get_bank_size(Request& /*request*/, Context& /*current*/, CUsharedconfig* output) {
  return answer(output, CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE);
}

CUresult set_bank_size(Request& /*request*/, Context& /*current*/, CUsharedconfig size) {
  return size <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/// No line of the fake's memory is ever cached, so none persists.
CUresult reset_persisting_cache(Request& /*request*/, Context& /*current*/) { return CUDA_SUCCESS; }

CUresult get_context_id(Request& request, CUcontext handle, unsigned long long* output) {
  const auto context = request.named_context(handle);
  return context ? answer(output, (*context)->id) : context.error();
}

CUresult get_api_version(Request& request, CUcontext handle, unsigned* output) {
  const auto context = request.context(handle);
  if (!context) return context.error();
  return answer(output, (*context)->has_32_bit_api ? kOldContextApiVersion : kContextApiVersion);
}

CUresult get_priority_range(Request& /*request*/, Context& /*current*/, int* least, int* greatest) {
  if (least != nullptr) *least = kLeastPriority;
  if (greatest != nullptr) *greatest = kGreatestPriority;
  return CUDA_SUCCESS;
}

CUresult retain_primary(Request& request, CUcontext* output, CUdevice ordinal) {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  if (const auto device = request.device(ordinal); !device) return device.error();
  return answer(output, retain_primary_of(request.system, ordinal).handle);
}

CUresult release_primary(Request& request, CUdevice ordinal) {
  const auto found = request.device(ordinal);
  if (!found) return found.error();
  Device& device = **found;
  if (device.primary_users == 0) {
    check_spare_primary_release(request, device);
    return request.fail(CUDA_ERROR_INVALID_CONTEXT, "the primary context is not retained");
  }
  release_primary_of(request.system, request.lock, device);
  return CUDA_SUCCESS;
}

CUresult release_primary_v1(Request& request, CUdevice ordinal) {
  const auto device = request.device(ordinal);
  return device && (*device)->primary_users == 0 ? CUDA_SUCCESS : release_primary(request, ordinal);
}

CUresult reset_primary(Request& request, CUdevice ordinal) {
  const auto device = request.device(ordinal);
  if (!device) return device.error();
  if ((*device)->green_contexts != 0)
    return request.fail(CUDA_ERROR_NOT_PERMITTED, "a green context still uses the primary context");
  if ((*device)->primary) deactivate(request.system, request.lock, *(*device)->primary);
  (*device)->primary_flags = 0;
  return CUDA_SUCCESS;
}

CUresult reset_primary_v1(Request& request, CUdevice ordinal) {
  const CUresult code = reset_primary(request, ordinal);
  if (code == CUDA_SUCCESS) (*request.device(ordinal))->primary_users = 0;
  return code;
}

CUresult get_primary_state(Request& request, CUdevice ordinal, unsigned* flags, int* active) {
  const auto device = request.device(ordinal);
  if (!device) return device.error();
  if (flags == nullptr || active == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *flags = (*device)->primary_flags;
  *active = (*device)->primary && (*device)->primary->is_active ? 1 : 0;
  return CUDA_SUCCESS;
}

CUresult set_primary_flags(Request& request, CUdevice ordinal, unsigned flags) {
  const auto device = request.device(ordinal);
  if (!device) return device.error();
  if (!are_context_flags(flags) || (flags & CU_CTX_MAP_HOST) != 0) return CUDA_ERROR_INVALID_VALUE;
  (*device)->primary_flags = flags;
  if ((*device)->primary) (*device)->primary->flags = flags | CU_CTX_MAP_HOST;
  return CUDA_SUCCESS;
}

CUresult set_primary_flags_v1(Request& request, CUdevice ordinal, unsigned flags) {
  const auto device = request.device(ordinal);
  if (device && (*device)->primary && (*device)->primary->is_active) return CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE;
  return set_primary_flags(request, ordinal, flags);
}

}  // namespace

void bind_context_calls(Bindings& bindings) {
  bindings.bind<create_context, Entry::cuCtxCreate_v1, Entry::cuCtxCreate_v2>();
  bindings.bind<create_context_v3, Entry::cuCtxCreate_v3>();
  bindings.bind<create_context_v4, Entry::cuCtxCreate_v4>();
  bindings.bind<destroy_context, Entry::cuCtxDestroy_v1, Entry::cuCtxDestroy>();
  bindings.bind<attach_context, Entry::cuCtxAttach>();
  bindings.bind<detach_context, Entry::cuCtxDetach>();
  bindings.bind<get_current, Entry::cuCtxGetCurrent>();
  bindings.bind<set_current, Entry::cuCtxSetCurrent>();
  bindings.bind<push_current, Entry::cuCtxPushCurrent_v1, Entry::cuCtxPushCurrent>();
  bindings.bind<pop_current, Entry::cuCtxPopCurrent_v1, Entry::cuCtxPopCurrent>();
  bindings.bind<synchronize_current, Entry::cuCtxSynchronize>();
  bindings.bind<synchronize_context, Entry::cuCtxSynchronize_v2>();
  bindings.bind<get_current_device, Entry::cuCtxGetDevice>();
  bindings.bind<get_context_device, Entry::cuCtxGetDevice_v2>();
  bindings.bind<get_context_flags, Entry::cuCtxGetFlags>();
  bindings.bind<set_context_flags, Entry::cuCtxSetFlags>();
  bindings.bind<get_bank_size, Entry::cuCtxGetSharedMemConfig>();
  bindings.bind<set_bank_size, Entry::cuCtxSetSharedMemConfig>();
  bindings.bind<reset_persisting_cache, Entry::cuCtxResetPersistingL2Cache>();
  bindings.bind<get_context_id, Entry::cuCtxGetId>();
  bindings.bind<get_api_version, Entry::cuCtxGetApiVersion>();
  bindings.bind<get_priority_range, Entry::cuCtxGetStreamPriorityRange>();
  bindings.bind<retain_primary, Entry::cuDevicePrimaryCtxRetain>();
  bindings.bind<release_primary_v1, Entry::cuDevicePrimaryCtxRelease_v1>();
  bindings.bind<release_primary, Entry::cuDevicePrimaryCtxRelease>();
  bindings.bind<reset_primary_v1, Entry::cuDevicePrimaryCtxReset_v1>();
  bindings.bind<reset_primary, Entry::cuDevicePrimaryCtxReset>();
  bindings.bind<get_primary_state, Entry::cuDevicePrimaryCtxGetState>();
  bindings.bind<set_primary_flags_v1, Entry::cuDevicePrimaryCtxSetFlags_v1>();
  bindings.bind<set_primary_flags, Entry::cuDevicePrimaryCtxSetFlags>();
}

}  // namespace misfire::fake
