// The runtime's own way into its public classes.
#pragma once

#include <misfire/runtime/pool.h>
#include <misfire/runtime/stream.h>

#include "context_binding.h"

namespace misfire::detail {

struct Access {
  static Context context(std::shared_ptr<ContextBinding> binding) noexcept {
    return Context{std::move(binding)};
  }
  static const ContextBinding& binding(const Context& context) noexcept { return *context.binding_; }

  static DeviceSpan span(const Context& context, CUdeviceptr address, std::size_t bytes,
                         const Timeline* only_stream = nullptr) noexcept {
    DeviceSpan span;
    span.address_ = address;
    span.size_ = bytes;
    span.context_ = &binding(context).core();
    span.only_stream_ = only_stream;
    return span;
  }

  static Timeline& timeline(const Stream& stream) noexcept { return *stream.timeline_; }
  /// Whether a buffer that is taken for this handle is bound to its stream.
  static bool binds(const Stream& stream) noexcept { return stream.binds_; }
  /// Has a borrowed handle on one of our own streams bind, as the first handle does.
  static void bind_if_ours(Stream& stream) noexcept { stream.binds_ = stream.timeline_->is_ours; }

  static const Lease& lease(const PooledBuffer& buffer) noexcept { return buffer.lease_; }
};

inline const ContextBinding& binding_of(const Context& context) noexcept { return Access::binding(context); }
inline ContextCore& core_of(const Context& context) noexcept { return binding_of(context).core(); }

}  // namespace misfire::detail
