// A launch through cuLaunchKernelEx, put together one attribute at a time.
#pragma once

#include "gpu/conformance/sample_module.h"

#include <vector>

namespace misfire::conformance {

struct ConfiguredLaunch {
  explicit ConfiguredLaunch(unsigned blocks = 1, unsigned threads = 1, CUstream stream = nullptr)
      : config{blocks, 1, 1, threads, 1, 1, 0, stream, nullptr, 0} {}

  ConfiguredLaunch& with(CUlaunchAttributeID id, const CUlaunchAttributeValue& value) {
    attributes.push_back({.id = id, .value = value});
    config.attrs = attributes.data();
    config.numAttrs = static_cast<unsigned>(attributes.size());
    return *this;
  }
  ConfiguredLaunch& in_clusters(unsigned x, unsigned y = 1, unsigned z = 1) {
    return with(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, {.clusterDim = {x, y, z}});
  }
  [[nodiscard]] CUresult run(const Driver& cu, CUfunction kernel, void** parameters = nullptr) const {
    return cu.cuLaunchKernelEx(&config, kernel, parameters, nullptr);
  }

  CUlaunchConfig config;
  std::vector<CUlaunchAttribute> attributes;
};

}  // namespace misfire::conformance
