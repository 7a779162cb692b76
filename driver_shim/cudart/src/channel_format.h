// The format of an array's or a texture's elements, in the words of each API.
#pragma once

#include "request.h"

namespace misfire::cudart {

struct ElementFormat {
  /// Fails the call if the channels make no format.
  [[nodiscard]] static ElementFormat of(const cudaChannelFormatDesc& channels);

  [[nodiscard]] cudaChannelFormatDesc described() const;
  [[nodiscard]] std::size_t bytes() const;

  CUarray_format format{};
  unsigned channels = 0;
};

[[nodiscard]] CUDA_ARRAY3D_DESCRIPTOR descriptor_of(Request& request, CUarray array);
[[nodiscard]] ElementFormat format_of(Request& request, CUarray array);

}  // namespace misfire::cudart
