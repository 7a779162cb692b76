// The nodes whose parameters differ between the two APIs. The other calls on graphs are just passed on.
#include <cstring>

#include "bind.h"
#include "contexts.h"
#include "copy_description.h"
#include "images.h"

namespace misfire::cudart {
namespace {

using Node = cudaGraphNode_t;

/// Each structure comes in two versions, which have the same members.
template <class To, class From>
To driver_kernel(Request& request, const From& from) {
  const auto& [function, grid, block, shared_bytes, arguments, extra] = from;
  return {function_named(request, function),
          grid.x,
          grid.y,
          grid.z,
          block.x,
          block.y,
          block.z,
          shared_bytes,
          arguments,
          extra};
}

template <class To, class From>
To driver_fill(const From& from) {
  return {address_of(from.dst), from.pitch, from.value, from.elementSize, from.width, from.height};
}

void add_kernel_node(Request& request, Node* node, cudaGraph_t graph, const Node* after, std::size_t count,
                     const cudaKernelNodeParams* wanted) {
  const auto kernel = driver_kernel<CUDA_KERNEL_NODE_PARAMS>(request, given(wanted));
  check(request.driver.cuGraphAddKernelNode(node, graph, after, count, &kernel));
}

void set_kernel_node(Request& request, Node node, const cudaKernelNodeParams* wanted) {
  const auto kernel = driver_kernel<CUDA_KERNEL_NODE_PARAMS>(request, given(wanted));
  check(request.driver.cuGraphKernelNodeSetParams(node, &kernel));
}

void update_kernel_node(Request& request, cudaGraphExec_t graph, Node node,
                        const cudaKernelNodeParams* wanted) {
  const auto kernel = driver_kernel<CUDA_KERNEL_NODE_PARAMS>(request, given(wanted));
  check(request.driver.cuGraphExecKernelNodeSetParams(graph, node, &kernel));
}

void get_kernel_node(Request& request, Node node, cudaKernelNodeParams* output) {
  cudaKernelNodeParams& parameters = given(output);
  CUDA_KERNEL_NODE_PARAMS found{};
  check(request.driver.cuGraphKernelNodeGetParams(node, &found));
  const void* function = Images::instance().host_function_of(found.kern);
  if (function == nullptr) function = found.kern;
  require(function != nullptr, cudaErrorInvalidDeviceFunction);
  parameters = {const_cast<void*>(function),
                {found.gridDimX, found.gridDimY, found.gridDimZ},
                {found.blockDimX, found.blockDimY, found.blockDimZ},
                found.sharedMemBytes,
                found.kernelParams,
                found.extra};
}

/// The three things that can be done with a copy's node, for one way of describing the copy.
template <auto describe>
struct CopyNode;

template <class... Arguments, Copy (*describe)(Request&, Arguments...)>
struct CopyNode<describe> {
  static void add(Request& request, Node* node, cudaGraph_t graph, const Node* after, std::size_t count,
                  Arguments... arguments) {
    const auto copy = describe(request, arguments...).template as<CUDA_MEMCPY3D>();
    check(request.driver.cuGraphAddMemcpyNode(node, graph, after, count, &copy, current_context(request)));
  }

  static void set(Request& request, Node node, Arguments... arguments) {
    const auto copy = describe(request, arguments...).template as<CUDA_MEMCPY3D>();
    check(request.driver.cuGraphMemcpyNodeSetParams(node, &copy));
  }

