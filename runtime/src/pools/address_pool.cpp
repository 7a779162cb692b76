#include <misfire/runtime/detail/address_pool.h>
#include <misfire/runtime/try.h>

#include <bit>

#include "../access.h"
#include "block.h"

namespace misfire::detail {
namespace {

/// Which stream a default one stands for depends on the thread, and on how the caller was compiled.
bool names_one_stream(std::optional<CUstream> stream) noexcept {
  return stream && *stream != nullptr && *stream != CU_STREAM_LEGACY && *stream != CU_STREAM_PER_THREAD;
}

Result<PooledBuffer> take_for(const Pool& pool, std::size_t bytes, std::optional<CUstream> handle) {
  if (!names_one_stream(handle)) return pool.take(bytes);
  Stream stream = MISFIRE_TRY(Stream::borrow(pool.context(), *handle));
  Access::bind_if_ours(stream);
  return pool.take(bytes, stream);
}

}  // namespace

AddressPool::AddressPool(Pool pool) noexcept
    : pool_{std::move(pool)}, lent_{binding_of(pool_.context()).options().host_memory} {}

AddressPool::~AddressPool() {
  for (const auto& [memory, buffer] : lent_) Access::lease(buffer).await_whole_context();
}

Result<void*> AddressPool::take(std::size_t bytes, std::size_t alignment, std::optional<CUstream> stream) {
  if (!std::has_single_bit(alignment) || alignment > kAlignment) {
    return fail(Error::invalid_argument("the alignment is not a power of two up to 256"));
  }
  if (bytes == 0) return nullptr;
  PooledBuffer buffer = MISFIRE_TRY(take_for(pool_, bytes, stream));
  void* const memory = reinterpret_cast<void*>(buffer.span().address());
  const MutexLock lock{mutex_};
  MISFIRE_TRY(
      try_allocating([&]() MISFIRE_UNDER_CALLERS_LOCK { lent_.try_emplace(memory, std::move(buffer)); }));
  return memory;
}

std::optional<PooledBuffer> AddressPool::end_loan(void* memory) noexcept {
  const MutexLock lock{mutex_};
  auto loan = lent_.extract(memory);
  return loan ? std::optional{std::move(loan.mapped())} : std::nullopt;
}

void AddressPool::give_back(void* memory, std::optional<CUstream> stream) noexcept {
  if (memory == nullptr) return;
  const std::optional<PooledBuffer> buffer = end_loan(memory);
  if (!buffer) {
    return binding_of(pool_.context()).finalize([]() -> Status {
      return fail(Error::invalid_argument("the address is not one that this resource has lent"));
    });
  }
  const Lease& lease = Access::lease(*buffer);
  const Timeline* const taken_for = lease.block()->use.stream.get();
  if (taken_for == nullptr || taken_for->handle != stream) lease.await_whole_context();
}

}  // namespace misfire::detail
