// misfire doctor
#include "base/failure.h"
#include "commands/commands.h"
#include "launch/libraries.h"

#include <fmt/format.h>
#include <misfire/loader.h>
#include <misfire/version.h>

namespace misfire::cli {
namespace {

void print_line(std::string_view label, const std::string& text) {
  fmt::print(stderr, "{:<13}{}\n", label, text);
}

/// Gives how many there are.
int describe_devices(const Driver& driver) {
  int count = 0;
  if (driver.cuDeviceGetCount(&count) != CUDA_SUCCESS) return 0;
  for (CUdevice device = 0; device < count; ++device) {
    char name[256] = "";
    std::size_t bytes = 0;
    int major = 0;
    int minor = 0;
    const bool is_known = driver.cuDeviceGetName(name, sizeof name, device) == CUDA_SUCCESS &&
                          driver.cuDeviceTotalMem(&bytes, device) == CUDA_SUCCESS &&
                          driver.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                                                      device) == CUDA_SUCCESS &&
                          driver.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                                                      device) == CUDA_SUCCESS;
    print_line(
        fmt::format("  device {}", device),
        is_known ? fmt::format("{}, sm_{}{}, {} MiB", name, major, minor, bytes >> 20) : "does not answer");
  }
  return count;
}

/// Gives whether programs can run on it.
bool describe_driver(std::string_view label, std::filesystem::path (*find)()) {
  try {
    const std::string path = find();
    const auto driver = load_driver({.library = path});
    if (!driver) throw Failure{driver.error().message};
    int version = 0;
    const bool has_version = driver->cuDriverGetVersion(&version) == CUDA_SUCCESS;
    print_line(label,
               has_version ? fmt::format("{}, CUDA {}.{}", path, version / 1000, version % 1000 / 10) : path);
    return describe_devices(*driver) > 0;
  } catch (const Failure& failure) {
    print_line(label, std::string{"not usable: "} + failure.what());
    return false;
  }
}

}  // namespace

int doctor() {
  print_line("misfire", MISFIRE_VERSION_STRING);
  // The real one first: once the drop-in is loaded, it answers to the same name.
  const bool has_real = describe_driver("real driver", find_real_driver);
  const bool has_dropin = describe_driver("drop-in", find_dropin);
  print_line("ready for", !has_dropin ? "nothing: build or install Misfire again"
                          : has_real  ? "--driver fake and --driver real"
                                      : "--driver fake");
  return has_dropin ? 0 : Failure::kOwn;
}

}  // namespace misfire::cli
