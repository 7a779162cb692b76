// Errors, versions, the choice of a device, and the calls on streams and events that are not just passed on.
#include <span>
#include <utility>

#include "bind.h"
#include "contexts.h"

namespace misfire::cudart {
namespace {

/// The library for CUDA 12 answers as the last one of that line does.
int runtime_version(const Request& request) { return request.release == 12 ? 12090 : CUDART_VERSION; }

void peek_at_last_error(Request& request) {
  check(start_driver(request));
  check(this_thread().last_error.code);
}

void take_last_error(Request& request) {
  check(start_driver(request));
  check(std::exchange(this_thread().last_error.code, CUDA_SUCCESS));
}

void get_runtime_version(Request& request, int* version) { given(version) = runtime_version(request); }

void find_entry_point_as_of(Request& request, const char* name, void** function, unsigned version,
                            unsigned long long flags, cudaDriverEntryPointQueryResult* status) {
  if (flags == cudaEnableDefault && info(request.entry).per_thread) flags = cudaEnablePerThreadDefaultStream;
  check(request.driver.cuGetProcAddress(name, function, static_cast<int>(version), flags,
                                        reinterpret_cast<CUdriverProcAddressQueryResult*>(status)));
}

void find_entry_point(Request& request, const char* name, void** function, unsigned long long flags,
                      cudaDriverEntryPointQueryResult* status) {
  int version = 0;
  check(request.driver.cuDriverGetVersion(&version));
  find_entry_point_as_of(request, name, function,
                         static_cast<unsigned>(std::min(version, runtime_version(request))), flags, status);
}

void count_devices(Request& /*request*/, int* count) { given(count) = device_count(); }

void get_device(Request& request, int* device) { given(device) = current_device(request); }

void set_device(Request& request, int device) {
  check(request.driver.cuCtxSetCurrent(primary_context(request, device)));
  this_thread().device = device;
}

void set_valid_devices(Request& /*request*/, int* list, int count) {
  require(count >= 0 && count <= device_count() && (count == 0 || list != nullptr));
  for (const int device : std::span{list, static_cast<std::size_t>(count)}) require_device(device);
  if (count != 0) this_thread().device = list[0];
}

void set_flags_of(Request& request, int device, unsigned flags) {
  const unsigned schedule = flags & cudaDeviceScheduleMask;
  require((flags & ~unsigned{cudaDeviceMask}) == 0 && (schedule & (schedule - 1)) == 0);
  // A primary context always maps host memory, and the driver refuses to be told so.
  check(request.driver.cuDevicePrimaryCtxSetFlags(device, flags & ~unsigned{cudaDeviceMapHost}));
}

void init_device(Request& request, int device, unsigned device_flags, unsigned flags) {
  require_device(device);
  if ((flags & cudaInitDeviceFlagsAreValid) != 0) set_flags_of(request, device, device_flags);
  primary_context(request, device);
}

void set_device_flags(Request& request, unsigned flags) {
  require(current_context(request) == nullptr || device_of_current_primary(request),
          cudaErrorIncompatibleDriverContext);
  set_flags_of(request, current_device(request), flags);
  ensure_context(request);
}

void get_device_flags(Request& request, unsigned* output) {
  unsigned& flags = given(output);
  const CUresult code = request.driver.cuCtxGetFlags(&flags);
  if (code != CUDA_ERROR_INVALID_CONTEXT) return check(code);
  int is_active = 0;
  check(request.driver.cuDevicePrimaryCtxGetState(current_device(request), &flags, &is_active));
  flags |= cudaDeviceMapHost;
}

/// On a thread that has no primary context current, it does nothing.
void reset_device(Request& request) {
  if (const std::optional<int> device = device_of_current_primary(request))
    check(request.driver.cuDevicePrimaryCtxReset(*device));
}

void enable_peer(Request& request, int peer, unsigned flags) {
  check(request.driver.cuCtxEnablePeerAccess(primary_context(request, peer), flags));
}

void disable_peer(Request& request, int peer) {
  check(request.driver.cuCtxDisablePeerAccess(primary_context(request, peer)));
}

void create_stream(Request& request, cudaStream_t* stream) {
  check(request.driver.cuStreamCreate(stream, CU_STREAM_DEFAULT));
}

void create_event(Request& request, cudaEvent_t* event) {
  check(request.driver.cuEventCreate(event, CU_EVENT_DEFAULT));
}

void get_elapsed_time(Request& request, float* milliseconds, cudaEvent_t /*start*/, cudaEvent_t /*end*/) {
  require(milliseconds != nullptr);
  check(forward(request));
}

/// No profiler listens to this library, and a double is the same on the host and on the device.
void do_nothing(Request& /*request*/, void* /*number*/) {}

}  // namespace

void bind_device_calls(Bindings& bindings) {
  using enum RuntimeEntry;
  bindings.bind<peek_at_last_error, PeekAtLastError>();
  bindings.bind<take_last_error, GetLastError>();
  bindings.bind<get_runtime_version, RuntimeGetVersion>();
  bindings.bind<find_entry_point_as_of, GetDriverEntryPointByVersion>();
  bindings.bind<find_entry_point, GetDriverEntryPoint>();
  bindings.bind<count_devices, GetDeviceCount>();
  bindings.bind<get_device, GetDevice>();
  bindings.bind<set_device, SetDevice>();
  bindings.bind<set_valid_devices, SetValidDevices>();
  bindings.bind<init_device, InitDevice>();
  bindings.bind<set_device_flags, SetDeviceFlags>();
  bindings.bind<get_device_flags, GetDeviceFlags>();
  bindings.bind<reset_device, DeviceReset, ThreadExit_of_12>();
  bindings.bind<enable_peer, DeviceEnablePeerAccess>();
  bindings.bind<disable_peer, DeviceDisablePeerAccess>();
  bindings.bind<create_stream, StreamCreate>();
  bindings.bind<create_event, EventCreate>();
  bindings.bind<get_elapsed_time, EventElapsedTime>();
  bindings.bind<do_nothing, ProfilerStart, ProfilerStop, SetDoubleForDevice_of_12, SetDoubleForHost_of_12>();
}

}  // namespace misfire::cudart
