#include "configured_launch.h"

namespace misfire::conformance {
namespace {

constexpr CUresult kBadCluster = CUDA_ERROR_INVALID_CLUSTER_SIZE;

CUmodule clustered_module(const Driver& cu) {
  return module_from(cu, R"(.version 8.0
.target sm_90
.address_size 64
.visible .entry pairs() .explicitcluster .reqnctapercluster 2, 1, 1 { ret; }
.visible .entry unsized() .explicitcluster { ret; }
.visible .entry up_to_four() .maxclusterrank 4 { ret; }
.visible .entry count(.param .u64 total) {
  .reg .u64 %total;
  ld.param.u64 %total, [total];
  red.add.u32 [%total], 1;
}
.visible .entry add_ranks(.param .u64 total) {
  .reg .u64 %total;
  .reg .u32 %rank;
  ld.param.u64 %total, [total];
  mov.u32 %rank, %cluster_ctarank;
  red.add.u32 [%total], %rank;
})");
}

CONFORMANCE(Clusters, DivideTheGridAndRunEveryBlock) {
  const Gpu gpu{cu};
  CUdeviceptr total = gpu.buffer;
  void* parameters[] = {&total};
  SUCCEEDS(ConfiguredLaunch(12, 2).in_clusters(3).run(cu, function_in(cu, clustered_module(cu), "count"),
                                                      parameters));
  ANSWERS(gpu.read(total), 24);
  ANSWERS(ConfiguredLaunch{3}.in_clusters(2).run(cu, gpu.nothing), kBadCluster);
  ANSWERS(ConfiguredLaunch{4}.in_clusters(2, 2).run(cu, gpu.nothing), kBadCluster);
  ANSWERS(ConfiguredLaunch{4}.in_clusters(2, 0).run(cu, gpu.nothing), kBadCluster);
  SUCCEEDS(ConfiguredLaunch{3}.in_clusters(0, 0, 0).run(cu, gpu.nothing));
}

CONFORMANCE(Clusters, OfAKernelNodeFollowItsAttribute) {
  const Gpu gpu{cu};
  CUdeviceptr total = gpu.buffer;
  void* parameters[] = {&total};
  const CUDA_KERNEL_NODE_PARAMS kernel{
      function_in(cu, clustered_module(cu), "add_ranks"), 12, 1, 1, 1, 1, 1, 0, parameters};
  CUgraph graph = nullptr;
  CUgraphNode node = nullptr;
  CUgraphExec executable = nullptr;
  SUCCEEDS(cu.cuGraphCreate(&graph, 0));
  SUCCEEDS(cu.cuGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
  const CUlaunchAttributeValue four{.clusterDim = {4, 1, 1}};
  SUCCEEDS(cu.cuGraphKernelNodeSetAttribute(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &four));
  SUCCEEDS(cu.cuGraphInstantiateWithFlags(&executable, graph, 0));
  SUCCEEDS(cu.cuGraphLaunch(executable, nullptr));
  ANSWERS(gpu.read(total), 18);
}

CONFORMANCE(Clusters, HaveEightBlocksOrSixteenOnRequest) {
  const Gpu gpu{cu};
  const auto largest = [&] {
    int blocks = -7;
    const ConfiguredLaunch launch{32, 32};
    SUCCEEDS(cu.cuOccupancyMaxPotentialClusterSize(&blocks, gpu.nothing, &launch.config));
    return blocks;
  };
  ANSWERS(largest(), 8);
  SUCCEEDS(ConfiguredLaunch{32}.in_clusters(8).run(cu, gpu.nothing));
  ANSWERS(ConfiguredLaunch{32}.in_clusters(16).run(cu, gpu.nothing), kBadCluster);
  SUCCEEDS(cu.cuFuncSetAttribute(gpu.nothing, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
  ANSWERS(largest(), 16);
  SUCCEEDS(ConfiguredLaunch{32}.in_clusters(16).run(cu, gpu.nothing));
  ANSWERS(ConfiguredLaunch{32}.in_clusters(32).run(cu, gpu.nothing), kBadCluster);
}

CONFORMANCE(Clusters, KeepToWhatTheKernelDeclares) {
  const Gpu gpu{cu};
  CUmodule module = clustered_module(cu);
  CUfunction pairs = function_in(cu, module, "pairs");
  ANSWERS(attribute_of(cu, pairs, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH), 2);
  ANSWERS(attribute_of(cu, pairs, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH), 1);
  SUCCEEDS(ConfiguredLaunch{4}.run(cu, pairs));
  SUCCEEDS(ConfiguredLaunch{4}.in_clusters(2).run(cu, pairs));
  ANSWERS(gpu.launch(pairs, nullptr), kBadCluster);
  ANSWERS(ConfiguredLaunch{4}.in_clusters(4).run(cu, pairs), kBadCluster);
  ANSWERS(cu.cuFuncSetAttribute(pairs, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 4),
          CUDA_ERROR_INVALID_VALUE);

  CUfunction unsized = function_in(cu, module, "unsized");
  ANSWERS(attribute_of(cu, unsized, CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET), 1);
  ANSWERS(ConfiguredLaunch{4}.run(cu, unsized), kBadCluster);
  SUCCEEDS(ConfiguredLaunch{4}.in_clusters(4).run(cu, unsized));

  CUfunction up_to_four = function_in(cu, module, "up_to_four");
  SUCCEEDS(ConfiguredLaunch{8}.in_clusters(4).run(cu, up_to_four));
  ANSWERS(ConfiguredLaunch{8}.in_clusters(8).run(cu, up_to_four), kBadCluster);
}

CONFORMANCE(Clusters, KeepToWhatTheProgramSets) {
  const Gpu gpu{cu};
  const auto set = [&](CUfunction_attribute attribute, int value) {
    return cu.cuFuncSetAttribute(gpu.nothing, attribute, value);
  };
  ANSWERS(set(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, -1), CUDA_ERROR_INVALID_VALUE);
  SUCCEEDS(set(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 2));
  ANSWERS(ConfiguredLaunch{4}.run(cu, gpu.nothing), kBadCluster);
  SUCCEEDS(set(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, 1));
  SUCCEEDS(set(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, 1));
  ANSWERS(attribute_of(cu, gpu.nothing, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH), 2);
  SUCCEEDS(ConfiguredLaunch{4}.run(cu, gpu.nothing));
  ANSWERS(ConfiguredLaunch{3}.run(cu, gpu.nothing), kBadCluster);
  ANSWERS(ConfiguredLaunch{4}.in_clusters(4).run(cu, gpu.nothing), kBadCluster);
  SUCCEEDS(set(CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, 2));
  ANSWERS(attribute_of(cu, gpu.nothing, CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE), 2);
  ANSWERS(set(CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, 3), CUDA_ERROR_INVALID_VALUE);
}

CONFORMANCE(Clusters, OfAPreferredSizeAreMadeOfWholeOnes) {
  const Gpu gpu{cu};
  const auto launch = [&](unsigned preferred) {
    return ConfiguredLaunch{12}
        .in_clusters(2)
        .with(CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION, {.preferredClusterDim = {preferred, 1, 1}})
        .run(cu, gpu.nothing);
  };
  SUCCEEDS(launch(4));
  ANSWERS(launch(3), kBadCluster);
  ANSWERS(launch(8), kBadCluster);
}

CONFORMANCE(Clusters, AreCountedForOccupancy) {
  const Gpu gpu{cu};
  int clusters = -7;
  int multiprocessors = 0;
  SUCCEEDS(cu.cuDeviceGetAttribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
  const auto count = [&](const ConfiguredLaunch& launch) {
    return cu.cuOccupancyMaxActiveClusters(&clusters, gpu.nothing, &launch.config);
  };
  SUCCEEDS(count(ConfiguredLaunch{8, 1024}.in_clusters(2)));
  ANSWERS(clusters, multiprocessors);
  SUCCEEDS(count(ConfiguredLaunch{8, 32}.in_clusters(1)));
  ANSWERS(clusters, 8 * multiprocessors);
  // The exact figure depends on which multiprocessors the card has.
  SUCCEEDS(count(ConfiguredLaunch{8, 1024}.in_clusters(8)));
  HOLDS(clusters > multiprocessors / 5 && clusters <= multiprocessors / 4);
  ANSWERS(count(ConfiguredLaunch{3, 32}.in_clusters(2)), kBadCluster);
  ANSWERS(count(ConfiguredLaunch{2, 0}.in_clusters(2)), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuOccupancyMaxActiveClusters(&clusters, gpu.nothing, nullptr), CUDA_ERROR_INVALID_VALUE);
}

}  // namespace
}  // namespace misfire::conformance
