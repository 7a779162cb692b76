#include "bench.h"

#include <misfire/result_code.h>

namespace misfire::sequences {
namespace {

constexpr char kBenchKernels[] = R"(
.version 8.0
.target sm_75
.address_size 64
.visible .entry store(.param .u64 to, .param .u32 value) {
  .reg .u64 %a; .reg .u32 %v;
  ld.param.u64 %a, [to];
  ld.param.u32 %v, [value];
  cvta.to.global.u64 %a, %a;
  st.global.u32 [%a], %v;
  ret;
}
.visible .entry nothing() { ret; }
)";

void furnish(const Driver& cu, BenchContext& context) {
  CUmodule module = nullptr;
  require(cu.cuModuleLoadData(&module, kBenchKernels), "load the kernels");
  require(cu.cuModuleGetFunction(&context.store, module, "store"), "find a kernel");
  require(cu.cuModuleGetFunction(&context.nothing, module, "nothing"), "find a kernel");
  // While these live, a real driver serves small allocations from pages that it has already mapped.
  CUdeviceptr device = 0;
  void* pinned = nullptr;
  require(cu.cuMemAlloc(&device, 1), "allocate memory");
  require(cu.cuMemAllocManaged(&device, 1, CU_MEM_ATTACH_GLOBAL), "allocate managed memory");
  require(cu.cuMemAllocHost(&pinned, 1), "allocate pinned memory");
}

}  // namespace

Bench::Bench(Driver driver) : cu{std::move(driver)} {
  auto& [created, primary] = contexts;
  require(cu.cuInit(0), "initialise the driver");
  require(cu.cuDevicePrimaryCtxRetain(&primary.handle, 0), "retain the primary context");
  require(cu.cuCtxSetCurrent(primary.handle), "use the primary context");
  furnish(cu, primary);
  require(cu.cuCtxSetCurrent(nullptr), "leave the primary context");
  require(cu.cuCtxCreate_v4(&created.handle, nullptr, 0, 0), "create a context");
  furnish(cu, created);
}

CallFailure::CallFailure(CUresult result, std::string_view action)
    : std::runtime_error{"cannot " + std::string{action} + ": " + describe(result)}, code{result} {}

void require(CUresult code, std::string_view action) {
  if (code != CUDA_SUCCESS) throw CallFailure{code, action};
}

}  // namespace misfire::sequences
