// questions [--modelled | CASE]: prints the answers of all cases, of those that the fake models, or of one.
#include "asking.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <map>
#include <string>

void (*static_destructor)() = nullptr;

namespace {

std::map<std::string, void (*)()>& cases() {
  static std::map<std::string, void (*)()> all;
  return all;
}

char current_case[64];

struct OlderThanMain {
  ~OlderThanMain() {
    if (static_destructor != nullptr) static_destructor();
  }
} older_than_main;

}  // namespace

bool add_case(const char* name, void (*body)()) { return cases().emplace(name, body).second; }

void say_text(const char* question, const char* answer) {
  std::printf("%s\t%s\t%s\n", current_case, question, answer != nullptr ? answer : "(null)");
  std::fflush(stdout);
}

void say(const char* question, long long answer) { say_text(question, std::to_string(answer).c_str()); }

void require(const char* step, int result) {
  if (result == 0) return;
  say((std::string{"set-up failed: "} + step).c_str(), result);
  _exit(0);
}

void in_child(const std::function<void()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    body();
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (status != 0) say("the process ended with wait status", status);
}

__global__ void nothing() {}
__global__ void store(unsigned* to, unsigned value) { *to = value; }
__global__ void stop() { __trap(); }
__global__ void __launch_bounds__(128) bounded() {}

__global__ void tiled(unsigned* out) {
  __shared__ unsigned tile[256];
  tile[threadIdx.x % 256] = threadIdx.x;
  __syncthreads();
  if (out != nullptr) *out = tile[(threadIdx.x + 1) % 256];
}

__global__ void linger() {
  unsigned long long start = 0;
  unsigned long long now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    __nanosleep(1'000'000);
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < 150'000'000);
}

Gpu::Gpu() {
  cudaFuncAttributes attributes;
  MUST(cudaSetDevice(0));
  MUST(cudaFuncGetAttributes(&attributes, linger));
  MUST(cudaFuncGetAttributes(&attributes, nothing));
  MUST(cudaFuncGetAttributes(&attributes, store));
  MUST(cudaStreamCreate(&blocking));
  MUST(cudaStreamCreateWithFlags(&nonblocking, cudaStreamNonBlocking));
  MUST(cudaMalloc(&buf, 1 << 20));
  MUST(cudaMemset(buf, 0, 1 << 20));
  MUST(cudaDeviceSynchronize());
}

void Gpu::busy(cudaStream_t stream) { MUST(cudaLaunchKernel(linger, 1, 1, nullptr, 0, stream)); }

unsigned Gpu::read(const void* from) {
  unsigned value = 0;
  MUST(cudaMemcpy(&value, from, sizeof value, D2H));
  return value;
}

CUcontext current_context() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  return context;
}

int primary_active() {
  unsigned flags = 0;
  int active = 0;
  const CUresult result = cuDevicePrimaryCtxGetState(0, &flags, &active);
  return result != CUDA_SUCCESS ? -result : active;
}

CUcontext own_context() {
  CUcontext context = nullptr;
  MUST(cuInit(0));
  MUST(cuCtxCreate(&context, nullptr, 0, 0));
  return context;
}

int memory_type(const void* pointer) {
  cudaPointerAttributes attributes;
  const cudaError_t result = cudaPointerGetAttributes(&attributes, pointer);
  return result != cudaSuccess ? -result : attributes.type;
}

int main(int count, char** words) {
  const std::string wanted = count > 1 ? words[1] : "";
  for (const auto& [name, body] : cases()) {
    if (wanted == "--modelled" ? name.rfind("unmodelled", 0) == 0 : !wanted.empty() && name != wanted)
      continue;
    std::snprintf(current_case, sizeof current_case, "%s", name.c_str());
    in_child(body);
  }
}
