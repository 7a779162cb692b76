// User objects, and the references that graphs have to them.
#include "api/bind.h"

namespace misfire::fake {
namespace {

Found<UserObject> user_object_for(Request& request, CUuserObject handle, unsigned count) {
  if (count == 0) return tl::unexpected{CUDA_ERROR_INVALID_VALUE};
  return request.find(request.system.graphs.user_objects.handles(), handle, "user object",
                      CUDA_ERROR_INVALID_VALUE);
}

/// The user object may end here, and with it `references`. A driver does not notice that there are too few.
void drop_references(Request& request, References& references, unsigned count) {
  if (count > references.count) {
    System& system = request.system;
    system.findings.report(FindingKind::double_free,
                           "more references to a user object were given up than were owned",
                           {{"released", system.callers.current()}});
  }
  references.count -= std::min<std::uint64_t>(count, references.count);
  if (references.count == 0) UserObjectHold{}.swap(references.hold);
}

CUresult create_user_object(Request& request, CUuserObject* output, void* data, CUhostFn destroy,
                            unsigned count, unsigned flags) {
  if (output == nullptr || destroy == nullptr || count == 0 || flags != CU_USER_OBJECT_NO_DESTRUCTOR_SYNC) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  System& system = request.system;
  return answer(output, system.graphs.user_objects.create(count, [&system, data, destroy] {
    system.outbox.when_unlocked([&shared = system.shared, data, destroy] {
      const InsideWork inside{shared, InsideWork::Kind::host_function};
      destroy(data);
    });
  }));
}

CUresult retain_user_object(Request& request, CUuserObject handle, unsigned count) {
  const auto object = user_object_for(request, handle, count);
  if (!object) return object.error();
  (*object)->of_program.add((*object)->life.lock(), count);
  return CUDA_SUCCESS;
}

CUresult release_user_object(Request& request, CUuserObject handle, unsigned count) {
  const auto object = user_object_for(request, handle, count);
  if (!object) return object.error();
  drop_references(request, (*object)->of_program, count);
  return CUDA_SUCCESS;
}

CUresult retain_in_graph(Request& request, CUgraph graph_handle, CUuserObject handle, unsigned count,
                         unsigned flags) {
  const auto graph = request.graph(graph_handle);
  if (!graph) return graph.error();
  const auto object = user_object_for(request, handle, count);
  if (!object) return object.error();
  if (flags > CU_GRAPH_USER_OBJECT_MOVE) return CUDA_ERROR_INVALID_VALUE;
  UserObjectHold hold = (*object)->life.lock();
  if (flags == CU_GRAPH_USER_OBJECT_MOVE) drop_references(request, (*object)->of_program, count);
  (*graph)->user_objects[handle].add(std::move(hold), count);
  return CUDA_SUCCESS;
}

CUresult release_in_graph(Request& request, CUgraph graph_handle, CUuserObject handle, unsigned count) {
  const auto graph = request.graph(graph_handle);
  if (!graph) return graph.error();
  if (const auto object = user_object_for(request, handle, count); !object) return object.error();
  drop_references(request, (*graph)->user_objects[handle], count);
  return CUDA_SUCCESS;
}

}  // namespace

void bind_user_object_calls(Bindings& bindings) {
  bindings.bind<create_user_object, Entry::cuUserObjectCreate>();
  bindings.bind<retain_user_object, Entry::cuUserObjectRetain>();
  bindings.bind<release_user_object, Entry::cuUserObjectRelease>();
  bindings.bind<retain_in_graph, Entry::cuGraphRetainUserObject>();
  bindings.bind<release_in_graph, Entry::cuGraphReleaseUserObject>();
}

}  // namespace misfire::fake
