#include "graphs/user_object.h"

namespace misfire::fake {

CUuserObject UserObjects::create(std::uint64_t references, std::function<void()> on_end) {
  UserObject& object = *handles_->create();
  auto end = [all = std::weak_ptr{handles_}, handle = object.handle, tell = std::move(on_end)](const void*) {
    if (const auto handles = all.lock()) {
      handles->erase(handle);
      tell();
    }
  };
  object.of_program.add(UserObjectHold{&object, std::move(end)}, references);
  object.life = object.of_program.hold;
  return object.handle;
}

}  // namespace misfire::fake
