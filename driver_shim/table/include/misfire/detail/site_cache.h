// Remembers what was worked out about a return address, since dladdr searches a whole symbol table.
#pragma once

#include <link.h>
#include <misfire/detail/mutex.h>

#include <memory>
#include <unordered_map>

namespace misfire::detail {

/// Safe to use from any thread. It takes the dynamic linker's locks, but never under its own.
template <class Value>
class SiteCache {
 public:
  /// Calls `describe` unless the address is known.
  template <class Describe>
  [[nodiscard]] std::shared_ptr<const Value> get(const void* address, Describe describe) {
    const unsigned long long unloads = count_unloads();
    MutexLock lock{mutex_};
    if (const auto found = known_.find(address); found != known_.end() && found->second.unloads == unloads) {
      return found->second.value;
    }
    lock.unlock();
    auto value = std::make_shared<const Value>(describe());
    lock.lock();
    known_[address] = {unloads, value};
    return value;
  }

 private:
  struct Known {
    /// After an unload, another library may have the address.
    unsigned long long unloads = 0;
    std::shared_ptr<const Value> value;
  };

  static unsigned long long count_unloads() noexcept {
    unsigned long long unloads = 0;
    dl_iterate_phdr(
        [](dl_phdr_info* object, std::size_t /*size*/, void* count) {
          *static_cast<unsigned long long*>(count) = object->dlpi_subs;
          return 1;
        },
        &unloads);
    return unloads;
  }

  Mutex mutex_;
  std::unordered_map<const void*, Known> known_ MISFIRE_GUARDED_BY(mutex_);
};

}  // namespace misfire::detail
