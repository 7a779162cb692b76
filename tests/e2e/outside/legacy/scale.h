// A library on the Runtime API that knows nothing of Misfire.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <vector>

enum class Mistake : std::uint8_t { none, crash, leak, swallow };

/// Triples each value on the device.
cudaError_t triple(std::vector<int>& values, Mistake mistake = Mistake::none);
