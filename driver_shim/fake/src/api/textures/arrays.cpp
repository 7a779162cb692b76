#include "api/textures/arrays.h"

#include "api/textures/array_format.h"

#include <misfire/detail/text.h>

#include <bit>

namespace misfire::fake {
namespace {

bool has_array_flag(const CUDA_ARRAY3D_DESCRIPTOR& descriptor, unsigned flag) {
  return (descriptor.Flags & flag) != 0;
}

/// Null if the sides and the flags go together.
const char* flaw_in_array_shape(const CUDA_ARRAY3D_DESCRIPTOR& wanted) {
  const bool is_layered = has_array_flag(wanted, CUDA_ARRAY3D_LAYERED);
  if (wanted.Width == 0) return "an array cannot have a width of 0";
  if (is_layered && wanted.Depth == 0) return "a layered array needs a depth, which counts its layers";
  if (!is_layered && wanted.Height == 0 && wanted.Depth != 0)
    return "only a layered array can have a depth and no height";
  if (has_array_flag(wanted, CUDA_ARRAY3D_CUBEMAP)) {
    if (wanted.Width != wanted.Height) return "the faces of a cube have to be square";
    if (is_layered ? wanted.Depth % ptx::Texture::kCubeFaces != 0 : wanted.Depth != ptx::Texture::kCubeFaces)
      return "the depth of a cube has to be 6 for each layer";
  }
  if (has_array_flag(wanted, CUDA_ARRAY3D_TEXTURE_GATHER) && (wanted.Height == 0 || wanted.Depth != 0))
    return "an array for gathering has to have two dimensions and no layers";
  return nullptr;
}

bool is_possible_extent(const CUDA_ARRAY3D_DESCRIPTOR& wanted, bool is_mipmapped) {
  const auto fits = [&](std::size_t width, std::size_t height, std::size_t depth) {
    return wanted.Width <= width && wanted.Height <= height && wanted.Depth <= depth;
  };
  if (has_array_flag(wanted, CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP | CUDA_ARRAY3D_TEXTURE_GATHER))
    return fits(32768, 32768, 2048);
  const bool is_surface = has_array_flag(wanted, CUDA_ARRAY3D_SURFACE_LDST);
  if (wanted.Depth != 0) return fits(16384, 16384, 16384) || (!is_surface && fits(8192, 8192, 32768));
  return is_mipmapped || (is_surface && wanted.Height == 0) ? fits(32768, 32768, 0) : fits(131072, 65536, 0);
}

CUresult check_array(Request& request, const CUDA_ARRAY3D_DESCRIPTOR& wanted, bool is_mipmapped) {
  constexpr unsigned kKnown = 2 * CUDA_ARRAY3D_VIDEO_ENCODE_DECODE - 1;
  constexpr unsigned kModelled =
      CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST | CUDA_ARRAY3D_CUBEMAP | CUDA_ARRAY3D_TEXTURE_GATHER;
  if (has_array_flag(wanted, ~kKnown))
    return request.fail(CUDA_ERROR_INVALID_VALUE,
                        text::hex(wanted.Flags & ~kKnown) + " is not an array flag");
  if (has_array_flag(wanted, ~kModelled))
    return request.unmodelled("array flags " + text::hex(wanted.Flags & ~kModelled));
  if (const char* flaw = flaw_in_array_shape(wanted)) return request.fail(CUDA_ERROR_INVALID_VALUE, flaw);
  if (is_possible_extent(wanted, is_mipmapped)) return CUDA_SUCCESS;
  return request.fail(CUDA_ERROR_INVALID_VALUE,
                      "no array of this kind can be as large as " + extent_text(wanted));
}

/// Layers and faces stay as they are.
CUDA_ARRAY3D_DESCRIPTOR halved_array(CUDA_ARRAY3D_DESCRIPTOR descriptor) {
  if (shape_of(descriptor) == ptx::Texture::Shape::volume && descriptor.Depth > 1) descriptor.Depth /= 2;
  if (descriptor.Height > 1) descriptor.Height /= 2;
  if (descriptor.Width > 1) descriptor.Width /= 2;
  return descriptor;
}

unsigned most_levels_of(const CUDA_ARRAY3D_DESCRIPTOR& descriptor) {
  const std::size_t depth = shape_of(descriptor) == ptx::Texture::Shape::volume ? descriptor.Depth : 0;
  return static_cast<unsigned>(std::bit_width(std::max({descriptor.Width, descriptor.Height, depth})));
}

}  // namespace

ptx::Texture::Shape shape_of(const CUDA_ARRAY3D_DESCRIPTOR& descriptor) noexcept {
  if (has_array_flag(descriptor, CUDA_ARRAY3D_CUBEMAP)) return ptx::Texture::Shape::cube;
  if (descriptor.Height == 0) return ptx::Texture::Shape::line;
  const bool is_flat = descriptor.Depth == 0 || has_array_flag(descriptor, CUDA_ARRAY3D_LAYERED);
  return is_flat ? ptx::Texture::Shape::plane : ptx::Texture::Shape::volume;
}

std::string extent_text(const CUDA_ARRAY3D_DESCRIPTOR& descriptor) {
  return std::to_string(descriptor.Width) + " x " + std::to_string(descriptor.Height) + " x " +
         std::to_string(descriptor.Depth);
}

OrError<std::vector<const Array*>> create_levels(Request& request, const Context& context,
                                                 const CUDA_ARRAY3D_DESCRIPTOR& wanted,
                                                 std::optional<unsigned> levels) {
  ptx::Texture texel;
  CUresult code = check_array(request, wanted, levels.has_value());
  if (code == CUDA_SUCCESS) code = set_format(request, texel, wanted.Format, wanted.NumChannels);
  if (code != CUDA_SUCCESS) return tl::unexpected{code};

  std::vector<Array> planned(std::clamp(levels.value_or(1), 1U, most_levels_of(wanted)));
  CUDA_ARRAY3D_DESCRIPTOR descriptor = wanted;
  std::size_t bytes = 0;
  for (Array& level : planned) {
    // The padding keeps any access to a surface that is aligned in its row aligned in memory.
    const std::size_t row_bytes = descriptor.Width * texel.texel_bytes();
    level = {.context = context.handle,
             .descriptor = descriptor,
             .address = bytes,
             .row_bytes = row_bytes,
             .pitch = rounded_up(row_bytes, std::min<std::size_t>(std::bit_floor(row_bytes), 16)),
             .is_level = levels.has_value()};
    bytes += level.pitch * level.rows() * level.slices();
    descriptor = halved_array(descriptor);
  }
  const auto address = request.system.memory.allocate(bytes, context.handle, context.device);
  if (!address) return tl::unexpected{CUDA_ERROR_OUT_OF_MEMORY};
  std::vector<const Array*> made;
  for (Array& level : planned) {
    Array& created = *request.system.arrays.create();
    level.handle = created.handle;
    level.address += *address;
    created = level;
    made.push_back(&created);
  }
  return made;
}

Found<MipmappedArray> find_mipmapped_array(Request& request, CUmipmappedArray handle) {
  return request.find(request.system.mipmapped_arrays, handle, "mipmapped array");
}

}  // namespace misfire::fake
