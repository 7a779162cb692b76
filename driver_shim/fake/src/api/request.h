// One call being served.
#pragma once

#include "system/system.h"

#include <tl/expected.hpp>

namespace misfire::fake {

/// A value, or the code with which the call fails for want of it.
template <class Value>
using OrError = tl::expected<Value, CUresult>;

template <class Object>
using Found = OrError<Object*>;

/// Holds the fake's lock. The objects that it finds are valid until the next wait.
class Request {
 public:
  Request(GuardedSystem& fake, Call& made) : lock{fake.mutex}, system{fake.system}, call{made} {}
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;
  ~Request() { system.outbox.deliver(lock); }

  [[nodiscard]] Found<Device> device(CUdevice ordinal);
  /// A null handle means the thread's current context. For a green context it finds the primary one.
  [[nodiscard]] Found<Context> context(CUcontext handle = nullptr);
  /// As `context`, for the calls that tell a green context from the primary one.
  [[nodiscard]] Found<Context> named_context(CUcontext handle = nullptr);
  /// Resolves the default streams, which need a current context. Fails if a capture forbids this use.
  [[nodiscard]] Found<Stream> stream(CUstream handle);
  /// For the calls that control a capture.
  [[nodiscard]] Found<Stream> any_stream(CUstream handle);
  [[nodiscard]] Found<Graph> graph(CUgraph handle);
  [[nodiscard]] Found<Node> node(CUgraphNode handle);
  [[nodiscard]] Found<Executable> executable(CUgraphExec handle);
  [[nodiscard]] Found<Array> array(CUarray handle);
  [[nodiscard]] Found<Event> event(CUevent handle);
  [[nodiscard]] Found<Module> module(CUmodule handle);
  [[nodiscard]] Found<Function> function(CUfunction handle);
  [[nodiscard]] Found<Library> library(CUlibrary handle);
  [[nodiscard]] Found<Kernel> kernel(CUkernel handle);
  [[nodiscard]] Found<Link> link(CUlinkState handle);
  /// For any other kind of object. A handle that has been released is a finding.
  template <class Object, std::uint8_t tag>
  [[nodiscard]] Found<Object> find(const Registry<Object, tag>& registry, decltype(Object::handle) handle,
                                   const char* noun, CUresult code = CUDA_ERROR_INVALID_HANDLE) {
    if (Object* object = registry.find(handle)) return object;
    return tl::unexpected{fail_for_missing(handle, registry.was_issued(handle), noun, code)};
  }

  /// Leaves work queued, and with it any fault that the call asked to defer. It must be the last step that
  /// can fail. On a capturing stream it adds a node instead, and the point is empty.
  Point enqueue(Stream& stream, Work work, std::vector<Point> after = {});
  /// Makes the waits that `enqueue` has called for, now that the call needs no more of what it has found.
  [[nodiscard]] CUresult finish() { return awaited_.empty() ? CUDA_SUCCESS : wait_for_awaited(); }
  /// Does work in its turn on the stream, before the call returns.
  [[nodiscard]] CUresult perform(Stream& stream, Work work);

  /// Fails as a driver would, and keeps the reason for `Hooks::explain`.
  [[nodiscard]] CUresult fail(CUresult code, std::string reason);
  /// The reason that this call has given to `fail`, or nothing.
  [[nodiscard]] std::string_view explanation();
  /// As `fail`, and tells the user too. For failures that they could not understand from the code alone.
  [[nodiscard]] CUresult report(CUresult code, const std::string& reason);
  /// Turns down something that a real driver would do.
  [[nodiscard]] CUresult unmodelled(const std::string& what);

  detail::MutexLock lock;
  System& system;
  Call& call;
  /// It has named a graph, a node or a capturing stream. It may then use memory that a graph has yet to
  /// allocate.
  bool may_make_node = false;

 private:
  const Serving serving_{call};
  std::vector<Point> awaited_;

  [[nodiscard]] CUresult wait_for_awaited();
  void grow_stack_for(const Launch& launch);
  [[nodiscard]] CUresult fail_for_missing(const void* handle, bool was_issued, const char* noun,
                                          CUresult code);
};

/// For the hooks, which cannot fail. Null if there is none.
[[nodiscard]] Stream* stream_named(System& system, CUstream handle);

/// Gives a call's result through its output pointer.
template <class Output, class Value>
[[nodiscard]] CUresult answer(Output* output, Value value) noexcept {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *output = value;
  return CUDA_SUCCESS;
}

}  // namespace misfire::fake
