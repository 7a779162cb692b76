// A Pool as a memory resource of CCCL, the CUDA C++ Core Libraries. <misfire/runtime.h> leaves this header
// out.
//
// It needs CCCL's headers, which the toolkit has in include/cccl. CCCL 3.0 also needs
// LIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE to be defined.
#pragma once

#include <misfire/runtime/detail/address_pool.h>
#include <misfire/runtime/try.h>

#include <cuda/memory_resource>
#include <cuda/stream_ref>

namespace misfire {

/// Lends a pool's buffers by address. Copies share their loans and compare equal, and keep the pool alive.
/// Safe to use from any thread. What is still lent when the last copy goes is returned then.
///
/// The allocating members throw ErrorException. Its kind is InvalidArgument for a stream of another context,
/// and for an alignment that is not a power of two up to 256. Zero bytes give null. The
/// deallocating members never throw: their errors, such as an unknown address, go to the context's sink.
class PoolResource {
 public:
  /// Throws std::bad_alloc.
  explicit PoolResource(Pool pool) : loans_{std::make_shared<detail::AddressPool>(std::move(pool))} {}

  /// Gives memory that any stream may use at once.
  [[nodiscard]] void* allocate(std::size_t bytes, std::size_t alignment = kAlignment) {
    return value_or_throw(loans_->take(bytes, alignment, std::nullopt));
  }
  /// Does not wait. The memory is reused once all the work that the context has been given so far is
  /// complete.
  void deallocate(void* memory, std::size_t /*bytes*/, std::size_t /*alignment*/ = kAlignment) noexcept {
    loans_->give_back(memory, std::nullopt);
  }

  /// Gives memory for work on `stream`. On a stream from `Stream::create`, it may be memory that earlier work
  /// on that stream still uses, so other streams must follow this one before they touch it.
  [[nodiscard]] void* allocate_async(std::size_t bytes, std::size_t alignment, cuda::stream_ref stream) {
    return value_or_throw(loans_->take(bytes, alignment, stream.get()));
  }
  /// Does not wait. All use of the memory must be ordered before what `stream` has been given so far, as for
  /// cudaFreeAsync. The stream need not be the one that it was allocated for, and may be destroyed
  /// afterwards.
  void deallocate_async(void* memory, std::size_t /*bytes*/, std::size_t /*alignment*/,
                        cuda::stream_ref stream) noexcept {
    loans_->give_back(memory, stream.get());
  }

  // The same four, by the names that CCCL has had since 3.1.
  [[nodiscard]] void* allocate_sync(std::size_t bytes, std::size_t alignment = kAlignment) {
    return allocate(bytes, alignment);
  }
  void deallocate_sync(void* memory, std::size_t bytes, std::size_t alignment = kAlignment) noexcept {
    deallocate(memory, bytes, alignment);
  }
  [[nodiscard]] void* allocate(cuda::stream_ref stream, std::size_t bytes,
                               std::size_t alignment = kAlignment) {
    return allocate_async(bytes, alignment, stream);
  }
  void deallocate(cuda::stream_ref stream, void* memory, std::size_t bytes,
                  std::size_t alignment = kAlignment) noexcept {
    deallocate_async(memory, bytes, alignment, stream);
  }

  friend bool operator==(const PoolResource&, const PoolResource&) = default;
  friend void get_property(const PoolResource& /*resource*/,
                           cuda::mr::device_accessible /*property*/) noexcept {}

 private:
  static constexpr std::size_t kAlignment = detail::AddressPool::kAlignment;

  std::shared_ptr<detail::AddressPool> loans_;
};

}  // namespace misfire
