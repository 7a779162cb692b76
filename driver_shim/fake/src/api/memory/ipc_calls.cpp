// The handles through which another process opens an allocation or an event.
#include "api/bind.h"

#include <misfire/detail/text.h>
#include "api/memory/freeing.h"
#include "api/memory/sharing.h"
#include "base/raw_values.h"
#include "streams/event.h"

namespace misfire::fake {
namespace {

CUresult refuse_own_ticket(Request& request) {
  return request.fail(CUDA_ERROR_INVALID_CONTEXT, "a handle cannot be opened in the process that made it");
}

CUresult get_ipc_memory_handle(Request& request, CUipcMemHandle* output, CUdeviceptr address) {
  if (output == nullptr || address == 0) return CUDA_ERROR_INVALID_VALUE;
  if (const auto current = request.context(); !current) return current.error();
  if (const CUresult code = prepare_to_share(request, address); code != CUDA_SUCCESS) return code;
  const auto& allocation = request.system.memory.find_unfreed(address);
  if (!allocation || allocation->home != Home::device || allocation->use != Use::buffer)
    return request.fail(CUDA_ERROR_INVALID_VALUE, text::hex(address) + " is not in memory from cuMemAlloc");
  return with_shared_files(
      request, [&] { return answer_ticket(output, share_allocation(request.system.memory, *allocation)); });
}

CUresult open_ipc_memory(Request& request, Context& current, CUdeviceptr* output, CUipcMemHandle handle,
                         unsigned flags) {
  if (output == nullptr || (flags & CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS) == 0) return CUDA_ERROR_INVALID_VALUE;
  Memory& memory = request.system.memory;
  const auto ticket = read_raw<SharedTicket>(&handle);
  if (ticket.exporter == memory.exporter_id()) return refuse_own_ticket(request);
  if (Allocation* opened = memory.find_opened(current.handle, ticket.id)) {
    ++opened->opens;
    return answer(output, opened->range.address);
  }
  auto file = open_ticket(request, ticket, SharedKind::buffer);
  if (!file) return file.error();
  const auto address = memory.open_shared(std::move(*file), current.handle, nullptr);
  return address ? answer(output, *address) : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult close_ipc_memory(Request& request, Context& /*current*/, CUdeviceptr address) {
  Allocation* allocation = allocation_starting_at(request, address);
  if (allocation == nullptr || allocation->use != Use::opened)
    return refuse_free(request, "memory of another process", address);
  if (allocation->opens == 1) return wait_and_release(request, *allocation);
  --allocation->opens;
  return request.system.scheduler.wait(request.lock, allocation->context);
}

/// No grace period covers a recording from before the event was shared, so a second marker follows it.
void announce_earlier_recording(System& system, const std::shared_ptr<Event>& event) {
  if (event->point.reached()) return;
  system.scheduler.submit(*std::make_shared<Stream>(), {Marker{event, event->recordings}, {event->point}});
  event->shared->announce(event->recordings, false);
}

CUresult get_ipc_event_handle(Request& request, Context& /*current*/, CUipcEventHandle* output,
                              CUevent handle) {
  if (output == nullptr || handle == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto found = request.event(handle);
  if (!found) return found.error();
  const std::shared_ptr<Event> event = (*found)->shared_from_this();
  if (!event->is_for_other_processes() || event->is_imported)
    return request.fail(CUDA_ERROR_INVALID_HANDLE,
                        "this process did not create the event with CU_EVENT_INTERPROCESS");
  return with_shared_files(request, [&] {
    if (!event->shared) {
      event->shared = std::make_shared<SharedEvent>(SharedEvent::create_file());
      announce_earlier_recording(request.system, event);
    }
    return answer_ticket(output, event->shared->file().ticket(request.system.memory.exporter_id()));
  });
}

CUresult open_ipc_event(Request& request, Context& current, CUevent* output, CUipcEventHandle handle) {
  if (output == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto ticket = read_raw<SharedTicket>(&handle);
  if (ticket.exporter == request.system.memory.exporter_id()) return refuse_own_ticket(request);
  auto file = open_ticket(request, ticket, SharedKind::event);
  if (!file) return request.fail(CUDA_ERROR_MAP_FAILED, std::string{request.explanation()});
  auto shared = std::make_shared<SharedEvent>(std::move(*file));
  Event& event = *request.system.events.create();
  event.context = current.handle;
  event.flags = CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING;
  event.shared = std::move(shared);
  event.is_imported = true;
  return answer(output, event.handle);
}

}  // namespace

void bind_ipc_calls(Bindings& bindings) {
  bindings.bind<get_ipc_memory_handle, Entry::cuIpcGetMemHandle>();
  bindings.bind<open_ipc_memory, Entry::cuIpcOpenMemHandle_v1, Entry::cuIpcOpenMemHandle_v2>();
  bindings.bind<close_ipc_memory, Entry::cuIpcCloseMemHandle>();
  bindings.bind<get_ipc_event_handle, Entry::cuIpcGetEventHandle>();
  bindings.bind<open_ipc_event, Entry::cuIpcOpenEventHandle>();
}

}  // namespace misfire::fake
