#include "private_interface.h"

#include <misfire/site.h>

#include <algorithm>

#include "process.h"

namespace misfire::dropin {
namespace {

/// These ask, and get on without.
constexpr std::string_view kUndemanding[] = {"libnvrtc", "libnvJitLink", "libnvvm", "libcupti"};

/// The start of a file's name, and what people call the library.
constexpr std::pair<std::string_view, std::string_view> kClosedLibraries[] = {
    {"libcublas", "cuBLAS"},     {"libcudnn", "cuDNN"},       {"libcufft", "cuFFT"},
    {"libcufile", "cuFile"},     {"libcurand", "cuRAND"},     {"libcusolver", "cuSOLVER"},
    {"libcusparse", "cuSPARSE"}, {"libcutensor", "cuTENSOR"}, {"libnccl", "NCCL"},
    {"libnpp", "NPP"},           {"libnvinfer", "TensorRT"},  {"libnvjpeg", "nvJPEG"}};

}  // namespace

void refuse_private_interface(const Call& call, bool was_looked_up) {
  std::string file = site_name({.address = call.site.address});
  file.erase(std::min(file.rfind('+'), file.size()));
  const auto is_caller = [&](std::string_view start) { return file.starts_with(start); };
  if (std::ranges::any_of(kUndemanding, is_caller)) return;

  const std::string needs =
      ", which needs the driver's undocumented interface (cuGetExportTable). The fake does not imitate "
      "that: ";
  const std::string on_gpu = "run it on a GPU, with --driver real.";
  const auto* closed = std::ranges::find_if(kClosedLibraries, is_caller,
                                            &std::pair<std::string_view, std::string_view>::first);
  if (closed != std::end(kClosedLibraries)) {
    tell_of_refusal("this program uses " + std::string{closed->second} + " (" + file + ")" + needs + on_gpu,
                    detail::Remark::refused_library);
  } else if (is_caller("libcudart")) {
    tell_of_refusal("this program has loaded NVIDIA's " + file + " in place of Misfire's" + needs +
                        "have it load the library by its usual name, or " + on_gpu,
                    detail::Remark::refused_library);
  } else {
    tell_of_refusal("this program uses the CUDA Runtime API through a static cudart in " + file + needs +
                        "link it again under 'misfire build -- COMMAND', or " + on_gpu,
                    was_looked_up ? detail::Remark::refused_library : detail::Remark::refusal);
  }
}

}  // namespace misfire::dropin
