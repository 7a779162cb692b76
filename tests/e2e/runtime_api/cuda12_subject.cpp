// Uses libcudart.so.12 as a program from nvcc 12 does, where that differs from CUDA 13. The offsets and sizes
// are those of CUDA 12.9's headers.
#include <array>
#include <cstdio>
#include <cstring>
#include <string_view>

struct Dimensions {
  unsigned x, y, z;
};

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier): these are NVIDIA's names
extern "C" {
int cudaRuntimeGetVersion(int* version);
int cudaGetDeviceProperties_v2(void* properties, int device);
int cudaMallocManaged(void** pointer, std::size_t bytes, unsigned flags);
int cudaPointerGetAttributes(void* attributes, const void* pointer);
int cudaMemPrefetchAsync(const void* pointer, std::size_t bytes, int device, void* stream);
int cudaLaunchKernel(const void* kernel, Dimensions grid, Dimensions block, void** arguments,
                     std::size_t shared_bytes, void* stream);
int cudaThreadSynchronize();
void** __cudaRegisterFatBinary(const void* image);
void __cudaRegisterFunction(void** image, const void* host_function, const char* device_function,
                            const char* name);
void __cudaUnregisterFatBinary(void** image);
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)

namespace {

/// Room for a structure, and a pattern that shows how much of it was written.
struct Written {
  Written() { bytes.fill('#'); }

  [[nodiscard]] std::size_t size() const {
    return std::string_view{bytes.data(), bytes.size()}.find_last_not_of('#') + 1;
  }
  [[nodiscard]] int int_at(std::size_t offset) const {
    int value = 0;
    std::memcpy(&value, &bytes.at(offset), sizeof value);
    return value;
  }

  alignas(8) std::array<char, 2048> bytes{};
};

void tell_of_calls() {
  int version = 0;
  Written properties;
  Written attributes;
  void* managed = nullptr;
  std::printf("codes %d", cudaRuntimeGetVersion(&version));
  std::printf(" %d", cudaGetDeviceProperties_v2(properties.bytes.data(), 0));
  std::printf(" %d", cudaMallocManaged(&managed, 4096, 1));
  std::printf(" %d", cudaPointerGetAttributes(attributes.bytes.data(), managed));
  std::printf(" %d", cudaMemPrefetchAsync(managed, 4096, 0, nullptr));
  std::printf(" %d\n", cudaThreadSynchronize());
  std::printf("version %d\n", version);
  std::printf("properties %zu: major %d, multiprocessors %d, reserved shared memory %d\n", properties.size(),
              properties.int_at(360), properties.int_at(388), properties.int_at(720));
  std::printf("attributes %zu: type %d\n", attributes.size(), attributes.int_at(0));
}

int launch_from(const char* ptx, unsigned blocks, std::size_t shared_bytes) {
  static const char kKernel = 0;
  void** image = __cudaRegisterFatBinary(ptx);
  __cudaRegisterFunction(image, &kKernel, "idle", "idle");
  const int code = cudaLaunchKernel(&kKernel, {blocks, 1, 1}, {1, 1, 1}, nullptr, shared_bytes, nullptr);
  __cudaUnregisterFatBinary(image);
  return code;
}

}  // namespace

int main(int count, char** words) {
  if (count == 1) {
    tell_of_calls();
  } else {
    std::printf("launches %d", launch_from(words[1], 1, 0));
    std::printf(" %d", launch_from(words[1], 0, 0));
    std::printf(" %d\n", launch_from(words[1], 1, 1 << 20));
  }
}