  static void update(Request& request, cudaGraphExec_t graph, Node node, Arguments... arguments) {
    const auto copy = describe(request, arguments...).template as<CUDA_MEMCPY3D>();
    check(request.driver.cuGraphExecMemcpyNodeSetParams(graph, node, &copy, current_context(request)));
  }
};

template <auto describe, RuntimeEntry add, RuntimeEntry set, RuntimeEntry update>
void bind_copy_node(Bindings& bindings) {
  bindings.bind<CopyNode<describe>::add, add>();
  bindings.bind<CopyNode<describe>::set, set>();
  bindings.bind<CopyNode<describe>::update, update>();
}

void get_copy_node(Request& request, Node node, cudaMemcpy3DParms* output) {
  CUDA_MEMCPY3D copy{};
  check(request.driver.cuGraphMemcpyNodeGetParams(node, &copy));
  given(output) = parameters_of(request, copy);
}

void add_fill_node(Request& request, Node* node, cudaGraph_t graph, const Node* after, std::size_t count,
                   const cudaMemsetParams* wanted) {
  const auto fill = driver_fill<CUDA_MEMSET_NODE_PARAMS>(given(wanted));
  check(request.driver.cuGraphAddMemsetNode(node, graph, after, count, &fill, current_context(request)));
}

void set_fill_node(Request& request, Node node, const cudaMemsetParams* wanted) {
  const auto fill = driver_fill<CUDA_MEMSET_NODE_PARAMS>(given(wanted));
  check(request.driver.cuGraphMemsetNodeSetParams(node, &fill));
}

void update_fill_node(Request& request, cudaGraphExec_t graph, Node node, const cudaMemsetParams* wanted) {
  const auto fill = driver_fill<CUDA_MEMSET_NODE_PARAMS>(given(wanted));
  check(request.driver.cuGraphExecMemsetNodeSetParams(graph, node, &fill, current_context(request)));
}

void get_fill_node(Request& request, Node node, cudaMemsetParams* output) {
  CUDA_MEMSET_NODE_PARAMS fill{};
  check(request.driver.cuGraphMemsetNodeGetParams(node, &fill));
  given(output) = {
      reinterpret_cast<void*>(fill.dst), fill.pitch, fill.value, fill.elementSize, fill.width, fill.height};
}

void get_free_node(Request& request, Node node, void* output) {
  check(request.driver.cuGraphMemFreeNodeGetParams(node, static_cast<CUdeviceptr*>(output)));
}

CUgraphNodeParams driver_node(Request& request, const cudaGraphNodeParams& wanted) {
  CUgraphNodeParams node{};
  static_assert(sizeof node == sizeof wanted);
  // The kinds that are not named below have the same members in both.
  std::memcpy(static_cast<void*>(&node), &wanted, sizeof node);
  if (wanted.type == cudaGraphNodeTypeKernel) {
    node.kernel = driver_kernel<CUDA_KERNEL_NODE_PARAMS_v3>(request, wanted.kernel);
  } else if (wanted.type == cudaGraphNodeTypeMemcpy) {
    node.memcpy = {wanted.memcpy.flags, 0, current_context(request),
                   Copy::in_3d(request, &wanted.memcpy.copyParams).as<CUDA_MEMCPY3D>()};
  } else if (wanted.type == cudaGraphNodeTypeMemset) {
    node.memset.ctx = current_context(request);
  } else if (wanted.type == cudaGraphNodeTypeConditional) {
    node.conditional.ctx = current_context(request);
  }
  return node;
}

void add_node(Request& request, Node* output, cudaGraph_t graph, const Node* after,
              const cudaGraphEdgeData* edges, std::size_t count, cudaGraphNodeParams* wanted) {
  CUgraphNodeParams node = driver_node(request, given(wanted));
  check(request.driver.cuGraphAddNode(output, graph, after, reinterpret_cast<const CUgraphEdgeData*>(edges),
                                      count, &node));
  if (wanted->type == cudaGraphNodeTypeMemAlloc)
    wanted->alloc.dptr = reinterpret_cast<void*>(node.alloc.dptr);
  if (wanted->type == cudaGraphNodeTypeConditional)
    wanted->conditional.phGraph_out = node.conditional.phGraph_out;
}

void add_node_without_edges(Request& request, Node* output, cudaGraph_t graph, const Node* after,
                            std::size_t count, cudaGraphNodeParams* wanted) {
  add_node(request, output, graph, after, nullptr, count, wanted);
}

void set_node(Request& request, Node handle, cudaGraphNodeParams* wanted) {
  CUgraphNodeParams node = driver_node(request, given(wanted));
  check(request.driver.cuGraphNodeSetParams(handle, &node));
}

void update_node(Request& request, cudaGraphExec_t graph, Node handle, cudaGraphNodeParams* wanted) {
  CUgraphNodeParams node = driver_node(request, given(wanted));
  check(request.driver.cuGraphExecNodeSetParams(graph, handle, &node));
}

void create_condition(Request& request, cudaGraphConditionalHandle* output, cudaGraph_t graph,
                      unsigned initial, unsigned flags) {
  check(request.driver.cuGraphConditionalHandleCreate(reinterpret_cast<CUgraphConditionalHandle*>(output),
                                                      graph, current_context(request), initial, flags));
}

}  // namespace

void bind_graph_calls(Bindings& bindings) {
  using enum RuntimeEntry;
  bindings.bind<add_kernel_node, GraphAddKernelNode>();
  bindings.bind<set_kernel_node, GraphKernelNodeSetParams>();
  bindings.bind<update_kernel_node, GraphExecKernelNodeSetParams>();
  bindings.bind<get_kernel_node, GraphKernelNodeGetParams>();
  bind_copy_node<Copy::in_3d, GraphAddMemcpyNode, GraphMemcpyNodeSetParams, GraphExecMemcpyNodeSetParams>(
      bindings);
  bind_copy_node<Copy::linear, GraphAddMemcpyNode1D, GraphMemcpyNodeSetParams1D,
                 GraphExecMemcpyNodeSetParams1D>(bindings);
  bind_copy_node<Copy::to_symbol, GraphAddMemcpyNodeToSymbol, GraphMemcpyNodeSetParamsToSymbol,
                 GraphExecMemcpyNodeSetParamsToSymbol>(bindings);
  bind_copy_node<Copy::from_symbol, GraphAddMemcpyNodeFromSymbol, GraphMemcpyNodeSetParamsFromSymbol,
                 GraphExecMemcpyNodeSetParamsFromSymbol>(bindings);
  bindings.bind<get_copy_node, GraphMemcpyNodeGetParams>();
  bindings.bind<add_fill_node, GraphAddMemsetNode>();
  bindings.bind<set_fill_node, GraphMemsetNodeSetParams>();
  bindings.bind<update_fill_node, GraphExecMemsetNodeSetParams>();
  bindings.bind<get_fill_node, GraphMemsetNodeGetParams>();
  bindings.bind<get_free_node, GraphMemFreeNodeGetParams>();
  bindings.bind<add_node, GraphAddNode>();
  bindings.bind<add_node_without_edges, GraphAddNode_of_12>();
  bindings.bind<set_node, GraphNodeSetParams>();
  bindings.bind<update_node, GraphExecNodeSetParams>();
  bindings.bind<create_condition, GraphConditionalHandleCreate>();
}

}  // namespace misfire::cudart
