// Gives objects their handles.
#pragma once

#include "base/released_objects.h"

#include <cstdint>
#include <memory>
#include <unordered_map>

namespace misfire::fake {

/// A handle is a tag and a counter. None is given out twice, so a stale one never finds a newer object.
template <class Object, std::uint8_t tag>
class Registry {
 public:
  using Handle = decltype(Object::handle);

  Registry(Callers& callers, ReleasedObjects& released) noexcept : callers_{callers}, released_{released} {}

  const std::shared_ptr<Object>& create() {
    auto object = std::make_shared<Object>();
    object->handle = reinterpret_cast<Handle>(kBase + kStep * ++issued_);
    const Handle handle = object->handle;
    return live_.emplace(handle, Live{std::move(object), callers_.current()}).first->second.object;
  }

  [[nodiscard]] Object* find(Handle handle) const {
    const auto found = live_.find(handle);
    return found == live_.end() ? nullptr : found->second.object.get();
  }

  [[nodiscard]] bool was_issued(Handle handle) const noexcept {
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(handle) - kBase;
    return offset != 0 && offset % kStep == 0 && offset / kStep <= issued_;
  }

  void erase(Handle handle) {
    if (const auto found = live_.find(handle); found != live_.end()) erase(found);
  }

  template <class Predicate>
  void erase_if(Predicate matches) {
    for (auto item = live_.begin(); item != live_.end();)
      item = matches(*item->second.object) ? erase(item) : std::next(item);
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& item : live_) visit(*item.second.object);
  }

  [[nodiscard]] std::size_t size() const noexcept { return live_.size(); }

 protected:
  Callers& callers_;

 private:
  static constexpr std::uintptr_t kBase = std::uintptr_t{tag} << 48;
  /// Handles look like aligned pointers, since some programs keep flags in the low bits.
  static constexpr std::uintptr_t kStep = 16;

  struct Live {
    std::shared_ptr<Object> object;
    Actor created;
  };
  using Map = std::unordered_map<Handle, Live>;

  auto erase(typename Map::iterator item) {
    released_.add({.address = reinterpret_cast<std::uintptr_t>(item->first),
                   .created = item->second.created,
                   .released = callers_.current()});
    return live_.erase(item);
  }

  ReleasedObjects& released_;
  std::uintptr_t issued_ = 0;
  Map live_;
};

}  // namespace misfire::fake
