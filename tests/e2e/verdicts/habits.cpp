// Programs with everyday habits: habits NAME
#include <cuda.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

void check(CUresult code) {
  if (code != CUDA_SUCCESS) std::exit(1);
}

[[gnu::noinline]] CUresult put(CUdeviceptr word, unsigned value) { return cuMemsetD32(word, value, 1); }

void print_words() {
  CUdeviceptr words = 0;
  check(cuMemAlloc(&words, 8));
  check(put(words, 1));
  put(words + 4, 2);  // unchecked
  unsigned values[2]{};
  check(cuMemcpyDtoH(values, words, sizeof values));
  std::printf("%u %u\n", values[0], values[1]);
}

void write_to_pinned_memory() {
  void* memory = nullptr;
  cuMemAllocHost(&memory, 4);
  *static_cast<volatile int*>(memory) = 1;  // dies
}

}  // namespace

int main(int /*count*/, char** words) {
  const std::string_view name = words[1];
  CUcontext context = nullptr;
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxSetCurrent(context));
  if (name == "prints") print_words();
  if (name == "crashes") write_to_pinned_memory();
  if (name == "aborts" && cuCtxSynchronize() != CUDA_SUCCESS) std::abort();
  if (name == "lingers") {
    std::signal(SIGTERM, SIG_IGN);
    std::printf("%d\n", getpid());
    std::fflush(stdout);
    sleep(60);
  }
}
