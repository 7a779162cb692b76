// Streams, and the work that can be put on them.
#pragma once

#include <misfire/runtime/context.h>
#include <misfire/runtime/event.h>
#include <misfire/runtime/module.h>
#include <misfire/runtime/pinned_span.h>
#include <misfire/runtime/typed_span.h>

#include <array>
#include <span>
#include <type_traits>

namespace misfire {

class PinnedBuffer;

/// The size of a grid in blocks, or of a block in threads.
struct Extent {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;
};

struct LaunchShape {
  Extent grid;
  Extent block;
  /// The dynamic shared memory of each block.
  unsigned shared_bytes = 0;
};

/// The priorities that a context's streams can have. As in CUDA, a lower number is more urgent.
struct PriorityRange {
  int least = 0;
  int greatest = 0;
};

/// A shared handle on a stream, safe to use from any thread.
///
/// Arguments are checked first: a resource of another context is InvalidArgument and a short destination is
/// OutputTooSmall, and neither waits nor poisons. After a driver error the gate has recovered or poisoned.
/// Unless a member says that it waits, its work may still be running when it returns.
class Stream {
 public:
  /// Creates a stream that does not synchronize with the default stream. The last handle destroys it without
  /// waiting, and work that is still queued goes on. A driver error poisons the context.
  [[nodiscard]] static Result<Stream> create(const Context& context);
  /// Does as `create`. The driver moves a priority that is outside `priority_range` to the nearer end.
  [[nodiscard]] static Result<Stream> create_with_priority(const Context& context, int priority);
  [[nodiscard]] static Result<PriorityRange> priority_range(const Context& context);

  /// The context's legacy default stream.
  [[nodiscard]] static Stream default_of(const Context& context) noexcept;

  /// Wraps a stream that others made. Fails with InvalidArgument for a stream of another context, and for
  /// CU_STREAM_PER_THREAD. The stream must outlive the result and its copies, since pools ask it what has
  /// finished. All live handles on one stream share what they know of its progress.
  [[nodiscard]] static Result<Stream> borrow(const Context& context, CUstream handle);

  /// Queues a kernel. A DeviceSpan or a TypedSpan is checked and passed as its address; anything else is
  /// passed as it is, with no conversion. Fails with InvalidArgument unless the arguments match the kernel's
  /// parameters in number and size, and if the shape has a dimension of zero.
  template <class... Arguments>
  [[nodiscard]] Status launch(const Kernel& kernel, const LaunchShape& shape,
                              const Arguments&... arguments) const {
    static_assert((std::is_trivially_copyable_v<Arguments> && ...), "pass a buffer as buffer.span()");
    static_assert(!(std::is_same_v<Arguments, PinnedSpan> || ...), "a kernel cannot be given a PinnedSpan");
    std::array<void*, sizeof...(Arguments)> values{const_cast<void*>(value_of(arguments))...};
    const std::array<Argument, sizeof...(Arguments)> facts{facts_of(arguments)...};
    return launch_packed(kernel, shape, values, facts);
  }

  /// Queues a fill of every byte of `target`.
  [[nodiscard]] Status fill(DeviceSpan target, std::byte value) const;
  /// Queues a copy of all of `source` to the start of `target`, as the other copies do. Copying nothing makes
  /// no driver call.
  [[nodiscard]] Status copy(DeviceSpan target, DeviceSpan source) const;
  template <class T, class U>
  [[nodiscard]] Status copy(TypedSpan<T> target, TypedSpan<U> source) const {
    static_assert(std::is_same_v<T, U>, "to copy between types, pass bytes()");
    return copy(target.bytes(), source.bytes());
  }

