#include "code/textures.h"

namespace misfire::fake {

CUtexObject Textures::create(const TextureObject& object) {
  forget_unused();
  return objects_.emplace(++last_handle_, object).first->first;
}

void Textures::destroy(CUtexObject handle) {
  if (find(handle) == nullptr) return;
  TextureObject& object = objects_.at(handle);
  destroyed_[object.context].push_back(handle);
  object.is_destroyed = true;
  forget_unused();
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

void Textures::forget_unused() {
  for (auto& [context, handles] : destroyed_) {
    if (has_work_(context)) continue;
    for (const CUtexObject handle : handles) objects_.erase(handle);
    handles.clear();
  }
}

}  // namespace misfire::fake
