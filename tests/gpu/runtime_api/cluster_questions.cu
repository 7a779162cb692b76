// Launch attributes, clusters, and what loading code waits for.
#include "asking.h"

namespace {

template <class... Parameters, class... Arguments>
cudaError_t launch_with(cudaLaunchAttribute attribute, unsigned blocks, cudaStream_t stream,
                        void (*kernel)(Parameters...), Arguments... arguments) {
  const cudaLaunchConfig_t config{blocks, 32, 0, stream, &attribute, 1};
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

cudaLaunchAttribute clusters_of(unsigned blocks) {
  cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {blocks, 1, 1};
  return attribute;
}

}  // namespace

CASE(clusters) {
  Gpu g;
  ASK(launch_with(clusters_of(2), 4, g.blocking, store, g.buf, 6U));
  ASK(g.read(g.buf));
  ASK(launch_with(clusters_of(3), 4, g.blocking, nothing));
  ASK(cudaGetLastError());
  ASK(launch_with(clusters_of(16), 16, g.blocking, nothing));
  ASK(cudaFuncSetAttribute(nothing, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  ASK(launch_with(clusters_of(16), 16, g.blocking, nothing));

  int figure = 0;
  cudaLaunchAttribute pairs = clusters_of(2);
  const cudaLaunchConfig_t config{16, 1024, 0, nullptr, &pairs, 1};
  ASK(cudaOccupancyMaxPotentialClusterSize(&figure, store, &config));
  ASK(figure);
  ASK(cudaOccupancyMaxActiveClusters(&figure, store, &config));
  ASK(figure > 0);
  ASK(cudaOccupancyMaxActiveClusters(nullptr, store, &config));

  cudaFuncAttributes a;
  ASK(cudaFuncSetAttribute(bounded, cudaFuncAttributeRequiredClusterWidth, 2));
  ASK(cudaFuncSetAttribute(bounded, cudaFuncAttributeRequiredClusterHeight, 1));
  ASK(cudaFuncSetAttribute(bounded, cudaFuncAttributeRequiredClusterDepth, 1));
  MUST(cudaFuncGetAttributes(&a, bounded));
  ASK(a.requiredClusterWidth);
  ASK(LAUNCH(bounded<<<3, 1>>>()));
  ASK(LAUNCH(bounded<<<4, 1>>>()));
}

CASE(launch_attributes) {
  Gpu g;
  cudaLaunchAttribute cooperative{cudaLaunchAttributeCooperative};
  cooperative.val.cooperative = 1;
  ASK(launch_with(cooperative, 2, g.blocking, nothing));
  ASK(launch_with(cooperative, 100000, g.blocking, nothing));
  cudaLaunchAttribute carveout{cudaLaunchAttributePreferredSharedMemoryCarveout};
  carveout.val.sharedMemCarveout = 101;
  ASK(launch_with(carveout, 1, g.blocking, nothing));
  ASK(launch_with({cudaLaunchAttributeSynchronizationPolicy}, 1, g.blocking, nothing));

  cudaLaunchAttribute record{cudaLaunchAttributeProgrammaticEvent};
  cudaEvent_t& event = record.val.programmaticEvent.event;
  MUST(cudaEventCreate(&event));
  ASK(launch_with(record, 1, g.nonblocking, nothing));
  MUST(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  g.busy(g.nonblocking);
  ASK(launch_with(record, 1, g.nonblocking, nothing));
  ASK(cudaEventQuery(event));
  ASK(cudaEventSynchronize(event));
  ASK(cudaFuncSetSharedMemConfig(nothing, cudaSharedMemBankSizeEightByte));
}

CASE(loading_code) {
  Gpu g;
  const auto look_up = [](const char* text, cudaKernel_t* kernel) {
    cudaLibrary_t library = nullptr;
    MUST(cudaLibraryLoadData(&library, text, nullptr, nullptr, 0, nullptr, nullptr, 0));
    return cudaLibraryGetKernel(kernel, library, "k");
  };
  cudaKernel_t kernel = nullptr;
  ASK(look_up(".version 8.0 .target sm_75 .address_size 64 .entry k() { mov.u32 r, 1; }", &kernel));
  g.busy(g.nonblocking);
  ASK(look_up(".version 8.0 .target sm_75 .address_size 64 .entry k() { ret; }", &kernel));
  ASK(cudaStreamQuery(g.nonblocking));
  ASK(cudaLaunchKernel((const void*)kernel, 1, 1, nullptr, 0, g.blocking));
  ASK(cudaStreamQuery(g.nonblocking));
}
