#include "harness.h"

#include "support/hardware.h"
#include "tally.h"

#include <misfire/fake_driver.h>

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <functional>

namespace misfire::conformance {
namespace {

bool holds_in_child(const std::function<bool()>& check) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool held = check();
    std::fflush(nullptr);
    _exit(held ? 0 : 1);
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

const char* const kKernels = R"(
.version 8.0
.target sm_75
.address_size 64

.visible .entry busy() {
  .reg .u64 %now, %end;
  .reg .pred %done;
  mov.u64 %end, %globaltimer;
  add.u64 %end, %end, 150000000;
doze:
  nanosleep.u32 500000;
  mov.u64 %now, %globaltimer;
  setp.ge.u64 %done, %now, %end;
  @!%done bra doze;
  ret;
}

.visible .entry store(.param .u64 address, .param .u32 value) {
  .reg .u64 %to;
  .reg .u32 %word;
  ld.param.u32 %word, [value];
  ld.param.u64 %to, [address];
  st.global.u32 [%to], %word;
  ret;
}

.visible .entry stop() { trap; }
.visible .entry nothing() { ret; }
)";

void ask_fake(Questions questions) {
  // Long enough that a slow machine still sees queued work wait its turn.
  const FakeDriver fake{{.on_message = [](std::string_view) {},
                         .host_function_grace = std::chrono::seconds{1},
                         .work_grace = std::chrono::seconds{1}}};
  questions(fake.driver());
}

void ask_real(Questions questions) {
  // This process must not initialise a working driver, or its children could not use it.
  static const bool has_gpu = holds_in_child([] { return load_driver().has_value(); });
  if (!has_gpu) {
    MISFIRE_REAL_DRIVER_OR_SKIP(driver);
    FAIL() << "the driver " << &driver << " loads here, but not in a child process";
  }
  EXPECT_TRUE(holds_in_child([&] {
    questions(load_driver({.initialize = false}).value());
    return !testing::Test::HasFailure();
  })) << "the process that asked the real driver crashed, or printed its failures above";
}

void expect_answer(std::int64_t actual, std::int64_t expected, const char* question, const char* file,
                   int line) {
  tally_answer(question, file, line);
  if (actual != expected)
    ADD_FAILURE_AT(file, line) << question << " gave " << actual << ", not " << expected;
}

Gpu::Gpu(const Driver& driver, ContextKind kind) : cu{driver} {
  SUCCEEDS(cu.cuInit(0));
  if (kind == ContextKind::primary) {
    SUCCEEDS(cu.cuDevicePrimaryCtxRetain(&context, 0));
    SUCCEEDS(cu.cuCtxSetCurrent(context));
  } else {
    SUCCEEDS(cu.cuCtxCreate(&context, nullptr, 0, 0));
  }
  SUCCEEDS(cu.cuModuleLoadData(&module, kKernels));
  SUCCEEDS(cu.cuModuleGetFunction(&busy, module, "busy"));
  SUCCEEDS(cu.cuModuleGetFunction(&store_kernel, module, "store"));
  SUCCEEDS(cu.cuModuleGetFunction(&stop, module, "stop"));
  SUCCEEDS(cu.cuModuleGetFunction(&nothing, module, "nothing"));
  SUCCEEDS(cu.cuStreamCreate(&blocking, CU_STREAM_DEFAULT));
  SUCCEEDS(cu.cuStreamCreate(&non_blocking, CU_STREAM_NON_BLOCKING));
  buffer = allocate(1 << 20);
  SUCCEEDS(cu.cuMemsetD8(buffer, 0, 1 << 20));
  SUCCEEDS(cu.cuCtxSynchronize());
}

CUresult Gpu::launch(CUfunction kernel, CUstream stream, void** parameters, void** extra) const {
  return cu.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, parameters, extra);
}

CUresult Gpu::store(CUdeviceptr to, unsigned value, CUstream stream) const {
  void* parameters[] = {&to, &value};
  return launch(store_kernel, stream, parameters);
}

void Gpu::occupy(CUstream stream) const { SUCCEEDS(launch(busy, stream)); }

void Gpu::trap() const {
  occupy(blocking);
  SUCCEEDS(launch(stop, blocking));
  ANSWERS(cu.cuCtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED);
}

unsigned Gpu::read(CUdeviceptr from) const {
  unsigned value = 0;
  SUCCEEDS(cu.cuMemcpyDtoH(&value, from, sizeof value));
  return value;
}

CUdeviceptr Gpu::allocate(std::size_t bytes) const {
  CUdeviceptr address = 0;
  SUCCEEDS(cu.cuMemAlloc(&address, bytes));
  return address;
}

unsigned* Gpu::allocate_pinned(std::size_t count) const {
  void* host = nullptr;
  SUCCEEDS(cu.cuMemAllocHost(&host, count * sizeof(unsigned)));
  return static_cast<unsigned*>(host);
}

CUevent Gpu::event(unsigned flags) const {
  CUevent created = nullptr;
  SUCCEEDS(cu.cuEventCreate(&created, flags));
  return created;
}

CUcontext current_context(const Driver& cu) {
  auto context = untouched<CUcontext>();
  SUCCEEDS(cu.cuCtxGetCurrent(&context));
  return context;
}

}  // namespace misfire::conformance
