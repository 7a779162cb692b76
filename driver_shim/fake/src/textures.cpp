#include "textures.h"

#include "request.h"

namespace misfire::fake {

CUresult set_format(Request& request, ptx::Texture& texture, CUarray_format format, unsigned channels) {
  using Number = ptx::Texture::Number;
  if (channels != 1 && channels != 2 && channels != 4) {
    return request.fail(CUDA_ERROR_INVALID_VALUE,
                        "an element has 1, 2 or 4 channels, not " + std::to_string(channels));
  }
  const auto set = [&](Number number, unsigned bytes) {
    texture.number = number;
    texture.channel_bytes = bytes;
    texture.channels = channels;
    return CUDA_SUCCESS;
  };
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8: return set(Number::unsigned_integer, 1);
    case CU_AD_FORMAT_UNSIGNED_INT16: return set(Number::unsigned_integer, 2);
    case CU_AD_FORMAT_UNSIGNED_INT32: return set(Number::unsigned_integer, 4);
    case CU_AD_FORMAT_SIGNED_INT8: return set(Number::signed_integer, 1);
    case CU_AD_FORMAT_SIGNED_INT16: return set(Number::signed_integer, 2);
    case CU_AD_FORMAT_SIGNED_INT32: return set(Number::signed_integer, 4);
    case CU_AD_FORMAT_HALF: return set(Number::floating, 2);
    case CU_AD_FORMAT_FLOAT: return set(Number::floating, 4);
    default: break;
  }
  // The packed, planar and compressed formats start here.
  if (format >= CU_AD_FORMAT_UNORM_INT_101010_2) return request.unmodelled("array format " + hex(format));
  return request.fail(CUDA_ERROR_INVALID_VALUE, hex(format) + " is not an array format");
}

CUtexObject Textures::create(const TextureObject& object, const Scheduler& scheduler) {
  forget_unused(scheduler);
  return objects_.emplace(++last_handle_, object).first->first;
}

void Textures::destroy(CUtexObject handle, const Scheduler& scheduler) {
  if (find(handle) == nullptr) return;
  TextureObject& object = objects_.at(handle);
  destroyed_[object.context].push_back(handle);
  object.is_destroyed = true;
  forget_unused(scheduler);
}

void Textures::release_all(CUcontext context) {
  std::erase_if(objects_, [&](const auto& item) { return item.second.context == context; });
  destroyed_.erase(context);
}

const TextureObject* Textures::find(CUtexObject handle) const {
  const auto found = objects_.find(handle);
  return found == objects_.end() || found->second.is_destroyed ? nullptr : &found->second;
}

const ptx::Texture* Textures::find_for_kernel(CUtexObject handle) const {
  const auto found = objects_.find(handle);
  return found == objects_.end() ? nullptr : &found->second.texture;
}

void Textures::forget_unused(const Scheduler& scheduler) {
  for (auto& [context, handles] : destroyed_) {
    if (scheduler.has_work(context)) continue;
    for (const CUtexObject handle : handles) objects_.erase(handle);
    handles.clear();
  }
}

}  // namespace misfire::fake
