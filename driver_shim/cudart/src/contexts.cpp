#include "contexts.h"

#include <misfire/result_code.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <utility>

namespace misfire::cudart {
namespace {

constexpr int kMostDevices = 256;

// Threads that start together each store the same values.
std::atomic<bool> is_started{false};
std::atomic<CUresult> start_result{CUDA_SUCCESS};
std::atomic<int> driver_version{0};
std::atomic<int> devices{0};
/// Those that the runtime has retained. A handle stays the same across resets.
std::array<std::atomic<CUcontext>, kMostDevices> primaries{};

std::atomic<bool> is_forked{false};
/// How often each part of the threads' states has been forgotten.
std::atomic<unsigned> error_epoch{0};
std::atomic<unsigned> device_epoch{0};

CUresult initialise(const Driver& driver) {
  [[maybe_unused]] static const int once =
      pthread_atfork(nullptr, nullptr, [] { is_forked = is_started.load(); });
  int version = 0;
  int count = 0;
  CUresult code = driver.cuDriverGetVersion(&version);
  if (code == CUDA_SUCCESS) code = driver.cuInit(0);
  if (code == CUDA_SUCCESS) code = driver.cuDeviceGetCount(&count);
  driver_version = version;
  devices = std::min(count, kMostDevices);
  return code;
}

bool is_primary_active(Request& request, int device) {
  unsigned flags = 0;
  int is_active = 0;
  check(request.driver.cuDevicePrimaryCtxGetState(device, &flags, &is_active));
  return is_active != 0;
}

}  // namespace

ThreadState& this_thread() noexcept {
  thread_local ThreadState state;
  thread_local std::pair<unsigned, unsigned> seen;
  if (std::exchange(seen.first, error_epoch) != error_epoch) state.last_error = {};
  if (std::exchange(seen.second, device_epoch) != device_epoch) state.device = 0;
  return state;
}

CUresult start_driver(Request& request) {
  if (!is_started) {
    start_result = initialise(request.driver);
    is_started = true;
  }
  if (start_result != CUDA_SUCCESS) return start_result;
  return driver_version / 1000 < request.release ? static_cast<CUresult>(cudaErrorInsufficientDriver)
                                                 : CUDA_SUCCESS;
}

bool has_started_driver() noexcept { return is_started && !is_forked; }

void forget_errors() noexcept {
  ++error_epoch;
  if (start_result != CUDA_SUCCESS) is_started = false;
}

void forget_contexts() noexcept {
  ++error_epoch;
  ++device_epoch;
  is_started = is_forked = false;
  for (std::atomic<CUcontext>& primary : primaries) primary = nullptr;
}

int device_count() noexcept { return devices; }

void require_device(int device) { require(device >= 0 && device < devices, cudaErrorInvalidDevice); }

CUcontext primary_context(Request& request, int device) {
  require_device(device);
  std::atomic<CUcontext>& known = primaries[static_cast<std::size_t>(device)];
  if (known == nullptr || !is_primary_active(request, device)) {
    CUcontext context = nullptr;
    const CUresult code = request.driver.cuDevicePrimaryCtxRetain(&context, device);
    // After a device fault, not even a reset makes the device usable again.
    require(!is_sticky(code), cudaErrorDevicesUnavailable);
    check(code);
    known = context;
  }
  return known;
}

void ensure_context(Request& request) {
  unsigned long long ignored = 0;
  const CUresult code = request.driver.cuCtxGetId(nullptr, &ignored);
  if (is_sticky(code)) return;
  if (code != CUDA_ERROR_INVALID_CONTEXT && code != CUDA_ERROR_CONTEXT_IS_DESTROYED) return check(code);
  const std::optional<int> device =
      current_context(request) == nullptr ? this_thread().device : device_of_current_primary(request);
  // The call itself meets a context of the program's own that has ended.
  if (device) check(request.driver.cuCtxSetCurrent(primary_context(request, *device)));
}

CUcontext current_context(Request& request) {
  CUcontext context = nullptr;
  check(request.driver.cuCtxGetCurrent(&context));
  return context;
}

int current_device(Request& request) {
  CUdevice device = 0;
  const CUresult code = request.driver.cuCtxGetDevice(&device);
  if (code == CUDA_ERROR_INVALID_CONTEXT) return this_thread().device;
  check(code);
  return device;
}

std::optional<int> device_of_current_primary(Request& request) {
  CUcontext current = current_context(request);
  if (current == nullptr) return std::nullopt;
  for (int device = 0; device < devices; ++device) {
    if (primaries[static_cast<std::size_t>(device)] == current) return device;
  }
  // The program may have retained it through the driver.
  CUdevice device = 0;
  const bool is_primary = request.driver.cuCtxGetDevice(&device) == CUDA_SUCCESS &&
                          is_primary_active(request, device) && primary_context(request, device) == current;
  return is_primary ? std::optional{device} : std::nullopt;
}

}  // namespace misfire::cudart
