// Gives objects their handles.
#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>

namespace misfire::fake {

/// A handle is a tag and a counter. None is given out twice, so a stale one never finds a newer object.
template <class Object, std::uint8_t tag>
class Registry {
 public:
  using Handle = decltype(Object::handle);

  const std::shared_ptr<Object>& create() {
    auto object = std::make_shared<Object>();
    object->handle = reinterpret_cast<Handle>(kBase + kStep * ++issued_);
    const Handle handle = object->handle;
    return live_.emplace(handle, std::move(object)).first->second;
  }

  [[nodiscard]] Object* find(Handle handle) const {
    const auto found = live_.find(handle);
    return found == live_.end() ? nullptr : found->second.get();
  }

  [[nodiscard]] bool was_issued(Handle handle) const noexcept {
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(handle) - kBase;
    return offset != 0 && offset % kStep == 0 && offset / kStep <= issued_;
  }

  void erase(Handle handle) { live_.erase(handle); }

  template <class Predicate>
  void erase_if(Predicate matches) {
    std::erase_if(live_, [&](const auto& item) { return matches(*item.second); });
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& item : live_) visit(*item.second);
  }

  [[nodiscard]] std::size_t size() const noexcept { return live_.size(); }

 private:
  static constexpr std::uintptr_t kBase = std::uintptr_t{tag} << 48;
  /// Handles look like aligned pointers, since some programs keep flags in the low bits.
  static constexpr std::uintptr_t kStep = 16;

  std::uintptr_t issued_ = 0;
  std::unordered_map<Handle, std::shared_ptr<Object>> live_;
};

}  // namespace misfire::fake
