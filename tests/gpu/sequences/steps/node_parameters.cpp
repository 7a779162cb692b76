#include "steps/families.h"

namespace misfire::sequences {
namespace {

/// A graph may be launched at any later time, so it gets no memory that is freed in the order of a stream.
Buffer* some_buffer_for_node(Session& session) {
  Buffer* buffer = some_buffer(session);
  const bool is_usable =
      buffer != nullptr && buffer->kind != MemoryKind::pooled && buffer->context == session.current();
  return is_usable ? buffer : nullptr;
}

}  // namespace

std::optional<NodeParameters> some_kernel_parameters(Session& session) {
  Buffer* buffer = some_buffer_for_node(session);
  if (buffer == nullptr) return std::nullopt;
  const bool stores = session.choose(3) != 2;
  const Value kernel = stores ? buffer->context->store : buffer->context->nothing;
  const Value arguments = stores ? store_parameters(session, *buffer) : nullptr;
  const unsigned threads = session.rarely() ? 2048 : 1;
  const CUDA_KERNEL_NODE_PARAMS parameters{kernel.as<CUfunction>(), 1, 1, 1, threads, 1, 1, 0,
                                           arguments.as<void**>()};
  const std::string text =
      kernel.text + ", 1, 1, 1, " + std::to_string(threads) + ", 1, 1, 0, " + arguments.text;
  return NodeParameters{session.declare("CUDA_KERNEL_NODE_PARAMS", text, parameters),
                        {stores ? buffer : nullptr}};
}

std::optional<NodeParameters> some_fill_parameters(Session& session) {
  Buffer* buffer = some_buffer_for_node(session);
  if (buffer == nullptr) return std::nullopt;
  const unsigned value = 1 + session.choose(255);
  const unsigned element = session.choose({4U, 4U, 1U, 1U, 2U, 3U});
  const unsigned width = session.choose({2U, 2U, 1U, 1U, 4U, 0U, 20U});
  const unsigned height = session.choose({1U, 1U, 2U});
  const CUDA_MEMSET_NODE_PARAMS parameters{buffer->handle.bits, 16, value, element, width, height};
  std::string text = buffer->handle.text;
  for (const unsigned number : {16U, value, element, width, height}) text += ", " + std::to_string(number);
  return NodeParameters{
      session.declare("CUDA_MEMSET_NODE_PARAMS", text, parameters), {buffer}, buffer->context->handle};
}

std::optional<NodeParameters> some_copy_parameters(Session& session) {
  Buffer* to = some_buffer_for_node(session);
  Buffer* from = some_buffer_for_node(session);
  if (to == nullptr || from == nullptr) return std::nullopt;
  const Value source = from->handle.plus(to == from ? 32 : 0);
  const unsigned width = session.choose({8U, 8U, 4U, 16U, 0U});
  const unsigned height = session.choose({1U, 1U, 2U});
  const CUDA_MEMCPY3D parameters{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                 .srcDevice = source.bits,
                                 .srcPitch = 16,
                                 .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                 .dstDevice = to->handle.bits,
                                 .dstPitch = 16,
                                 .WidthInBytes = width,
                                 .Height = height,
                                 .Depth = 1};
  const std::string text =
      ".srcMemoryType = CU_MEMORYTYPE_UNIFIED, .srcDevice = " + source.text +
      ", .srcPitch = 16, .dstMemoryType = CU_MEMORYTYPE_UNIFIED, .dstDevice = " + to->handle.text +
      ", .dstPitch = 16, .WidthInBytes = " + std::to_string(width) + ", .Height = " + std::to_string(height) +
      ", .Depth = 1";
  return NodeParameters{session.declare("CUDA_MEMCPY3D", text, parameters), {to, from}, to->context->handle};
}

Value host_parameters(Session& session) {
  const Value function = session.rarely() ? nullptr : idle_host_function();
  return session.declare("CUDA_HOST_NODE_PARAMS", function.text,
                         CUDA_HOST_NODE_PARAMS{function.as<CUhostFn>()});
}

}  // namespace misfire::sequences
