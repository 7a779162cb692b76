// Copies on the device, and between it and the host.
#include <misfire/runtime/staging_pool.h>
#include <misfire/runtime/stream.h>
#include <misfire/runtime/try.h>

#include <algorithm>
#include <cstring>

#include "access.h"
#include "pools/pool_state.h"

namespace misfire {
namespace {

Status check_copy(const Stream& stream, const DeviceSpan& span, std::size_t bytes,
                  std::size_t room) noexcept {
  MISFIRE_TRY(stream.check(span));
  if (bytes > room) return fail(Error::output_too_small(bytes, room));
  return {};
}

Status queue_upload(const Stream& stream, CUdeviceptr target, const std::byte* source, std::size_t bytes) {
  return stream.context().call(
      OperationClass::recoverable, Entry::cuMemcpyHtoDAsync,
      [&](const Driver& driver) { return driver.cuMemcpyHtoDAsync(target, source, bytes, stream.handle()); });
}

Status queue_download(const Stream& stream, std::byte* target, CUdeviceptr source, std::size_t bytes) {
  return stream.context().call(
      OperationClass::recoverable, Entry::cuMemcpyDtoHAsync,
      [&](const Driver& driver) { return driver.cuMemcpyDtoHAsync(target, source, bytes, stream.handle()); });
}

/// The driver is done with pageable memory when a copy's call returns. Any other it may touch until a wait
/// succeeds, and none may ever do so.
Result<bool> is_pageable(const Context& context, const std::byte* memory) {
  CUpointer_attribute asked = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 0;
  void* answer = &type;
  MISFIRE_TRY(
      context.call(OperationClass::recoverable, Entry::cuPointerGetAttributes, [&](const Driver& driver) {
        return driver.cuPointerGetAttributes(1, &asked, &answer, reinterpret_cast<CUdeviceptr>(memory));
      }));
  return type == 0;
}

/// Has `copy` move `bytes`, a piece at a time, through a pageable buffer.
Status copy_in_pieces(std::size_t bytes,
                      detail::FunctionRef<Status(std::size_t offset, std::span<std::byte> piece)> copy) {
  constexpr std::size_t kPieceBytes = std::size_t{4} << 20;
  // Not from the context's host memory, which could itself be pinned.
  std::unique_ptr<std::byte[]> buffer;
  MISFIRE_TRY(detail::try_allocating(
      [&] { buffer = std::make_unique_for_overwrite<std::byte[]>(std::min(bytes, kPieceBytes)); }));
  for (std::size_t offset = 0; offset < bytes; offset += kPieceBytes) {
    MISFIRE_TRY(copy(offset, {buffer.get(), std::min(bytes - offset, kPieceBytes)}));
  }
  return {};
}

/// Adds a copy on `stream` to the work that a pinned block waits for.
void remember_copy(detail::Block& block, detail::Timeline& stream,
                   const detail::Progress& progress) noexcept {
  detail::Use copy{stream.shared_from_this(), progress.now()};
  const auto is_superseded = [&](const detail::Use& use) {
    return use.stream == copy.stream || progress.is_complete(use);
  };
  std::erase_if(block.other_uses, is_superseded);
  // With no room to list the earlier stream, only the whole context covers both.
  if (!is_superseded(block.use) && !detail::try_allocating([&] { block.other_uses.push_back(block.use); })) {
    copy.stream = nullptr;
  }
  block.use = std::move(copy);
}

}  // namespace

Status Stream::copy(DeviceSpan target, DeviceSpan source) const {
  MISFIRE_TRY(check(target));
  MISFIRE_TRY(check_copy(*this, source, source.size(), target.size()));
  if (source.size() == 0) return {};
  return context_.call(OperationClass::recoverable, Entry::cuMemcpyDtoDAsync, [&](const Driver& driver) {
    return driver.cuMemcpyDtoDAsync(target.address(), source.address(), source.size(), handle_);
  });
}

Status Stream::upload(DeviceSpan target, std::span<const std::byte> source) const {
  MISFIRE_TRY(check_copy(*this, target, source.size(), target.size()));
  if (source.empty()) return {};
  if (MISFIRE_TRY(is_pageable(context_, source.data()))) {
    MISFIRE_TRY(queue_upload(*this, target.address(), source.data(), source.size()));
  } else {
    // Earlier work on this stream may have yet to write the source.
    MISFIRE_TRY(synchronize());
    MISFIRE_TRY(copy_in_pieces(source.size(), [&](std::size_t offset, std::span<std::byte> piece) {
      std::memcpy(piece.data(), source.data() + offset, piece.size());
      return queue_upload(*this, target.address() + offset, piece.data(), piece.size());
    }));
  }
  // The driver has read the host's bytes by now, but it may not have written the device's.
  return synchronize();
}

Status Stream::download(std::span<std::byte> target, DeviceSpan source) const {
  MISFIRE_TRY(check_copy(*this, source, source.size(), target.size()));
  if (source.size() == 0) return {};
  const auto fetch = [&](std::size_t offset, std::span<std::byte> piece) {
    return queue_download(*this, piece.data(), source.address() + offset, piece.size()).and_then([this] {
      return synchronize();
    });
  };
  if (MISFIRE_TRY(is_pageable(context_, target.data()))) return fetch(0, target.first(source.size()));
  return copy_in_pieces(source.size(), [&](std::size_t offset, std::span<std::byte> piece) {
    return fetch(offset, piece).map([&] { std::memcpy(target.data() + offset, piece.data(), piece.size()); });
  });
}

// A copy that fails may have been queued all the same: either the gate has waited for it, or it stays in
// flight on a poisoned context.
Status Stream::queue_staged(const PinnedSpan& staging, std::size_t bytes,
                            detail::FunctionRef<Status()> queue) const {
  if (staging.pool_ != nullptr && staging.pool_->context() != context_) {
    return fail(Error::invalid_argument("the pinned buffer belongs to another context"));
  }
  if (bytes == 0) return {};
  const bool was_healthy = !context_.is_poisoned();
  Status queued = queue();
  if (queued || (was_healthy && context_.is_poisoned())) {
    remember_copy(*staging.block_, *timeline_, detail::core_of(context_).progress);
  }
  return queued;
}

Status Stream::upload_async(DeviceSpan target, PinnedSpan source) const {
  MISFIRE_TRY(check_copy(*this, target, source.size(), target.size()));
  return queue_staged(source, source.size(), [&] {
    return queue_upload(*this, target.address(), source.bytes().data(), source.size());
  });
}

Status Stream::download_async(PinnedSpan target, DeviceSpan source) const {
  MISFIRE_TRY(check_copy(*this, source, source.size(), target.size()));
  return queue_staged(target, source.size(), [&] {
    return queue_download(*this, target.bytes().data(), source.address(), source.size());
  });
}

Status Stream::upload_async(DeviceSpan target, PinnedBuffer& source) const {
  return upload_async(target, source.span());
}

Status Stream::download_async(PinnedBuffer& target, DeviceSpan source) const {
  return download_async(target.span(), source);
}

}  // namespace misfire
