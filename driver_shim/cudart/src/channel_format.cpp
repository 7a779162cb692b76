#include "channel_format.h"

#include <algorithm>

namespace misfire::cudart {
namespace {

struct KnownFormat {
  cudaChannelFormatKind kind;
  int bits;
  CUarray_format format;
  /// 0 if the format comes with 1, 2 or 4.
  unsigned channels;
};

#define MISFIRE_FORMAT(kind, bits, format, channels) \
  KnownFormat { cudaChannelFormatKind##kind, bits, CU_AD_FORMAT_##format, channels }
constexpr KnownFormat kFormats[] = {
    MISFIRE_FORMAT(Signed, 8, SIGNED_INT8, 0),
    MISFIRE_FORMAT(Signed, 16, SIGNED_INT16, 0),
    MISFIRE_FORMAT(Signed, 32, SIGNED_INT32, 0),
    MISFIRE_FORMAT(Unsigned, 8, UNSIGNED_INT8, 0),
    MISFIRE_FORMAT(Unsigned, 16, UNSIGNED_INT16, 0),
    MISFIRE_FORMAT(Unsigned, 32, UNSIGNED_INT32, 0),
    MISFIRE_FORMAT(Float, 16, HALF, 0),
    MISFIRE_FORMAT(Float, 32, FLOAT, 0),
    MISFIRE_FORMAT(NV12, 8, NV12, 3),
    MISFIRE_FORMAT(UnsignedNormalized8X1, 8, UNORM_INT8X1, 1),
    MISFIRE_FORMAT(UnsignedNormalized8X2, 8, UNORM_INT8X2, 2),
    MISFIRE_FORMAT(UnsignedNormalized8X4, 8, UNORM_INT8X4, 4),
    MISFIRE_FORMAT(UnsignedNormalized16X1, 16, UNORM_INT16X1, 1),
    MISFIRE_FORMAT(UnsignedNormalized16X2, 16, UNORM_INT16X2, 2),
    MISFIRE_FORMAT(UnsignedNormalized16X4, 16, UNORM_INT16X4, 4),
    MISFIRE_FORMAT(SignedNormalized8X1, 8, SNORM_INT8X1, 1),
    MISFIRE_FORMAT(SignedNormalized8X2, 8, SNORM_INT8X2, 2),
    MISFIRE_FORMAT(SignedNormalized8X4, 8, SNORM_INT8X4, 4),
    MISFIRE_FORMAT(SignedNormalized16X1, 16, SNORM_INT16X1, 1),
    MISFIRE_FORMAT(SignedNormalized16X2, 16, SNORM_INT16X2, 2),
    MISFIRE_FORMAT(SignedNormalized16X4, 16, SNORM_INT16X4, 4),
    MISFIRE_FORMAT(UnsignedBlockCompressed1, 8, BC1_UNORM, 4),
    MISFIRE_FORMAT(UnsignedBlockCompressed1SRGB, 8, BC1_UNORM_SRGB, 4),
    MISFIRE_FORMAT(UnsignedBlockCompressed2, 8, BC2_UNORM, 4),
    MISFIRE_FORMAT(UnsignedBlockCompressed2SRGB, 8, BC2_UNORM_SRGB, 4),
    MISFIRE_FORMAT(UnsignedBlockCompressed3, 8, BC3_UNORM, 4),
    MISFIRE_FORMAT(UnsignedBlockCompressed3SRGB, 8, BC3_UNORM_SRGB, 4),
    MISFIRE_FORMAT(UnsignedBlockCompressed7, 8, BC7_UNORM, 4),
    MISFIRE_FORMAT(UnsignedBlockCompressed7SRGB, 8, BC7_UNORM_SRGB, 4),
    MISFIRE_FORMAT(UnsignedBlockCompressed4, 8, BC4_UNORM, 1),
    MISFIRE_FORMAT(SignedBlockCompressed4, 8, BC4_SNORM, 1),
    MISFIRE_FORMAT(UnsignedBlockCompressed5, 8, BC5_UNORM, 2),
    MISFIRE_FORMAT(SignedBlockCompressed5, 8, BC5_SNORM, 2),
    MISFIRE_FORMAT(UnsignedBlockCompressed6H, 16, BC6H_UF16, 3),
    MISFIRE_FORMAT(SignedBlockCompressed6H, 16, BC6H_SF16, 3),
};
#undef MISFIRE_FORMAT

/// The one format whose channels differ in size.
constexpr cudaChannelFormatDesc kPacked{10, 10, 10, 2, cudaChannelFormatKindUnsignedNormalized1010102};

std::array<int, 4> bits_of(const cudaChannelFormatDesc& channels) {
  return {channels.x, channels.y, channels.z, channels.w};
}

}  // namespace

ElementFormat ElementFormat::of(const cudaChannelFormatDesc& channels) {
  const std::array<int, 4> bits = bits_of(channels);
  if (channels.f == kPacked.f && bits == bits_of(kPacked)) return {CU_AD_FORMAT_UNORM_INT_101010_2, 4};
  const auto count = static_cast<unsigned>(std::ranges::count(bits, channels.x));
  const auto* known = std::ranges::find_if(kFormats, [&](const KnownFormat& each) {
    return each.kind == channels.f && each.bits == channels.x &&
           (each.channels == 0 ? count != 3 : each.channels == count);
  });
  require(known != std::end(kFormats), cudaErrorInvalidChannelDescriptor);
  const ElementFormat format{known->format, count};
  require(bits_of(format.described()) == bits, cudaErrorInvalidChannelDescriptor);
  return format;
}

cudaChannelFormatDesc ElementFormat::described() const {
  if (format == CU_AD_FORMAT_UNORM_INT_101010_2) return kPacked;
  const auto* known = std::ranges::find(kFormats, format, &KnownFormat::format);
  require(known != std::end(kFormats), cudaErrorInvalidChannelDescriptor);
  const auto bits = [&](unsigned channel) { return channel < channels ? known->bits : 0; };
  return {bits(0), bits(1), bits(2), bits(3), known->kind};
}

std::size_t ElementFormat::bytes() const {
  const cudaChannelFormatDesc each = described();
  return static_cast<std::size_t>(each.x + each.y + each.z + each.w) / 8;
}

CUDA_ARRAY3D_DESCRIPTOR descriptor_of(Request& request, CUarray array) {
  CUDA_ARRAY3D_DESCRIPTOR descriptor{};
  check(request.driver.cuArray3DGetDescriptor(&descriptor, array));
  return descriptor;
}

ElementFormat format_of(Request& request, CUarray array) {
  const CUDA_ARRAY3D_DESCRIPTOR descriptor = descriptor_of(request, array);
  return {descriptor.Format, descriptor.NumChannels};
}

}  // namespace misfire::cudart
