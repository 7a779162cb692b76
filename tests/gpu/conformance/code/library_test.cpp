#include "gpu/conformance/sample_module.h"

#include <cstring>

namespace misfire::conformance {
namespace {

CUlibrary library_from(const Driver& cu, const void* image) {
  CUlibrary library = nullptr;
  SUCCEEDS(cu.cuLibraryLoadData(&library, image, nullptr, nullptr, 0, nullptr, nullptr, 0));
  return library;
}

CUkernel kernel_in(const Driver& cu, CUlibrary library, const char* name = "scale") {
  CUkernel kernel = nullptr;
  SUCCEEDS(cu.cuLibraryGetKernel(&kernel, library, name));
  return kernel;
}

CUfunction as_function(CUkernel kernel) { return reinterpret_cast<CUfunction>(kernel); }

CONFORMANCE(Libraries, LoadWithNoContextAndRunInEachWithItsOwnVariables) {
  SUCCEEDS(cu.cuInit(0));
  CUlibrary library = library_from(cu, embedded::zstd_fatbin().data());
  CUkernel kernel = kernel_in(cu, library);
  CUfunction function = nullptr;
  CUmodule module = nullptr;
  CUdeviceptr counter = 0;
  ANSWERS(cu.cuKernelGetFunction(&function, kernel), CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(cu.cuLibraryGetModule(&module, library), CUDA_ERROR_INVALID_CONTEXT);
  ANSWERS(cu.cuLibraryGetGlobal(&counter, nullptr, library, "counter"), CUDA_ERROR_INVALID_CONTEXT);

  const Gpu first{cu};
  SUCCEEDS(cu.cuLibraryGetGlobal(&counter, nullptr, library, "counter"));
  SUCCEEDS(cu.cuMemsetD32(counter, 2, 1));
  SUCCEEDS(cu.cuKernelGetFunction(&function, kernel));
  ANSWERS(run_scale(first, function), 11);
  const Gpu second{cu};
  ANSWERS(run_scale(second, as_function(kernel)), 36);
  SUCCEEDS(cu.cuCtxDestroy(second.context));
  ANSWERS(run_scale(first, as_function(kernel)), 11);
  SUCCEEDS(cu.cuLibraryUnload(library));
}

CONFORMANCE(Libraries, OwnTheirModulesAndKernels) {
  const Gpu gpu{cu};
  const ImageFile file{bytes_of(embedded::lz4_fatbin())};
  CUlibrary library = nullptr;
  SUCCEEDS(cu.cuLibraryLoadFromFile(&library, file.path.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  unsigned count = 0;
  CUkernel kernel = nullptr;
  SUCCEEDS(cu.cuLibraryGetKernelCount(&count, library));
  ANSWERS(count, 1);
  SUCCEEDS(cu.cuLibraryEnumerateKernels(&kernel, 1, library));
  HOLDS(kernel == kernel_in(cu, library));

  CUlibrary owner = nullptr;
  const char* name = "";
  std::size_t offset = 0;
  SUCCEEDS(cu.cuKernelGetLibrary(&owner, kernel));
  HOLDS(owner == library);
  SUCCEEDS(cu.cuKernelGetName(&name, kernel));
  ANSWERS(std::strcmp(name, "scale"), 0);
  SUCCEEDS(cu.cuKernelGetParamInfo(kernel, 2, &offset, nullptr));
  ANSWERS(offset, 16);

  CUmodule module = nullptr;
  CUfunction function = nullptr;
  SUCCEEDS(cu.cuLibraryGetModule(&module, library));
  SUCCEEDS(cu.cuKernelGetFunction(&function, kernel));
  HOLDS(function == function_in(cu, module));
  ANSWERS(cu.cuModuleUnload(module), CUDA_ERROR_NOT_PERMITTED);
  ANSWERS(cu.cuFuncGetName(&name, as_function(kernel)), CUDA_ERROR_INVALID_HANDLE);
  ANSWERS(cu.cuLibraryGetKernel(&kernel, library, "absent"), CUDA_ERROR_NOT_FOUND);
}

CONFORMANCE(Libraries, ShareManagedVariablesWithTheHostAndAllContexts) {
  SUCCEEDS(cu.cuInit(0));
  const std::string text =
      ptx_with(".visible .global .attribute(.managed) .u32 both = 3; .visible .global .u32 own;");
  CUlibrary library = library_from(cu, text.c_str());
  CUdeviceptr managed = 0;
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  SUCCEEDS(cu.cuLibraryGetManaged(&managed, &bytes, library, "both"));
  ANSWERS(bytes, 4);
  const Gpu gpu{cu};
  SUCCEEDS(cu.cuLibraryGetGlobal(&address, nullptr, library, "both"));
  ASSERT_TRUE(address == managed && managed != 0);
  auto* on_host = reinterpret_cast<unsigned*>(managed);
  ANSWERS(*on_host, 3);
  SUCCEEDS(gpu.store(managed, 9));
  SUCCEEDS(cu.cuCtxSynchronize());
  ANSWERS(*on_host, 9);
  ANSWERS(cu.cuLibraryGetManaged(&address, &bytes, library, "own"), CUDA_ERROR_NOT_FOUND);
}

CONFORMANCE(Libraries, FindABadImageOnlyWhenItIsUsed) {
  const Gpu gpu{cu};
  CUkernel kernel = nullptr;
  CUlibrary library = nullptr;
  const auto look_up = [&](const std::string& image) {
    return cu.cuLibraryGetKernel(&kernel, library_from(cu, image.c_str()), "k");
  };
  ANSWERS(look_up("junk"), CUDA_ERROR_INVALID_IMAGE);
  ANSWERS(look_up(ptx_with(".entry k() { bogus; }")), CUDA_ERROR_INVALID_PTX);
  ANSWERS(look_up(bytes_of(embedded::foreign_cubin())), CUDA_ERROR_NO_BINARY_FOR_GPU);
  ANSWERS(look_up(bytes_of(embedded::foreign_fatbin())), CUDA_ERROR_NO_BINARY_FOR_GPU);
  ANSWERS(cu.cuLibraryLoadData(&library, nullptr, nullptr, nullptr, 0, nullptr, nullptr, 0),
          CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuLibraryLoadFromFile(&library, "no-such-file.ptx", nullptr, nullptr, 0, nullptr, nullptr, 0),
          CUDA_ERROR_FILE_NOT_FOUND);
  ANSWERS(cu.cuLibraryUnload(nullptr), CUDA_ERROR_INVALID_HANDLE);
}

CONFORMANCE(Libraries, AFunctionsOwnAttributeGoesBeforeItsKernels) {
  constexpr auto kDynamic = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  const Gpu gpu{cu};
  CUkernel kernel = kernel_in(cu, library_from(cu, kKernels), "nothing");
  CUfunction function = nullptr;
  int value = 0;
  SUCCEEDS(cu.cuKernelSetAttribute(kDynamic, 60000, kernel, 0));
  SUCCEEDS(cu.cuKernelSetCacheConfig(kernel, CU_FUNC_CACHE_PREFER_L1, 0));
  SUCCEEDS(cu.cuOccupancyMaxActiveBlocksPerMultiprocessor(&value, as_function(kernel), 32, 20000));
  ANSWERS(value, 1);
  SUCCEEDS(cu.cuKernelGetFunction(&function, kernel));
  ANSWERS(attribute_of(cu, function, kDynamic), 60000);

  SUCCEEDS(cu.cuFuncSetAttribute(function, kDynamic, 50000));
  SUCCEEDS(cu.cuKernelSetAttribute(kDynamic, 70000, kernel, 0));
  ANSWERS(attribute_of(cu, function, kDynamic), 50000);
  SUCCEEDS(cu.cuKernelGetAttribute(&value, kDynamic, kernel, 0));
  ANSWERS(value, 70000);
  ANSWERS(cu.cuKernelGetAttribute(&value, kDynamic, kernel, 99), CUDA_ERROR_INVALID_DEVICE);
}

CONFORMANCE(Waits, LoadingAModuleAndTheFirstUseOfALibraryWait) {
  const Gpu gpu{cu};
  const auto query = [&] { return cu.cuStreamQuery(gpu.non_blocking); };
  gpu.occupy(gpu.non_blocking);
  HOLDS(module_from(cu, kKernels) != nullptr);
  SUCCEEDS(query());

  gpu.occupy(gpu.non_blocking);
  CUkernel kernel = kernel_in(cu, library_from(cu, kKernels), "nothing");
  ANSWERS(query(), CUDA_ERROR_NOT_READY);
  SUCCEEDS(gpu.launch(as_function(kernel), gpu.blocking));
  SUCCEEDS(query());
  gpu.occupy(gpu.non_blocking);
  SUCCEEDS(gpu.launch(as_function(kernel), gpu.blocking));
  ANSWERS(query(), CUDA_ERROR_NOT_READY);
}

CONFORMANCE(Libraries, CanBeFirstUsedUnderCapture) {
  const Gpu gpu{cu};
  CUgraph graph = nullptr;
  SUCCEEDS(cu.cuStreamBeginCapture(gpu.blocking, CU_STREAM_CAPTURE_MODE_GLOBAL));
  SUCCEEDS(gpu.launch(as_function(kernel_in(cu, library_from(cu, kKernels), "nothing")), gpu.blocking));
  SUCCEEDS(cu.cuStreamEndCapture(gpu.blocking, &graph));
}

CONFORMANCE(AfterATrap, LibrariesStillLoadAndUnload) {
  const Gpu gpu{cu};
  gpu.trap();
  CUlibrary library = library_from(cu, kKernels);
  CUkernel kernel = kernel_in(cu, library, "nothing");
  const char* name = nullptr;
  CUfunction function = nullptr;
  CUlinkState state = nullptr;
  SUCCEEDS(cu.cuKernelGetName(&name, kernel));
  ANSWERS(cu.cuKernelGetFunction(&function, kernel), CUDA_ERROR_LAUNCH_FAILED);
  ANSWERS(cu.cuFuncGetName(&name, gpu.nothing), CUDA_ERROR_LAUNCH_FAILED);
  ANSWERS(cu.cuLinkCreate(0, nullptr, nullptr, &state), CUDA_ERROR_LAUNCH_FAILED);
  SUCCEEDS(cu.cuLibraryUnload(library));
}

}  // namespace
}  // namespace misfire::conformance
