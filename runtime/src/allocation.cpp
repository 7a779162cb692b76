#include <misfire/runtime/detail/allocation.h>

#include "access.h"
#include "on_exit.h"
#include "pools/pool_state.h"

namespace misfire::detail {
namespace {

Status allocate_memory(const Driver& driver, MemoryKind kind, std::size_t bytes, CUdeviceptr& address) {
  if (kind == MemoryKind::device) {
    const CUresult code = driver.cuMemAlloc(&address, bytes);
    return check_created(driver, Entry::cuMemAlloc, code, address != 0);
  }
  void* host = nullptr;
  const CUresult code = driver.cuMemHostAlloc(&host, bytes, 0);
  address = reinterpret_cast<CUdeviceptr>(host);
  return check_created(driver, Entry::cuMemHostAlloc, code, address != 0);
}

Status free_memory(const Driver& driver, MemoryKind kind, CUdeviceptr address) {
  if (kind == MemoryKind::device) return check(driver, Entry::cuMemFree, driver.cuMemFree(address));
  return check(driver, Entry::cuMemFreeHost, driver.cuMemFreeHost(reinterpret_cast<void*>(address)));
}

}  // namespace

Result<Allocation> Allocation::make(const Context& context, MemoryKind kind, std::size_t bytes) {
  const ContextBinding& binding = binding_of(context);
  // Filled inside the gate, so that the memory has an owner even if leaving the gate fails.
  Allocation made;
  const auto allocate = [&] {
    CUdeviceptr address = 0;
    Status status = allocate_memory(binding.driver(), kind, bytes, address);
    if (status) {
      made.context_ = context;
      made.kind_ = kind;
      made.address_ = address;
      made.size_ = bytes;
    }
    return status;
  };

  Status status = binding.run(Operation::first_allocation, allocate);
  if (!status && status.error().code() == CUDA_ERROR_OUT_OF_MEMORY && !context.is_poisoned()) {
    const Status reclaimed = PoolState::reclaim_all(context, status.error());
    status = reclaimed ? binding.run(Operation::last_allocation, allocate) : reclaimed;
  }
  if (!status) return fail(status.error());
  return made;
}

Allocation::~Allocation() {
  if (!context_) return;
  const Context context = *context_;
  binding_of(context).finalize([this] { return unless_refused(free()); });
}

Status Allocation::free() {
  if (!context_) return {};
  const Context context = *context_;
  const ContextBinding& binding = binding_of(context);
  const auto release = [&] {
    Status status = free_memory(binding.driver(), kind_, address_);
    if (status) context_.reset();
    return status;
  };
  const OnExit keep_unless_freed{[this] { quarantine(); }};
  return binding.run(Operation::stateful, release);
}

void Allocation::quarantine() noexcept {
  if (context_) core_of(*context_).ledger->keep_buffer({kind_, address_, size_});
  context_.reset();
  address_ = 0;
  size_ = 0;
}

DeviceSpan Allocation::span() const noexcept {
  return context_ ? Access::span(*context_, address_, size_) : DeviceSpan{};
}

void Allocation::swap(Allocation& other) noexcept {
  context_.swap(other.context_);
  std::swap(kind_, other.kind_);
  std::swap(address_, other.address_);
  std::swap(size_, other.size_);
}

}  // namespace misfire::detail
