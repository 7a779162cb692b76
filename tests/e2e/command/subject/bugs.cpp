// A program for each kind of finding: subject NAME buggy|fixed. All else in them is right.
#include "subject.h"

#include <misfire/pool_annotations.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <thread>
#include <utility>

#define BUG(name)                                            \
  void name##_with(bool bug);                                \
  SUBJECT(name) { name##_with(arguments.at(0) == "buggy"); } \
  void name##_with(bool bug)

namespace subject {
namespace {

struct Stream : Owned<CUstream, cuStreamDestroy> {
  Stream() { ok(cuStreamCreate(&handle, CU_STREAM_NON_BLOCKING)); }
};

struct Event : Owned<CUevent, cuEventDestroy> {
  Event() { ok(cuEventCreate(&handle, 0)); }
};

struct Pinned : Owned<void*, cuMemFreeHost> {
  Pinned() { ok(cuMemAllocHost(&handle, kBytes)); }
  void fill(unsigned value) const { std::fill_n(static_cast<unsigned*>(handle), kWords, value); }
};

struct Zeros : Buffer {
  Zeros() {
    ok(cuMemsetD32(handle, 0, kWords));
    ok(cuCtxSynchronize());
  }
};

/// Each thread adds 1 to its word.
struct Increment : Owned<CUmodule, cuModuleUnload> {
  Increment() {
    ok(cuModuleLoadData(
        &handle,
        ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry increment(.param .u64 words) {"
        ".reg .u64 a; .reg .u32 r; ld.param.u64 a, [words]; mov.u32 r, %tid.x; mad.wide.u32 a, r, 4, a;"
        "ld.u32 r, [a]; add.u32 r, r, 1; st.u32 [a], r; }"));
    ok(cuModuleGetFunction(&function, handle, "increment"));
  }

  CUresult operator()(CUdeviceptr words, CUstream stream = nullptr, unsigned threads = kWords) const {
    void* parameters[] = {&words};
    return cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, stream, parameters, nullptr);
  }

  CUfunction function = nullptr;
};

BUG(trusts_a_failed_stream_wait) {
  const Context context;
  const Increment increment;
  const Zeros words;
  const Stream producer;
  const Stream consumer;
  const Event produced;
  ok(increment(words, producer));
  ok(cuEventRecord(produced, producer));
  const CUresult waited = cuStreamWaitEvent(consumer, produced, 0);
  if (!bug) ok(waited);
  ok(increment(words, consumer));
  ok(cuCtxSynchronize());
}

BUG(refills_staging_after_a_failed_wait) {
  const Context context;
  const Buffer words;
  const Pinned staging;
  const Stream stream;
  staging.fill(1);
  ok(cuMemcpyHtoDAsync(words, staging, kBytes, stream));
  const CUresult waited = cuStreamSynchronize(stream);
  if (!bug) ok(waited);
  staging.fill(2);
}

BUG(frees_on_the_wrong_stream) {
  const Context context;
  const Stream worker;
  const Stream other;
  CUdeviceptr words = 0;
  ok(cuMemAllocAsync(&words, kBytes, worker));
  const CUresult filled = cuMemsetD32Async(words, 1, kWords, worker);
  ok(cuMemFreeAsync(words, bug ? other : worker));
  ok(filled);
  ok(cuCtxSynchronize());
}

BUG(recycles_a_block_after_a_failed_wait) {
  const Context context;
  const Increment increment;
  const Zeros arena;
  const Stream stream;
  const CUdeviceptr block = arena + kBytes / 2;
  misfire_block_taken(block, kBytes / 2);
  ok(increment(block, stream, kWords / 2));
  const CUresult waited = cuStreamSynchronize(stream);
  if (bug || waited == CUDA_SUCCESS) misfire_block_returned(block, kBytes / 2);
  ok(waited);
}

BUG(frees_on_its_error_path_and_again_after) {
  const Context context;
  const Buffer words;
  const CUresult filled = cuMemsetD32(words, 1, kWords);
  if (bug && filled != CUDA_SUCCESS) cuMemFree(words);
  ok(filled);
  ok(cuCtxSynchronize());
}

BUG(keeps_a_stream_past_its_context) {
  Context context;
  Stream stream;
  if (!bug) cuStreamDestroy(std::exchange(stream.handle, nullptr));
  cuCtxDestroy(std::exchange(context.handle, nullptr));
}

BUG(launches_a_thread_too_many) {
  const Context context;
  const Increment increment;
  const Zeros words;
  ok(increment(words, nullptr, bug ? kWords + 1 : kWords));
  ok(cuCtxSynchronize());
}

BUG(counts_on_fresh_memory_being_zero) {
  const Context context;
  const Increment increment;
  const Buffer words;
  if (!bug) ok(cuMemsetD32(words, 0, kWords));
  ok(increment(words));
  ok(cuCtxSynchronize());
}

BUG(returns_without_its_pop) {
  const Context context;
  ok(cuCtxPopCurrent(nullptr));
  ok(cuCtxPushCurrent(context));
  std::size_t bytes = 0;
  const CUresult asked = cuMemGetInfo(&bytes, &bytes);
  if (!bug || asked == CUDA_SUCCESS) ok(cuCtxPopCurrent(nullptr));
  ok(asked);
}

BUG(pops_after_a_failed_push) {
  const Context context;
  ok(cuCtxPopCurrent(nullptr));
  const CUresult pushed = cuCtxPushCurrent(context);
  if (bug || pushed == CUDA_SUCCESS) cuCtxPopCurrent(nullptr);
  ok(pushed);
}

BUG(allocates_on_a_new_thread) {
  const Context context;
  std::jthread{[&] {
    CUdeviceptr words = 0;
    if (bug || cuCtxSetCurrent(context) == CUDA_SUCCESS) cuMemAlloc(&words, kBytes);
  }};
}

BUG(forks_after_init) {
  if (bug) ok(cuInit(0));
  if (fork() == 0) _exit(cuInit(0) == CUDA_SUCCESS ? 0 : 1);
  wait(nullptr);
}

BUG(owns_its_buffer_too_late) {
  const Context context;
  const Stream stream;
  Owned<CUdeviceptr, cuMemFree> owner;
  CUdeviceptr words = 0;
  ok(cuMemAlloc(&words, kBytes));
  if (!bug) owner.handle = words;
  ok(cuMemsetD32(words, 1, kWords));
  owner.handle = words;
  ok(cuCtxSynchronize());
}

BUG(does_not_check_its_launch) {
  const Context context;
  const Increment increment;
  const Zeros words;
  const CUresult launched = increment(words);
  if (!bug) ok(launched);
  std::printf("%u\n", first_word(words));
}

BUG(aborts_on_an_error) {
  const CUresult started = cuInit(0);
  if (bug && started != CUDA_SUCCESS) std::abort();
  ok(started);
}

BUG(takes_any_error_for_not_ready) {
  const Context context;
  const Buffer words;
  ok(cuMemsetD32(words, 1, kWords));
  CUresult state = CUDA_ERROR_NOT_READY;
  while (bug ? state != CUDA_SUCCESS : state == CUDA_ERROR_NOT_READY) state = cuStreamQuery(nullptr);
  ok(state);
}

}  // namespace
}  // namespace subject
