#include "pocl.h"

#include "stopwatch.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <cstdlib>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>

namespace misfire::workloads {
namespace {

constexpr const char* kOpenClSource = R"(
kernel void stencil(global const float* in, global float* out) {
  const int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
  global const float* at = in + y * width + x;
  const bool is_border = x == 0 || y == 0 || x == width - 1 || y == get_global_size(1) - 1;
  out[y * width + x] = is_border ? *at : 0.5f * at[0] + 0.125f * (at[-1] + at[1] + at[-width] + at[width]);
}
kernel void product(global const float* in, global float* out) {
  local float left[16][16], right[16][16];
  const int x = get_local_id(0), y = get_local_id(1), width = get_global_size(0);
  float sum = 0;
  for (int start = 0; start < width; start += 16) {
    left[y][x] = in[get_global_id(1) * width + start + x];
    right[y][x] = in[(start + y) * width + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; ++k) sum += left[y][k] * right[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[get_global_id(1) * width + get_global_id(0)] = sum;
})";

void require_success(cl_int code) {
  if (code != CL_SUCCESS) throw std::runtime_error{"OpenCL gave error " + std::to_string(code)};
}

/// Calls `create(arguments..., &code)`, and owns what it gives.
template <class Handle, class Create, class... Arguments>
auto owned(cl_int (*release)(Handle*), Create create, Arguments... arguments) {
  cl_int code = CL_SUCCESS;
  std::unique_ptr<Handle, cl_int (*)(Handle*)> made{create(arguments..., &code), release};
  require_success(code);
  return made;
}

cl_device_id pocl_device() {
  setenv("POCL_MAX_PTHREAD_COUNT", "1", 1);
  std::array<cl_platform_id, 8> platforms{};
  clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    std::array<char, 256> name{};
    if (platform != nullptr) clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
    if (name.data() != std::string{"Portable Computing Language"}) continue;
    cl_device_id device = nullptr;
    require_success(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
    return device;
  }
  return nullptr;
}

}  // namespace

std::optional<double> seconds_on_pocl(const char* kernel, Images images) {
  cl_device_id device = pocl_device();
  if (device == nullptr) return std::nullopt;
  const auto context = owned(clReleaseContext, clCreateContext, nullptr, 1U, &device, nullptr, nullptr);
  const auto queue = owned(clReleaseCommandQueue, clCreateCommandQueue, context.get(), device, 0U);
  const char* source = kOpenClSource;
  const auto program =
      owned(clReleaseProgram, clCreateProgramWithSource, context.get(), 1U, &source, nullptr);
  require_success(clBuildProgram(program.get(), 1, &device, "", nullptr, nullptr));
  const auto function = owned(clReleaseKernel, clCreateKernel, program.get(), kernel);

  const std::array whole{static_cast<std::size_t>(images.width), static_cast<std::size_t>(images.height)};
  const std::array<std::size_t, 2> group{kTile, kTile};
  const std::size_t bytes = whole[0] * whole[1] * sizeof(float);
  const auto buffer = [&] {
    return owned(clReleaseMemObject, clCreateBuffer, context.get(), cl_mem_flags{CL_MEM_READ_WRITE}, bytes,
                 nullptr);
  };
  const std::array buffers{buffer(), buffer()};
  for (cl_uint index = 0; index < buffers.size(); ++index) {
    cl_mem argument = buffers[index].get();
    require_success(clSetKernelArg(function.get(), index, sizeof(cl_mem), static_cast<void*>(&argument)));
  }
  require_success(
      clEnqueueWriteBuffer(queue.get(), buffers[0].get(), CL_TRUE, 0, bytes, images.in, 0, nullptr, nullptr));
  double best = std::numeric_limits<double>::infinity();
  for (int run = 0; run < 4; ++run) {
    best =
        std::min(best, seconds_for([&] {
                   require_success(clEnqueueNDRangeKernel(queue.get(), function.get(), 2, nullptr,
                                                          whole.data(), group.data(), 0, nullptr, nullptr));
                   require_success(clFinish(queue.get()));
                 }));
  }
  require_success(
      clEnqueueReadBuffer(queue.get(), buffers[1].get(), CL_TRUE, 0, bytes, images.out, 0, nullptr, nullptr));
  return best;
}

}  // namespace misfire::workloads