  /// These copy and wait for the stream. The host memory is the caller's again when they return, even if they
  /// fail. To keep that promise they pass pinned memory through a pageable buffer, so for speed use the next
  /// four.
  [[nodiscard]] Status upload(DeviceSpan target, std::span<const std::byte> source) const;
  [[nodiscard]] Status download(std::span<std::byte> target, DeviceSpan source) const;
  template <class T>
  [[nodiscard]] Status upload(TypedSpan<T> target, std::span<const std::type_identity_t<T>> source) const {
    return upload(target.bytes(), std::as_bytes(source));
  }
  template <class T>
  [[nodiscard]] Status download(std::span<std::type_identity_t<T>> target, TypedSpan<T> source) const {
    return download(std::as_writable_bytes(target), source.bytes());
  }

  /// These queue a copy. Leave the pinned bytes alone until a wait. Dropping the buffer is safe at any time.
  [[nodiscard]] Status upload_async(DeviceSpan target, PinnedBuffer& source) const;
  [[nodiscard]] Status download_async(PinnedBuffer& target, DeviceSpan source) const;
  [[nodiscard]] Status upload_async(DeviceSpan target, PinnedSpan source) const;
  [[nodiscard]] Status download_async(PinnedSpan target, DeviceSpan source) const;

  /// Has the event stand for this stream's work so far. If that fails, the event counts as never recorded.
  [[nodiscard]] Status record(Event& event) const;
  /// Makes this stream's later work follow the event's latest record. The host does not wait, and a later
  /// wait for this stream covers the event's work too. An event that has not been recorded is
  /// InvalidArgument.
  [[nodiscard]] Status follow(const Event& event) const;

  /// Waits for this stream's work.
  [[nodiscard]] Status synchronize() const;
  /// Whether all of it is complete. A failed query is an error, never an answer.
  [[nodiscard]] Result<bool> is_idle() const;

  /// Makes the check that every member makes of a span, for code that passes its address on by other means. A
  /// span of another context, or of a buffer that is bound to another stream, is InvalidArgument.
  [[nodiscard]] Status check(const DeviceSpan& span) const noexcept;

  /// Asks the driver for the stream's priority.
  [[nodiscard]] Result<int> priority() const;

  [[nodiscard]] const Context& context() const noexcept { return context_; }
  /// The driver's handle. Others may queue work on it, and must not destroy it.
  [[nodiscard]] CUstream handle() const noexcept { return handle_; }

 private:
  friend struct detail::Access;
  class Registration;

  /// What a launch checks of one argument.
  struct Argument {
    std::size_t bytes;
    const DeviceSpan* span;
  };

  Stream(Context context, CUstream handle, detail::Timeline& timeline) noexcept
      : context_{std::move(context)}, handle_{handle}, timeline_{&timeline} {}
  explicit Stream(std::shared_ptr<const Registration> registration) noexcept;

  static const void* value_of(const DeviceSpan& span) noexcept { return &span.address_; }
  template <class T>
  static const void* value_of(const TypedSpan<T>& span) noexcept {
    return value_of(span.bytes());
  }
  static const void* value_of(const auto& value) noexcept { return std::addressof(value); }
  static Argument facts_of(const DeviceSpan& span) noexcept { return {sizeof span.address_, &span}; }
  template <class T>
  static Argument facts_of(const TypedSpan<T>& span) noexcept {
    return facts_of(span.bytes());
  }
  template <class T>
  static Argument facts_of(const T& /*value*/) noexcept {
    return {sizeof(T), nullptr};
  }

  [[nodiscard]] static Result<Stream> create_by(const Context& context, Entry entry,
                                                detail::FunctionRef<CUresult(const Driver&, CUstream*)> make);
  [[nodiscard]] Status launch_packed(const Kernel& kernel, const LaunchShape& shape, std::span<void*> values,
                                     std::span<const Argument> arguments) const;
  [[nodiscard]] Status queue_staged(const PinnedSpan& staging, std::size_t bytes,
                                    detail::FunctionRef<Status()> queue) const;

  Context context_;
  CUstream handle_;
  /// Owned by the registration or, for the default stream, by the context.
  detail::Timeline* timeline_;
  /// Whether buffers are bound to the stream when they are taken for this handle.
  bool binds_ = false;
  std::shared_ptr<const Registration> registration_;
};

}  // namespace misfire
