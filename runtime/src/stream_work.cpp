// Launches, fills and copies.
#include <misfire/runtime/staging_pool.h>
#include <misfire/runtime/stream.h>

#include "access.h"
#include "pool_state.h"

namespace misfire {
namespace {

Status check_fits(std::size_t bytes, std::size_t room) noexcept {
  if (bytes <= room) return {};
  return fail(Error::output_too_small(bytes, room));
}

bool is_empty(const Extent& extent) noexcept { return extent.x == 0 || extent.y == 0 || extent.z == 0; }

/// Queues a copy to or from a staging buffer, and has the buffer remember it. A copy that fails may have been
/// queued all the same: either the gate has waited for it, or it stays in flight on a poisoned context.
Status queue_staged(const Stream& stream, const detail::Lease& staging, detail::FunctionRef<Status()> queue) {
  if (staging.block() == nullptr) return queue();
  if (staging.pool()->context() != stream.context()) {
    return fail(Error::invalid_argument("the pinned buffer belongs to another context"));
  }
  const bool was_healthy = !stream.context().is_poisoned();
  Status queued = queue();
  const detail::Progress& progress = detail::core_of(stream.context()).progress;
  if (queued) {
    progress.extend(staging.block()->use, detail::Access::timeline(stream));
  } else if (was_healthy && stream.context().is_poisoned()) {
    staging.block()->use = {.until = progress.now()};
  }
  return queued;
}

}  // namespace

Status Stream::check(const DeviceSpan& span) const noexcept {
  if (span.context_ != nullptr && span.context_ != &detail::core_of(context_)) {
    return fail(Error::invalid_argument("the buffer belongs to another context"));
  }
  // Its previous user's work may still be queued on that stream, and only that stream comes after it.
  if (span.only_stream_ != nullptr && span.only_stream_ != timeline_.get()) {
    return fail(Error::invalid_argument("the buffer was taken for another stream"));
  }
  return {};
}

Status Stream::submit(Entry entry, detail::FunctionRef<CUresult(const Driver&)> body) const {
  const detail::ContextBinding& binding = detail::binding_of(context_);
  Status submitted = binding.run(detail::Operation::submission, entry, body);
  if (submitted) timeline_->submitted.raise_to(binding.core().progress.now());
  return submitted;
}

// Flattened, since the calls between the small steps of a launch cost more than the steps.
[[gnu::flatten]] Status Stream::launch_packed(const Kernel& kernel, const LaunchShape& shape,
                                              std::span<void*> values,
                                              std::span<const DeviceSpan* const> spans) const {
  if (kernel.context() != context_)
    return fail(Error::invalid_argument("the kernel belongs to another context"));
  if (is_empty(shape.grid) || is_empty(shape.block)) {
    return fail(Error::invalid_argument("the launch has a dimension of zero"));
  }
  for (const DeviceSpan* span : spans) {
    if (span == nullptr) continue;
    if (Status usable = check(*span); !usable) return usable;
  }
  return submit(Entry::cuLaunchKernel, [&](const Driver& driver) {
    return driver.cuLaunchKernel(kernel.handle(), shape.grid.x, shape.grid.y, shape.grid.z, shape.block.x,
                                 shape.block.y, shape.block.z, shape.shared_bytes, handle_,
                                 values.empty() ? nullptr : values.data(), nullptr);
  });
}

Status Stream::fill(DeviceSpan target, std::byte value) const {
  if (Status usable = check(target); !usable || target.size() == 0) return usable;
  return submit(Entry::cuMemsetD8Async, [&](const Driver& driver) {
    return driver.cuMemsetD8Async(target.address(), static_cast<unsigned char>(value), target.size(),
                                  handle_);
  });
}

Status Stream::copy(DeviceSpan target, DeviceSpan source) const {
  if (Status usable = check(target); !usable) return usable;
  if (Status usable = check(source); !usable) return usable;
  if (Status fits = check_fits(source.size(), target.size()); !fits || source.size() == 0) return fits;
  return submit(Entry::cuMemcpyDtoDAsync, [&](const Driver& driver) {
    return driver.cuMemcpyDtoDAsync(target.address(), source.address(), source.size(), handle_);
  });
}

Status Stream::queue_upload(DeviceSpan target, std::span<const std::byte> source) const {
  if (Status usable = check(target); !usable) return usable;
  if (Status fits = check_fits(source.size(), target.size()); !fits || source.empty()) return fits;
  return submit(Entry::cuMemcpyHtoDAsync, [&](const Driver& driver) {
    return driver.cuMemcpyHtoDAsync(target.address(), source.data(), source.size(), handle_);
  });
}

Status Stream::queue_download(std::span<std::byte> target, DeviceSpan source) const {
  if (Status usable = check(source); !usable) return usable;
  if (Status fits = check_fits(source.size(), target.size()); !fits || source.size() == 0) return fits;
  return submit(Entry::cuMemcpyDtoHAsync, [&](const Driver& driver) {
    return driver.cuMemcpyDtoHAsync(target.data(), source.address(), source.size(), handle_);
  });
}

// The wait is needed even for pageable memory, which the driver has read by now: it may not have written
// the device's copy yet. And the caller's memory may be pinned after all.
Status Stream::upload(DeviceSpan target, std::span<const std::byte> source) const {
  if (Status queued = queue_upload(target, source); !queued || source.empty()) return queued;
  return synchronize();
}

Status Stream::download(std::span<std::byte> target, DeviceSpan source) const {
  if (Status queued = queue_download(target, source); !queued || source.size() == 0) return queued;
  return synchronize();
}

Status Stream::upload_async(DeviceSpan target, PinnedBuffer& source) const {
  return queue_staged(*this, source.lease_, [&] { return queue_upload(target, source.bytes()); });
}

Status Stream::download_async(PinnedBuffer& target, DeviceSpan source) const {
  return queue_staged(*this, target.lease_, [&] { return queue_download(target.bytes(), source); });
}

}  // namespace misfire
