#pragma once

namespace pipeline {

/// What the kernel does to each sample. The host does the same, to check the result.
#ifdef __CUDACC__
__device__
#endif
    inline unsigned
    mix(unsigned sample) {
  return (sample ^ (sample >> 7)) * 2654435761U + 1;
}

}  // namespace pipeline
