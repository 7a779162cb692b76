#include "gpu/conformance/sample_module.h"

#include <cstring>
#include <set>

namespace misfire::conformance {
namespace {

CONFORMANCE(Images, FatbinsRunHoweverTheyAreCompressed) {
  constexpr std::size_t kCompressionByte = 57;
  const Gpu gpu{cu};
  for (const auto& [image, compression] : {std::pair{embedded::plain_fatbin(), 0x00},
                                           {embedded::lz4_fatbin(), 0x20},
                                           {embedded::zstd_fatbin(), 0x80}}) {
    ANSWERS(image[kCompressionByte], compression);
    ANSWERS(run_scale(gpu, function_in(cu, module_from(cu, image.data()))), 36);
  }
}

CONFORMANCE(Images, ComeFromFilesButAWrapperIsNoFatBinary) {
  const Gpu gpu{cu};
  const ImageFile file{bytes_of(embedded::zstd_fatbin())};
  CUmodule module = nullptr;
  SUCCEEDS(cu.cuModuleLoad(&module, file.path.c_str()));
  ANSWERS(run_scale(gpu, function_in(cu, module)), 36);
  const embedded::Wrapper wrapper{.fatbin = embedded::zstd_fatbin().data()};
  ANSWERS(cu.cuModuleLoadFatBinary(&module, &wrapper), CUDA_ERROR_INVALID_IMAGE);
}

CONFORMANCE(Images, MachineCodeWithLineInformationRuns) {
  const Gpu gpu{cu};
  ANSWERS(run_scale(gpu, function_in(cu, module_from(cu, embedded::cubin_with_ptx().data()))), 36);
}

CONFORMANCE(Images, MachineCodeOfAUnitThatWasLinkedTwiceRuns) {
  const Gpu gpu{cu};
  CUfunction twice = function_in(cu, module_from(cu, embedded::cubin_linked_twice().data()), "twice");
  CUdeviceptr word = gpu.buffer;
  std::array<void*, 1> parameters{&word};
  SUCCEEDS(gpu.store(word, 21));
  SUCCEEDS(gpu.launch(twice, nullptr, parameters.data()));
  ANSWERS(gpu.read(word), 42);
}

CONFORMANCE(Images, MachineCodeShowsItsKernelsAndVariables) {
  const Gpu gpu{cu};
  for (const embedded::Image image :
       {embedded::cubin(), embedded::cubin_with_ptx(), embedded::machine_code_fatbin()}) {
    CUmodule module = module_from(cu, image.data());
    CUfunction scale = function_in(cu, module);
    std::size_t offset = 0;
    std::size_t bytes = 0;
    SUCCEEDS(cu.cuFuncGetParamInfo(scale, 1, &offset, &bytes));
    ANSWERS(offset, 8);
    ANSWERS(bytes, 8);
    ANSWERS(attribute_of(cu, scale, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), 256);
    ANSWERS(attribute_of(cu, scale, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES), 400);
    ANSWERS(gpu.read(global_in(cu, module, "counter")), 7);
    ANSWERS(gpu.read(global_in(cu, module, "factors") + 8), 5);
    ANSWERS(gpu.read(global_in(cu, module, "zeros") + 252), 0);
  }
}

CONFORMANCE(Images, MalformedOnesHaveTheirOwnCodes) {
  const Gpu gpu{cu};
  CUmodule module = nullptr;
  const auto load = [&](const std::string& image) { return cu.cuModuleLoadData(&module, image.c_str()); };
  ANSWERS(load(""), CUDA_ERROR_INVALID_IMAGE);
  ANSWERS(load(bytes_of(embedded::foreign_cubin())), CUDA_ERROR_NO_BINARY_FOR_GPU);
  ANSWERS(load(bytes_of(embedded::foreign_fatbin())), CUDA_ERROR_NO_BINARY_FOR_GPU);
  ANSWERS(load(bytes_of(embedded::plain_fatbin().first(8)) + std::string(200, '\0')),
          CUDA_ERROR_NO_BINARY_FOR_GPU);
  ANSWERS(load(ptx_with(".entry k() { ret; } .entry k() { ret; }")), CUDA_ERROR_INVALID_PTX);
  ANSWERS(load(ptx_with(".extern .func f(); .entry k() { call f; ret; }")), CUDA_ERROR_INVALID_PTX);

  constexpr std::size_t kMachineByte = 18;
  std::string image = bytes_of(embedded::cubin());
  image[kMachineByte] = 62;
  ANSWERS(load(image), CUDA_ERROR_INVALID_IMAGE);

  image = bytes_of(embedded::zstd_fatbin());
  std::memset(image.data() + image.size() / 2, 0x55, image.size() / 2);
  // A real driver says only CUDA_ERROR_UNKNOWN.
  HOLDS(load(image) != CUDA_SUCCESS);
  SUCCEEDS(load(ptx_with("")));
}

CONFORMANCE(Variables, HaveTheirInitialValuesAndBelongToOneModule) {
  const Gpu gpu{cu};
  CUmodule module = module_from(cu, embedded::plain_fatbin().data());
  CUmodule twin = module_from(cu, embedded::plain_fatbin().data());
  CUdeviceptr factors = 0;
  std::size_t bytes = 0;
  SUCCEEDS(cu.cuModuleGetGlobal(&factors, &bytes, module, "factors"));
  ANSWERS(bytes, 12);
  ANSWERS(gpu.read(factors + 4), 3);
  ANSWERS(gpu.read(global_in(cu, module, "zeros") + 252), 0);

  const unsigned ten = 10;
  SUCCEEDS(cu.cuMemcpyHtoD(factors + 8, &ten, sizeof ten));
  SUCCEEDS(cu.cuMemsetD32(global_in(cu, module, "counter"), 4, 1));
  ANSWERS(run_scale(gpu, function_in(cu, module)), 41);
  ANSWERS(run_scale(gpu, function_in(cu, twin)), 36);
  ANSWERS(cu.cuMemFree(global_in(cu, module, "counter")), CUDA_ERROR_INVALID_VALUE);
}

CONFORMANCE(Variables, MayStartWithTheAddressOfAnother) {
  const Gpu gpu{cu};
  CUmodule module = module_from(cu, ptx_with(".visible .global .u32 table[4];\n"
                                             ".visible .global .u64 third = generic(table) + 8;\n")
                                        .c_str());
  CUdeviceptr third = 0;
  SUCCEEDS(cu.cuMemcpyDtoH(&third, global_in(cu, module, "third"), sizeof third));
  ANSWERS(third, global_in(cu, module, "table") + 8);
}

CONFORMANCE(Variables, AFailedLookUpClearsItsOutputs) {
  const Gpu gpu{cu};
  CUmodule module = module_from(cu, embedded::plain_fatbin().data());
  CUdeviceptr address = 1;
  std::size_t bytes = 1;
  ANSWERS(cu.cuModuleGetGlobal(&address, &bytes, module, "absent"), CUDA_ERROR_NOT_FOUND);
  ANSWERS(address + bytes, 0);
  ANSWERS(cu.cuModuleGetGlobal(&address, &bytes, module, "scale"), CUDA_ERROR_INVALID_VALUE);
  ANSWERS(cu.cuModuleGetGlobal(nullptr, nullptr, module, "counter"), CUDA_ERROR_INVALID_VALUE);
}

CONFORMANCE(Modules, ListTheirKernels) {
  const Gpu gpu{cu};
  unsigned count = 0;
  CUfunction listed[4] = {};
  SUCCEEDS(cu.cuModuleGetFunctionCount(&count, gpu.module));
  ANSWERS(count, 4);
  SUCCEEDS(cu.cuModuleEnumerateFunctions(listed, 4, gpu.module));
  HOLDS(std::set(listed, listed + 4) == std::set({gpu.busy, gpu.store_kernel, gpu.stop, gpu.nothing}));
}

CONFORMANCE(Launches, PackedParametersKeepTheirPadding) {
  const Gpu gpu{cu};
  struct {
    unsigned char index;
    CUdeviceptr out;
    unsigned short addend;
  } packed{1, gpu.buffer, 300};
  std::size_t bytes = 18;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_BUFFER_POINTER, &packed,
                   CU_LAUNCH_PARAM_END};
  SUCCEEDS(
      gpu.launch(function_in(cu, module_from(cu, embedded::plain_fatbin().data())), nullptr, nullptr, extra));
  ANSWERS(gpu.read(gpu.buffer), 321);
}

}  // namespace
}  // namespace misfire::conformance
