// The program's own resources, whose lives graphs can extend.
#pragma once

#include "base/registry.h"

#include <functional>
#include <map>

namespace misfire::fake {

/// Sharing its ownership keeps a user object from being destroyed.
using UserObjectHold = std::shared_ptr<const void>;

/// The references that one owner has to one user object.
struct References {
  void add(UserObjectHold object, std::uint64_t added) {
    hold = std::move(object);
    count += added;
  }

  UserObjectHold hold;  ///< null if the count is 0
  std::uint64_t count = 0;
};

/// Ordered, so that destructors run in the same order each time.
using UserObjectReferences = std::map<CUuserObject, References>;

struct UserObject {
  CUuserObject handle = nullptr;
  std::weak_ptr<const void> life;
  References of_program;
};

class UserObjects {
 public:
  using Handles = Registry<UserObject, 0x63>;

  UserObjects(Callers& callers, ReleasedObjects& released)
      : handles_{std::make_shared<Handles>(callers, released)} {}

  /// When the last hold goes, the handle ends and `on_end` is called, under the lock. An object that is still
  /// held when the fake itself ends is abandoned.
  [[nodiscard]] CUuserObject create(std::uint64_t references, std::function<void()> on_end);
  [[nodiscard]] const Handles& handles() const noexcept { return *handles_; }

 private:
  std::shared_ptr<Handles> handles_;
};

}  // namespace misfire::fake
