#include "api/request.h"

#include <misfire/detail/entry_facts.h>
#include <misfire/detail/text.h>

#include "api/call_checks.h"
#include "api/capture_rules.h"
#include "api/captured_copies.h"
#include "api/green_streams.h"
#include "streams/event.h"

#include <utility>

namespace misfire::fake {
namespace {

/// If another process has made the latest recording, a stream of no context stands for the work before it.
void adopt_foreign_recording(System& system, Event& event) {
  const SharedEvent::Ticket ticket = event.shared->latest_foreign();
  if (ticket == SharedEvent::Ticket::none) return;
  const auto is_reached = [shared = event.shared, ticket] { return shared->is_complete(ticket); };
  if (is_reached()) {
    event.point = {};
  } else if (ticket != event.adopted) {
    if (!event.foreign_stream) event.foreign_stream = std::make_shared<Stream>();
    event.point = system.scheduler.submit(*event.foreign_stream, {Marker{.is_reached = is_reached}});
  }
  if (std::exchange(event.adopted, ticket) != ticket) ++event.recordings;
  event.capture_id = 0;
}

}  // namespace

CUresult Request::fail_for_missing(const void* handle, bool was_issued, const char* noun, CUresult code) {
  if (was_issued) check_missing_handle(*this, noun, handle);
  return fail(code, std::string{noun} + " " + text::hex(address_of(handle)) +
                        (was_issued ? " no longer exists" : " never existed"));
}

Found<Device> Request::device(CUdevice ordinal) {
  const auto index = static_cast<std::size_t>(ordinal);
  if (index >= system.devices.size()) return tl::unexpected{CUDA_ERROR_INVALID_DEVICE};
  return &system.devices[index];
}

Found<Context> Request::context(CUcontext handle) {
  const Found<Context> found = named_context(handle);
  return found && (*found)->green ? named_context((*found)->green->primary) : found;
}

Found<Context> Request::named_context(CUcontext handle) {
  const auto& stack = system.thread().stack;
  if (handle == nullptr && stack.empty()) {
    check_missing_context(*this);
    return tl::unexpected{fail(CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context")};
  }
  Found<Context> found = handle == nullptr
                             ? Found<Context>{stack.back().get()}
                             : find(system.contexts, handle, "context", CUDA_ERROR_INVALID_CONTEXT);
  if (!found || (*found)->is_active) return found;
  check_destroyed_context(*this, **found);
  return tl::unexpected{CUDA_ERROR_CONTEXT_IS_DESTROYED};
}

Found<Stream> Request::stream(CUstream handle) {
  const Found<Stream> found = any_stream(handle);
  if (!found || system.captures.empty()) return found;
  may_make_node |= (*found)->capture != nullptr;
  const CUresult code = check_stream_against_captures(*this, **found);
  return code == CUDA_SUCCESS ? found : tl::unexpected{code};
}

Found<Stream> Request::any_stream(CUstream handle) {
  if (handle == nullptr) handle = info(call.entry).per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  if (handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD)
    return find(system.streams, handle, "stream").map_error([&](CUresult code) {
      return is_abandoned(system, handle) ? CUDA_ERROR_CONTEXT_IS_DESTROYED : code;
    });

  const Found<Context> found = named_context();
  if (!found) return tl::unexpected{found.error()};
  Context& current = **found;
  if (handle == CU_STREAM_LEGACY) return current.legacy_stream.get();
  if (current.green)
    return tl::unexpected{
        fail(CUDA_ERROR_INVALID_HANDLE, "a green context has no per-thread default stream")};

  std::shared_ptr<Stream>& own = current.thread_streams[this_thread()];
  if (!own) {
    own = std::make_shared<Stream>();
    own->context = current.handle;
    own->legacy = current.legacy_stream;
    auto& contexts = system.thread().stream_contexts;
    std::erase_if(contexts,
                  [&](const auto& other) { return other.expired() || other.lock().get() == &current; });
    contexts.push_back(current.weak_from_this());
  }
  return own.get();
}

Stream* stream_named(System& system, CUstream handle) {
  if (handle != nullptr && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD)
    return system.streams.find(handle);
  const auto& stack = system.thread().stack;
  if (stack.empty()) return nullptr;
  if (handle != CU_STREAM_PER_THREAD) return stack.back()->legacy_stream.get();
  const auto own = stack.back()->thread_streams.find(this_thread());
  return own == stack.back()->thread_streams.end() ? nullptr : own->second.get();
}

Found<Event> Request::event(CUevent handle) {
  const Found<Event> found = find(system.events, handle, "event");
  if (!found || !(*found)->shared) return found;
  const detail::EntryFacts& facts = detail::facts_of(call.entry);
  if (!facts.records_event && !facts.ends_object) adopt_foreign_recording(system, **found);
  return found;
}

Found<Graph> Request::graph(CUgraph handle) {
  may_make_node = true;
  return find(system.graphs, handle, "graph", CUDA_ERROR_INVALID_VALUE);
}

Found<Node> Request::node(CUgraphNode handle) {
  may_make_node = true;
  return find(system.graphs.nodes, handle, "node", CUDA_ERROR_INVALID_VALUE);
}

Found<Executable> Request::executable(CUgraphExec handle) {
  return find(system.executables, handle, "executable graph", CUDA_ERROR_INVALID_VALUE);
}

Found<Array> Request::array(CUarray handle) { return find(system.arrays, handle, "array"); }
Found<Module> Request::module(CUmodule handle) { return find(system.modules, handle, "module"); }
Found<Function> Request::function(CUfunction handle) { return find(system.functions, handle, "function"); }
Found<Library> Request::library(CUlibrary handle) { return find(system.libraries, handle, "library"); }
Found<Kernel> Request::kernel(CUkernel handle) { return find(system.kernels, handle, "kernel"); }
Found<Link> Request::link(CUlinkState handle) { return find(system.links, handle, "link"); }

Point Request::enqueue(Stream& stream, Work work, std::vector<Point> after) {
  if (stream.capture != nullptr) {
    Task task{node_type_of(work), std::move(work), std::exchange(call.deferred_fault, CUDA_SUCCESS)};
    if (const auto* copy = std::get_if<Copy>(&task.work))
      task.description = std::make_shared<const CUDA_MEMCPY3D>(description_of(call, *copy));
    stream.capture->add(system.graphs, stream, std::move(task));
    return {};
  }
  if (const auto* launch = std::get_if<Launch>(&work)) grow_stack_for(*launch);
  const bool blocks = system.blocks_launches && info(call.entry).call_class == CallClass::launch &&
                      !std::holds_alternative<HostCall>(work);
  Point point = system.scheduler.submit(stream, {std::move(work), std::move(after), call.deferred_fault});
  call.deferred_fault = CUDA_SUCCESS;
  if (blocks) awaited_.push_back(point);
  return point;
}

/// The driver raises the limit for a kernel that needs more, as cuCtxSetLimit would, and leaves it there.
void Request::grow_stack_for(const Launch& launch) {
  const std::size_t frame = launch.code ? ptx::footprint_of(*launch.code).local_bytes : 0;
  if (frame == 0) return;
  Context& owner = *system.contexts.find(launch.function->context);
  if (frame <= owner.limits.stack_bytes) return;
  awaited_ = system.scheduler.frontier(owner.handle);
  owner.limits.stack_bytes = rounded_up(frame, 16);
}

CUresult Request::wait_for_awaited() {
  for (Point& point : std::exchange(awaited_, {})) system.scheduler.wait(lock, std::move(point));
  return system.scheduler.fault().code;
}

CUresult Request::perform(Stream& stream, Work work) {
  return system.scheduler.wait(
      lock, system.scheduler.submit(stream, {.work = std::move(work), .is_awaited = true}));
}

CUresult Request::fail(CUresult code, std::string reason) {
  system.thread().explanation = {call.entry, code, std::move(reason)};
  return code;
}

std::string_view Request::explanation() {
  const auto& latest = system.thread().explanation;
  return latest && latest->entry == call.entry ? latest->text : std::string_view{};
}

CUresult Request::report(CUresult code, const std::string& reason) {
  const std::string message = std::string{name_for_program(call)} + ": " + reason;
  system.outbox.say(message);
  system.outbox.tell(system.options.on_refusal, message);
  return fail(code, reason);
}

CUresult Request::unmodelled(const std::string& what) {
  return report(CUDA_ERROR_NOT_SUPPORTED, "the fake driver does not model " + what);
}

}  // namespace misfire::fake
