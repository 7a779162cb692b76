// Launches and fills, and the check of a span that all work makes.
#include <misfire/runtime/stream.h>

#include <string>

#include "access.h"
#include "gated_call.h"

namespace misfire {
namespace {

bool is_empty(const Extent& extent) noexcept { return extent.x == 0 || extent.y == 0 || extent.z == 0; }

/// With no host memory for the words, the kind must still get through.
template <class Describe>
[[gnu::cold, gnu::noinline]] Error bad_arguments(Describe describe) noexcept {
  std::string why;
  (void)detail::try_allocating([&] { why = describe(); });
  return Error::invalid_argument(why);
}

Error wrong_count(std::size_t given, std::size_t wanted) noexcept {
  return bad_arguments([=] {
    return "the kernel takes " + std::to_string(wanted) + (wanted == 1 ? " argument" : " arguments") +
           " and was given " + std::to_string(given);
  });
}

Error wrong_size(std::size_t index, std::size_t given, std::size_t wanted) noexcept {
  return bad_arguments([=] {
    return "argument " + std::to_string(index + 1) + " has " + std::to_string(given) +
           " bytes and the kernel takes " + std::to_string(wanted);
  });
}

}  // namespace

Status Stream::check(const DeviceSpan& span) const noexcept {
  if (!context_.owns(span)) return fail(Error::invalid_argument("the buffer belongs to another context"));
  // Its previous user's work may still be queued on that stream, and only that stream comes after it.
  if (span.only_stream_ != nullptr && span.only_stream_ != timeline_) {
    return fail(Error::invalid_argument("the buffer was taken for another stream"));
  }
  return {};
}

// Flattened, since the calls between the small steps of a launch cost more than the steps.
[[gnu::flatten]] Status Stream::launch_packed(const Kernel& kernel, const LaunchShape& shape,
                                              std::span<void*> values,
                                              std::span<const Argument> arguments) const {
  if (kernel.context() != context_)
    return fail(Error::invalid_argument("the kernel belongs to another context"));
  if (is_empty(shape.grid) || is_empty(shape.block)) {
    return fail(Error::invalid_argument("the launch has a dimension of zero"));
  }
  // The driver reads as many arguments, and as many bytes of each, as the kernel has parameters for.
  const auto& wanted = kernel.signature_->parameter_bytes;
  if (wanted && arguments.size() != wanted->size())
    return fail(wrong_count(arguments.size(), wanted->size()));
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const auto [bytes, span] = arguments[index];
    if (wanted && bytes != (*wanted)[index]) return fail(wrong_size(index, bytes, (*wanted)[index]));
    if (span == nullptr) continue;
    if (Status usable = check(*span); !usable) return usable;
  }
  return detail::binding_of(context_).call_inline(
      detail::Operation::submission, Entry::cuLaunchKernel, [&](const Driver& driver) {
        return driver.cuLaunchKernel(kernel.handle(), shape.grid.x, shape.grid.y, shape.grid.z, shape.block.x,
                                     shape.block.y, shape.block.z, shape.shared_bytes, handle_,
                                     values.empty() ? nullptr : values.data(), nullptr);
      });
}

Status Stream::fill(DeviceSpan target, std::byte value) const {
  if (Status usable = check(target); !usable || target.size() == 0) return usable;
  return context_.call(OperationClass::recoverable, Entry::cuMemsetD8Async, [&](const Driver& driver) {
    return driver.cuMemsetD8Async(target.address(), static_cast<unsigned char>(value), target.size(),
                                  handle_);
  });
}

}  // namespace misfire
