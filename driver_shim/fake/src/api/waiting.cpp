#include "api/waiting.h"

#include "api/green_streams.h"
#include "streams/event.h"

namespace misfire::fake {
namespace {

template <class Test>
CUresult give_back_after(System& system, CUresult code, const Test& covers) {
  if (code == CUDA_SUCCESS && system.memory.has_pool_memory()) {
    system.memory.give_back_idle_pool_memory(
        [&](const StreamPosition& freed) { return system.order.is_known(freed.stamp) && covers(freed); });
  }
  return code;
}

}  // namespace

CUresult synchronize(Request& request, const Context& context) {
  System& system = request.system;
  CUcontext owner = context.green ? context.green->primary : context.handle;
  const CUresult code = context.green ? wait_for_green(system, request.lock, *context.green)
                                      : system.scheduler.wait(request.lock, owner);
  return give_back_after(system, code, [&](const StreamPosition& freed) { return freed.context == owner; });
}

CUresult synchronize(Request& request, Stream& stream) {
  System& system = request.system;
  const std::shared_ptr<Stream> kept = stream.shared_from_this();
  return give_back_after(
      system, system.scheduler.wait(request.lock, stream), [&](const StreamPosition& freed) {
        return (stream.is_legacy && freed.is_blocking && freed.context == stream.context) ||
               (stream.hold && system.order.latest(stream.hold->lane).covers(freed.stamp));
      });
}

CUresult synchronize(Request& request, const Event& event) {
  const hazards::Stamp stamp = event.point.stamp;
  return give_back_after(request.system, request.system.scheduler.wait(request.lock, event.point),
                         [&](const StreamPosition& freed) { return stamp.covers(freed.stamp); });
}

}  // namespace misfire::fake
