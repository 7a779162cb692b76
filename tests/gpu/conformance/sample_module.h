// What the tests of modules, libraries and links share. The sample is tests/support/images/sample.ptx.
#pragma once

#include "harness.h"
#include "support/images/images.h"

#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <string>

namespace misfire::conformance {

inline std::string ptx_with(const char* declarations) {
  return std::string{".version 8.0\n.target sm_75\n.address_size 64\n"} + declarations;
}

inline std::string bytes_of(embedded::Image image) {
  return {reinterpret_cast<const char*>(image.data()), image.size()};
}

inline CUmodule module_from(const Driver& cu, const void* image) {
  CUmodule module = nullptr;
  SUCCEEDS(cu.cuModuleLoadData(&module, image));
  return module;
}

inline CUfunction function_in(const Driver& cu, CUmodule module, const char* name = "scale") {
  CUfunction function = nullptr;
  SUCCEEDS(cu.cuModuleGetFunction(&function, module, name));
  return function;
}

inline CUdeviceptr global_in(const Driver& cu, CUmodule module, const char* name) {
  CUdeviceptr address = 0;
  SUCCEEDS(cu.cuModuleGetGlobal(&address, nullptr, module, name));
  return address;
}

inline int attribute_of(const Driver& cu, CUfunction function, CUfunction_attribute attribute) {
  int value = -7;
  SUCCEEDS(cu.cuFuncGetAttribute(&value, attribute, function));
  return value;
}

/// Gives counter * factors[2] + 1, which at first is 36.
inline unsigned run_scale(const Gpu& gpu, CUfunction scale) {
  unsigned char index = 2;
  CUdeviceptr out = gpu.buffer;
  unsigned short addend = 1;
  void* parameters[] = {&index, &out, &addend};
  SUCCEEDS(gpu.cu.cuMemsetD32(out, 0, 1));
  SUCCEEDS(gpu.launch(scale, nullptr, parameters));
  return gpu.read(out);
}

struct ImageFile {
  explicit ImageFile(const std::string& bytes) { std::ofstream{path, std::ios::binary} << bytes; }
  ImageFile(const ImageFile&) = delete;
  ImageFile& operator=(const ImageFile&) = delete;
  ~ImageFile() { std::remove(path.c_str()); }

  const std::string path = testing::TempDir() + "misfire-image-" + std::to_string(getpid());
};

}  // namespace misfire::conformance
