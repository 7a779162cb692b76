// Programs that meet faults well and badly.
#include "subject.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iostream>
#include <thread>

namespace subject {
namespace {

SUBJECT(careful) {
  const Context context;
  const Buffer buffer;
  ok(cuMemsetD32(buffer, 7, kWords));
  std::printf("%u\n", first_word(buffer));
}

/// The second of three launches traps, if the argument says so.
SUBJECT(traps) {
  const Context context;
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  ok(cuModuleLoadData(&module,
                      ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry k(.param .u32 n) {"
                      ".reg .u32 r; .reg .pred p; ld.param.u32 r, [n]; setp.eq.u32 p, r, 2; @p trap; }"));
  ok(cuModuleGetFunction(&kernel, module, "k"));
  for (unsigned launch = 1; launch <= 3; ++launch) {
    unsigned value = arguments.at(0) == "yes" ? launch : 0;
    void* parameters[] = {&value};
    ok(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, parameters, nullptr));
    std::printf("wait %u gave %d\n", launch, cuCtxSynchronize());
  }
}

SUBJECT(exits_with) {
  ok(cuInit(0));
  std::exit(std::stoi(arguments.at(0)));
}

SUBJECT(echoes) {
  ok(cuInit(0));
  for (const std::string& argument : arguments) std::cout << '[' << argument << ']';
  for (std::string line; std::getline(std::cin, line);) std::cout << line;
}

/// Writes to the file that it is given, or else to standard output.
SUBJECT(ignores_a_failed_fill) {
  const Context context;
  const Buffer buffer;
  cuMemsetD32(buffer, 7, kWords);
  const unsigned word = first_word(buffer);
  std::ofstream file{arguments.empty() ? "/dev/stdout" : arguments[0]};
  file << word;
}

SUBJECT(leaks_when_a_fill_fails) {
  const Context context;
  const Buffer other;
  CUdeviceptr buffer = 0;
  ok(cuMemAlloc(&buffer, kBytes));
  ok(cuMemsetD32(buffer, 7, kWords));
  cuMemFree(buffer);
}

SUBJECT(dies_when_init_fails) {
  if (cuInit(0) == CUDA_SUCCESS) return;
  std::fputs("last words\n", stderr);
  const int number = std::stoi(arguments.at(0));
  std::signal(number, SIG_DFL);
  std::raise(number);
}

SUBJECT(sleeps_when_init_fails) {
  while (cuInit(0) != CUDA_SUCCESS) pause();
}

SUBJECT(polls_past_errors) {
  const Context context;
  while (cuStreamQuery(nullptr) != CUDA_SUCCESS) {
  }
}

SUBJECT(aborts_when_clean_up_fails) {
  const Context context;
  if (CUdeviceptr buffer = 0; cuMemAlloc(&buffer, kBytes) == CUDA_SUCCESS) return;
  if (cuCtxSynchronize() != CUDA_SUCCESS) std::abort();
  throw Stop{CUDA_ERROR_OUT_OF_MEMORY};
}

SUBJECT(prints_its_process) {
  ok(cuInit(0));
  std::printf("%d\n", getpid());
}

SUBJECT(counts_devices) {
  ok(cuInit(0));
  for (int call = 0, count = 0; call < 10; ++call) ok(cuDeviceGetCount(&count));
}

SUBJECT(adds_up_device_counts) {
  ok(cuInit(0));
  int sum = 0;
  for (int call = 0; call < 10; ++call) {
    int count = 0;
    cuDeviceGetCount(&count);
    sum += count;
  }
  std::printf("%d\n", sum);
}

SUBJECT(works_on_threads) {
  const Context context;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread{[&] {
      for (int call = 0; call < 100; ++call) {
        if (cuCtxSetCurrent(context) != CUDA_SUCCESS) std::puts("failed");
      }
    }};
  }
}

/// Only the child uses the driver, but for a call that needs no cuInit.
SUBJECT(forks_a_worker) {
  int version = 0;
  ok(cuDriverGetVersion(&version));
  if (fork() == 0) return ignores_a_failed_fill({});
  int status = 0;
  wait(&status);
  if (status != 0) throw Stop{CUDA_ERROR_UNKNOWN};
}

/// When the second call fails, it leaves a daemon behind, says which, and presses Ctrl-C on the command.
SUBJECT(interrupts_the_command) {
  ok(cuInit(0));
  if (int count = 0; cuDeviceGetCount(&count) == CUDA_SUCCESS) return;
  const pid_t command = getppid();
  if (fork() == 0) {
    setsid();
    std::ofstream{arguments.at(0)} << getpid();
    kill(command, SIGINT);
  }
  sleep(60);
}

}  // namespace
}  // namespace subject
