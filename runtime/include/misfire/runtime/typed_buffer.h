// Buffers that count in elements. Each owns a buffer of bytes, and has that buffer's contract.
//
// A count whose bytes do not fit in a std::size_t is LengthTooLarge. No element is ever constructed.
#pragma once

#include <misfire/runtime/device_buffer.h>
#include <misfire/runtime/pool.h>
#include <misfire/runtime/staging_pool.h>
#include <misfire/runtime/try.h>
#include <misfire/runtime/typed_span.h>

#include <span>
#include <utility>

namespace misfire {

namespace detail {

template <class T, class Buffer>
class TypedBuffer {
  static_assert(std::is_trivially_copyable_v<T>, "elements are copied as bytes");
  static_assert(alignof(T) <= 256, "the driver aligns memory to 256 bytes");

 public:
  TypedBuffer() = default;

  /// The number of elements.
  [[nodiscard]] std::size_t size() const noexcept { return buffer_.size() / sizeof(T); }

  /// The buffer of bytes. Move it out to end it early, or to give it to a QueuedExecution.
  [[nodiscard]] Buffer& buffer() noexcept { return buffer_; }
  [[nodiscard]] const Buffer& buffer() const noexcept { return buffer_; }

 protected:
  explicit TypedBuffer(Buffer buffer) noexcept : buffer_{std::move(buffer)} {}

  [[nodiscard]] static Result<std::size_t> bytes_for(std::size_t count) noexcept {
    return checked_bytes(count, sizeof(T));
  }
  [[nodiscard]] TypedSpan<T> device_span() const noexcept { return TypedSpan<T>{buffer_.span()}; }

 private:
  Buffer buffer_;
};

}  // namespace detail

/// Elements in a DeviceBuffer.
template <class T>
class DeviceArray : public detail::TypedBuffer<T, DeviceBuffer> {
 public:
  using detail::TypedBuffer<T, DeviceBuffer>::TypedBuffer;

  [[nodiscard]] static Result<DeviceArray> allocate(const Context& context, std::size_t count) {
    const std::size_t bytes = MISFIRE_TRY(DeviceArray::bytes_for(count));
    return DeviceArray(MISFIRE_TRY(DeviceBuffer::allocate(context, bytes)));
  }

  [[nodiscard]] TypedSpan<T> span() const noexcept { return this->device_span(); }
};

/// Elements in a PooledBuffer.
template <class T>
class PooledArray : public detail::TypedBuffer<T, PooledBuffer> {
 public:
  using detail::TypedBuffer<T, PooledBuffer>::TypedBuffer;

  [[nodiscard]] static Result<PooledArray> take(const Pool& pool, std::size_t count) {
    const std::size_t bytes = MISFIRE_TRY(PooledArray::bytes_for(count));
    return PooledArray(MISFIRE_TRY(pool.take(bytes)));
  }
  [[nodiscard]] static Result<PooledArray> take(const Pool& pool, std::size_t count, const Stream& stream) {
    const std::size_t bytes = MISFIRE_TRY(PooledArray::bytes_for(count));
    return PooledArray(MISFIRE_TRY(pool.take(bytes, stream)));
  }

  [[nodiscard]] TypedSpan<T> span() const noexcept { return this->device_span(); }
};

/// Elements in a PinnedBuffer.
template <class T>
class PinnedArray : public detail::TypedBuffer<T, PinnedBuffer> {
 public:
  using detail::TypedBuffer<T, PinnedBuffer>::TypedBuffer;

  [[nodiscard]] static Result<PinnedArray> take(const StagingPool& pool, std::size_t count) {
    const std::size_t bytes = MISFIRE_TRY(PinnedArray::bytes_for(count));
    return PinnedArray(MISFIRE_TRY(pool.take(bytes)));
  }

  /// The elements, for the host to read and write.
  [[nodiscard]] std::span<T> values() const noexcept {
    return {reinterpret_cast<T*>(this->buffer().bytes().data()), this->size()};
  }

  /// All the elements, or `count` of them from `first` on, for a copy that does not wait.
  [[nodiscard]] PinnedSpan span() noexcept { return this->buffer().span(); }
  [[nodiscard]] Result<PinnedSpan> subspan(std::size_t first, std::size_t count) noexcept {
    return detail::elements_of<T>(span(), first, count);
  }
};

}  // namespace misfire
