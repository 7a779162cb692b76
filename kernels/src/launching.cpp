#include "launching.h"

#include <misfire/kernels/wavelet.h>

#include <algorithm>
#include <string>

namespace misfire::kernels {
namespace {

Status check_usable(const Stream& stream, const Operand& operand) {
  if (operand.bytes != 0 && operand.span.address() % operand.alignment != 0) {
    return fail(
        Error::invalid_argument("a span is not aligned to " + std::to_string(operand.alignment) + " bytes"));
  }
  return stream.check(operand.span);
}

bool overlap(const Operand& a, const Operand& b) {
  return std::max(a.span.address(), b.span.address()) <
         std::min(a.span.address() + a.bytes, b.span.address() + b.bytes);
}

}  // namespace

Result<Kernel> load_kernel(const Context& context, std::span<const std::byte> image, const char* name) {
  return Module::load(context, image).and_then([name](const Module& module) { return module.kernel(name); });
}

Status check_operands(const Context& kernels, const Stream& stream, std::initializer_list<Operand> outputs,
                      std::initializer_list<Operand> inputs) {
  if (kernels != stream.context())
    return fail(Error::invalid_argument("the kernel belongs to another context"));
  for (const Operand& input : inputs) {
    if (input.span.size() < input.bytes) {
      return fail(Error::invalid_argument("an input has " + std::to_string(input.span.size()) +
                                          " bytes and needs " + std::to_string(input.bytes)));
    }
    if (Status usable = check_usable(stream, input); !usable) return usable;
  }
  for (const Operand& output : outputs) {
    if (output.span.size() < output.bytes)
      return fail(Error::output_too_small(output.bytes, output.span.size()));
    if (Status usable = check_usable(stream, output); !usable) return usable;
    const auto clashes = [&output](const Operand& other) { return overlap(output, other); };
    if (std::any_of(outputs.begin(), &output, clashes) || std::ranges::any_of(inputs, clashes)) {
      return fail(Error::invalid_argument("an output overlaps another span"));
    }
  }
  return {};
}

Status check_size(PlaneSize size) {
  if (size.samples() == 0) return fail(Error::invalid_argument("the plane has no samples"));
  if (std::max(size.width, size.height) > kMaxSide) {
    return fail(Error::invalid_argument("the plane has a side longer than " + std::to_string(kMaxSide)));
  }
  return {};
}

Status check_wavelet_shape(PlaneSize size, unsigned levels) {
  if (levels > kMaxLevels) return fail(Error::invalid_argument("JPEG 2000 allows at most 32 levels"));
  return check_size(size);
}

Status check_block_shape(PlaneSize size) {
  if (size.width % 4 != 0 || size.height % 4 != 0) {
    return fail(Error::invalid_argument("the plane has a side that is not a multiple of 4"));
  }
  return check_size(size);
}

}  // namespace misfire::kernels
