// Arrays, and texture and surface objects.
#pragma once

#include <misfire/ptx/texture.h>

#include <cuda.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

namespace misfire::fake {

/// Its elements lie row after row in a device allocation whose address no call gives out.
struct Array {
  [[nodiscard]] std::size_t rows() const noexcept { return std::max<std::size_t>(descriptor.Height, 1); }
  [[nodiscard]] std::size_t slices() const noexcept { return std::max<std::size_t>(descriptor.Depth, 1); }

  CUarray handle = nullptr;
  CUcontext context = nullptr;
  CUDA_ARRAY3D_DESCRIPTOR descriptor{};
  CUdeviceptr address = 0;
  std::size_t row_bytes = 0;
  std::size_t pitch = 0;
  /// Whether it is a level of a mipmapped array, which then owns its memory.
  bool is_level = false;
};

/// Its levels follow each other in one allocation, and live as long as it does.
struct MipmappedArray {
  CUmipmappedArray handle = nullptr;
  CUcontext context = nullptr;
  std::vector<const Array*> levels;
};

/// A surface object is one too.
struct TextureObject {
  CUcontext context = nullptr;
  CUDA_RESOURCE_DESC resource{};
  CUDA_TEXTURE_DESC sampling{};
  CUDA_RESOURCE_VIEW_DESC view{};
  ptx::Texture texture;
  bool is_destroyed = false;
};

/// Programs destroy a texture object as soon as they have launched its kernel, and on a GPU that works. So a
/// destroyed one stays for kernels until its context is next seen idle.
class Textures {
 public:
  explicit Textures(std::function<bool(CUcontext)> has_work) noexcept : has_work_{std::move(has_work)} {}

  /// Handles are small numbers, as a GPU's are, but none is given out twice.
  CUtexObject create(const TextureObject& object);
  void destroy(CUtexObject handle);
  void release_all(CUcontext context);

  /// Null once it is destroyed.
  [[nodiscard]] const TextureObject* find(CUtexObject handle) const;
  [[nodiscard]] const ptx::Texture* find_for_kernel(CUtexObject handle) const;

 private:
  void forget_unused();

  std::function<bool(CUcontext)> has_work_;
  CUtexObject last_handle_ = 0;
  std::unordered_map<CUtexObject, TextureObject> objects_;
  std::unordered_map<CUcontext, std::vector<CUtexObject>> destroyed_;
};

}  // namespace misfire::fake
