// Streams, and the work that can be put on them.
#pragma once

#include <misfire/runtime/context.h>
#include <misfire/runtime/event.h>
#include <misfire/runtime/module.h>

#include <array>
#include <span>
#include <type_traits>

namespace misfire {

class PinnedBuffer;

struct Extent {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;
};

struct LaunchShape {
  Extent grid;
  Extent block;
  unsigned shared_bytes = 0;
};

/// A shared handle, safe to use from any thread.
///
/// Arguments are checked first: a resource of another context is InvalidArgument and a short destination is
/// OutputTooSmall, and neither waits nor poisons. After a driver error the gate has recovered or poisoned.
/// Unless a member says that it waits, its work may still be running when it returns.
class Stream {
 public:
  /// A stream of our own. It does not synchronize with the default stream.
  [[nodiscard]] static Result<Stream> create(const Context& context);
  /// The context's legacy default stream.
  [[nodiscard]] static Stream default_of(const Context& context) noexcept;
  /// Checks that a stream made by others belongs to the context. It must outlive the result.
  [[nodiscard]] static Result<Stream> borrow(const Context& context, CUstream handle);

  /// A DeviceSpan argument is checked and passed as its address; anything else is passed as it is.
  template <class... Arguments>
  [[nodiscard]] Status launch(const Kernel& kernel, const LaunchShape& shape,
                              const Arguments&... arguments) const {
    static_assert((std::is_trivially_copyable_v<Arguments> && ...), "pass a buffer as buffer.span()");
    std::array<void*, sizeof...(Arguments)> values{const_cast<void*>(value_of(arguments))...};
    const std::array<const DeviceSpan*, sizeof...(Arguments)> spans{span_in(arguments)...};
    return launch_packed(kernel, shape, values, spans);
  }

  [[nodiscard]] Status fill(DeviceSpan target, std::byte value) const;
  [[nodiscard]] Status copy(DeviceSpan target, DeviceSpan source) const;

  /// These two wait for the stream, so the host memory is the caller's again when they return.
  [[nodiscard]] Status upload(DeviceSpan target, std::span<const std::byte> source) const;
  [[nodiscard]] Status download(std::span<std::byte> target, DeviceSpan source) const;

  /// Leave the pinned bytes alone until a wait. Dropping the buffer is safe at any time.
  [[nodiscard]] Status upload_async(DeviceSpan target, PinnedBuffer& source) const;
  [[nodiscard]] Status download_async(PinnedBuffer& target, DeviceSpan source) const;

  [[nodiscard]] Status record(Event& event) const;
  /// Makes this stream's later work follow the event. The host does not wait.
  [[nodiscard]] Status follow(const Event& event) const;

  /// Waits for this stream's work.
  [[nodiscard]] Status synchronize() const;
  /// Whether all of it is complete. A failed query is an error, never an answer.
  [[nodiscard]] Result<bool> is_idle() const;

  [[nodiscard]] const Context& context() const noexcept { return context_; }
  [[nodiscard]] CUstream handle() const noexcept { return handle_; }

 private:
  friend struct detail::Access;
  class Owner;

  Stream(Context context, CUstream handle, std::shared_ptr<detail::Timeline> timeline) noexcept
      : context_{std::move(context)}, handle_{handle}, timeline_{std::move(timeline)} {}

  static const void* value_of(const DeviceSpan& span) noexcept { return &span.address_; }
  static const void* value_of(const auto& value) noexcept { return std::addressof(value); }
  static const DeviceSpan* span_in(const DeviceSpan& span) noexcept { return &span; }
  static const DeviceSpan* span_in(const auto& /*value*/) noexcept { return nullptr; }

  [[nodiscard]] Status launch_packed(const Kernel& kernel, const LaunchShape& shape, std::span<void*> values,
                                     std::span<const DeviceSpan* const> spans) const;
  [[nodiscard]] Status check(const DeviceSpan& span) const noexcept;
  [[nodiscard]] Status submit(Entry entry, detail::FunctionRef<CUresult(const Driver&)> body) const;
  [[nodiscard]] Status queue_upload(DeviceSpan target, std::span<const std::byte> source) const;
  [[nodiscard]] Status queue_download(std::span<std::byte> target, DeviceSpan source) const;

  Context context_;
  CUstream handle_;
  std::shared_ptr<detail::Timeline> timeline_;
  /// Null unless the stream is ours.
  std::shared_ptr<Owner> owner_;
};

}  // namespace misfire
