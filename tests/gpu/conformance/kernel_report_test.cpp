// What kernels print, and the codes of their faults.
#include "harness.h"

#include <span>
#include "reporting_kernels.fatbin.h"

namespace misfire::conformance {
namespace {

/// Runs two blocks of four threads if `is_wide`, and otherwise one thread. Gives the result of waiting for
/// them.
CUresult run_reporting(const Gpu& gpu, const char* name, CUdeviceptr argument = 0, bool is_wide = false) {
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  void* parameters[] = {&argument};
  SUCCEEDS(gpu.cu.cuModuleLoadData(&module, embedded::reporting_kernels().data()));
  SUCCEEDS(gpu.cu.cuModuleGetFunction(&kernel, module, name));
  gpu.occupy(nullptr);
  SUCCEEDS(gpu.cu.cuLaunchKernel(kernel, 1, is_wide ? 2 : 1, 1, is_wide ? 4 : 1, 1, 1, 0, nullptr, parameters,
                                 nullptr));
  return gpu.cu.cuCtxSynchronize();
}

std::string printed_by(const Gpu& gpu, const char* name, bool is_wide = false) {
  testing::internal::CaptureStdout();
  const CUresult code = run_reporting(gpu, name, gpu.buffer, is_wide);
  std::string text = testing::internal::GetCapturedStdout();
  SUCCEEDS(code);
  return text;
}

CONFORMANCE(Printf, FormatsItsArgumentsAndCountsThem) {
  const Gpu gpu{cu};
  EXPECT_EQ(printed_by(gpu, "print_formats"),
            "-1 -2 4294967293 ff FF 10 A|4464 -1 18446744073709551615\n"
            "    1|2    |00003|+4| 5|0x6|007|  z|100%\n"
            "1.500000 1.23e+04 1e-10 0x1.8p+0   -2.000 1E+20 inf\n"
            "local|     b|c     |de|(nil) 0x10\n");
  ANSWERS(gpu.read(gpu.buffer), 10);
  ANSWERS(gpu.read(gpu.buffer + 4), 8);
  ANSWERS(gpu.read(gpu.buffer + 8), 7);
  ANSWERS(gpu.read(gpu.buffer + 12), 6);
}

/// With the arguments 1 and 2.
std::string printed_with(const Gpu& gpu, const std::string& format) {
  SUCCEEDS(gpu.cu.cuMemcpyHtoD(gpu.buffer, format.c_str(), format.size() + 1));
  return printed_by(gpu, "print_given");
}

CONFORMANCE(Printf, RepeatsWhatItDoesNotUnderstand) {
  EXPECT_EQ(printed_with(Gpu{cu}, "%5y %d %'d %2$d %"), "%5y 1 %'d %2$d %");
}

CONFORMANCE(Printf, TakesAWidthFromItsArguments) { EXPECT_EQ(printed_with(Gpu{cu}, "%*d|"), "2|"); }

// A real driver hands such formats to the host's printf, without the arguments that they need.
TEST(PrintfOnFake, KeepsUnsafeFormatsFromTheHost) {
  ask_fake([](const Driver& cu) {
    const Gpu gpu{cu};
    EXPECT_EQ(printed_with(gpu, "%n %zu %hhd %Lf %d"), "%n %zu %hhd %Lf 1");
    ANSWERS(printed_with(gpu, "%99999999999999d").size(), 65536);
  });
}

CONFORMANCE(Printf, KeepsTheOrderOfAWarpsThreads) {
  EXPECT_EQ(printed_by(Gpu{cu}, "print_threads", true), "0;1;2;3;0;1;2;3;");
}

CONFORMANCE(KernelFault, AnAssertionSaysWhereItFailed) {
  const Gpu gpu{cu};
  testing::internal::CaptureStderr();
  ANSWERS(run_reporting(gpu, "fail_assertion", 0, true), CUDA_ERROR_ASSERT);
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "checks.cu:7: void fail_assertion(): block: [0,1,0], thread: [2,0,0] "
            "Assertion `blockIdx.y == 0 || threadIdx.x != 2` failed.\n");
  ANSWERS(cu.cuMemFree(gpu.buffer), CUDA_ERROR_ASSERT);
}

CONFORMANCE(KernelFault, ASecondFreeTraps) {
  ANSWERS(run_reporting(Gpu{cu}, "free_twice"), CUDA_ERROR_LAUNCH_FAILED);
}

CONFORMANCE(KernelFault, AVectorIsAlignedAsAWhole) {
  const Gpu gpu{cu};
  ANSWERS(run_reporting(gpu, "load_vector", gpu.buffer + 8), CUDA_ERROR_MISALIGNED_ADDRESS);
}

CONFORMANCE(KernelFault, AnAtomicNeedsMemory) {
  ANSWERS(run_reporting(Gpu{cu}, "add_atomically", 16), CUDA_ERROR_ILLEGAL_ADDRESS);
}

CONFORMANCE(Atomics, ReachLocalMemoryThroughAGenericAddress) {
  const Gpu gpu{cu};
  SUCCEEDS(run_reporting(gpu, "add_to_local_memory", gpu.buffer));
}

CONFORMANCE(KernelFault, SharedMemoryEnds) {
  ANSWERS(run_reporting(Gpu{cu}, "store_to_shared_memory", 1 << 20), CUDA_ERROR_ILLEGAL_ADDRESS);
}

}  // namespace
}  // namespace misfire::conformance
