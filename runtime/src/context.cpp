#include <misfire/runtime/context.h>
#include <misfire/runtime/try.h>

#include "access.h"

namespace misfire {

Status Context::synchronize() const { return binding_->synchronize(); }

Error Context::synchronize_then_error(const Error& primary) const {
  return detail::error_after_wait(primary, synchronize());
}

Result<CurrentContext> Context::make_current() const {
  MISFIRE_TRY(binding_->make_current());
  return CurrentContext{binding_};
}

CurrentContext::~CurrentContext() {
  if (const auto binding = binding_) binding->finalize([this] { return std::move(*this).restore(); });
}

Status CurrentContext::restore() && {
  return binding_ ? std::exchange(binding_, nullptr)->restore_current() : Status{};
}

Status Context::call(OperationClass operation, Entry entry,
                     detail::FunctionRef<CUresult(const Driver&)> body) const {
  // Whatever the gate does not know to be harmless, it treats as stateful.
  detail::Operation treated_as = detail::Operation::stateful;
  if (operation == OperationClass::recoverable) treated_as = detail::Operation::submission;
  if (operation == OperationClass::blocking) treated_as = detail::Operation::partial_wait;
  return binding_->run(treated_as, entry, body);
}

Result<DeviceSpan> Context::foreign_span(CUdeviceptr address, std::size_t bytes) const {
  if (bytes == 0) return DeviceSpan{};
  CUcontext owner = nullptr;
  unsigned type = 0;
  int device = -1;
  CUdeviceptr start = 0;
  std::size_t size = 0;
  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                 CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  void* answers[] = {&owner, &type, &device, &start, &size};
  // Unlike its singular form, this call succeeds for an unknown pointer, so a bad argument costs no wait.
  const Status looked_up =
      binding_->run(detail::Operation::submission, Entry::cuPointerGetAttributes, [&](const Driver& driver) {
        return driver.cuPointerGetAttributes(std::size(asked), asked, answers, address);
      });
  if (!looked_up) return fail(looked_up.error());

  if (type != CU_MEMORYTYPE_DEVICE)
    return fail(Error::invalid_argument("the pointer is not to device memory"));
  // Stream-ordered and virtual memory belong to a device, and to no context.
  if (owner == nullptr ? device != binding_->options().device : owner != handle()) {
    return fail(Error::invalid_argument("the pointer belongs to another context"));
  }
  return detail::Access::span(*this, start, size).subspan(address - start, bytes);
}

bool Context::owns(const DeviceSpan& span) const noexcept {
  return span.context_ == nullptr || span.context_ == &binding_->core();
}

EventCacheStats Context::event_cache_stats() const { return binding_->core().events.stats(); }

bool Context::is_poisoned() const noexcept { return binding_->core().gate.is_poisoned(); }

std::optional<Error> Context::poison_cause() const noexcept { return binding_->core().gate.cause(); }

Quarantine Context::quarantine() const noexcept { return Quarantine{binding_->core().ledger}; }

CUcontext Context::handle() const noexcept { return binding_->core().handle(); }

bool operator==(const Context& a, const Context& b) noexcept {
  return &a.binding_->core() == &b.binding_->core();
}

Status detail::check_range(std::size_t size, std::size_t first, std::size_t count) noexcept {
  if (first <= size && count <= size - first) return {};
  return fail(Error::invalid_argument("the range does not lie inside the buffer"));
}

Result<DeviceSpan> DeviceSpan::subspan(std::size_t offset, std::size_t bytes) const noexcept {
  MISFIRE_TRY(detail::check_range(size_, offset, bytes));
  DeviceSpan part = *this;
  part.address_ += offset;
  part.size_ = bytes;
  return part;
}

}  // namespace misfire
