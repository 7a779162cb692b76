#include "installation.h"

#include <dlfcn.h>

#include <stdexcept>

namespace misfire::detail {

const misfire_control& redirected_control() {
  static const misfire_control& control = []() -> const misfire_control& {
    void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void* find = driver != nullptr ? dlsym(driver, "cuMisfireControl") : nullptr;
    if (find == nullptr)
      throw std::runtime_error{
          "misfire::redirect has been bypassed: this process's libcuda.so.1 is not Misfire's"};
    return *reinterpret_cast<decltype(&cuMisfireControl)>(find)(MISFIRE_CONTROL_VERSION);
  }();
  return control;
}

std::filesystem::path find_command() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&find_command), &self);
  const std::filesystem::path folder = std::filesystem::canonical(self.dli_fname).parent_path();
  const std::filesystem::path installed = folder / MISFIRE_INSTALLED_COMMAND / "misfire";
  return (std::filesystem::exists(installed) ? installed : folder / "../../bin/misfire").lexically_normal();
}

}  // namespace misfire::detail
