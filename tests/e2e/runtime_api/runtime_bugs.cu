// runtime_bugs NAME buggy|fixed: a mistake on the Runtime API for each kind of finding that needs one. All
// else in them is right. A line that a test expects in a report ends in a comment that names it.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int kThreads = 64;
constexpr std::size_t kBytes = kThreads * sizeof(int);

std::map<std::string, void (*)(bool)> programs;

#define BUG(name)                                               \
  void name(bool bug);                                          \
  const bool has_##name = programs.emplace(#name, name).second; \
  void name([[maybe_unused]] bool bug)

void ok(cudaError_t code) {
  if (code != cudaSuccess) std::exit(1);
}

int* zeros() {
  int* words = nullptr;
  ok(cudaMalloc(&words, kBytes));
  ok(cudaMemset(words, 0, kBytes));
  return words;
}

int* pinned() {
  int* words = nullptr;
  ok(cudaMallocHost(&words, kBytes));
  std::memset(words, 0, kBytes);
  return words;
}

void print(const int* words) {
  int first = 0;
  ok(cudaGetLastError());
  ok(cudaMemcpy(&first, words, sizeof first, cudaMemcpyDeviceToHost));
  std::printf("%d\n", first);
}

__global__ void number(int* words) { words[threadIdx.x] = 1 + static_cast<int>(threadIdx.x); }

void download(bool waits, std::size_t bytes) {
  int* const result = pinned();
  int* const words = zeros();
  number<<<1, kThreads>>>(words);
  ok(cudaGetLastError());
  ok(cudaMemcpyAsync(result, words, bytes, cudaMemcpyDeviceToHost));
  if (bytes < kBytes) std::printf("%d\n", result[kThreads - 1]);
  if (waits) ok(cudaDeviceSynchronize());
  std::printf("%d\n", result[1]);  // early read
  ok(cudaDeviceSynchronize());
}

BUG(reads_a_download_too_soon) { download(!bug, kBytes); }
BUG(reads_half_a_page_too_soon) { download(!bug, kBytes / 2); }

BUG(reads_managed_memory_too_soon) {
  int* words = nullptr;
  ok(cudaMallocManaged(&words, kBytes));
  number<<<1, kThreads>>>(words);
  ok(cudaGetLastError());
  if (!bug) ok(cudaDeviceSynchronize());
  std::printf("%d\n", words[3]);
  ok(cudaDeviceSynchronize());
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  ok(cudaStreamCreate(&stream));
  return stream;
}

cudaGraphExec_t upload_of(int* to, const int* from) {
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t copy = nullptr;
  cudaGraphExec_t upload = nullptr;
  ok(cudaGraphCreate(&graph, 0));
  ok(cudaGraphAddMemcpyNode1D(&copy, graph, nullptr, 0, to, from, kBytes, cudaMemcpyHostToDevice));
  ok(cudaGraphInstantiate(&upload, graph));
  return upload;
}

BUG(frees_a_graphs_source) {
  int* const words = zeros();
  std::vector<int> source(kThreads, 1);
  cudaGraphExec_t upload = upload_of(words, source.data());
  source[0] = 2;
  if (bug) source = std::vector<int>{};
  ok(cudaGraphLaunch(upload, nullptr));
  source.assign(kThreads, 3);
  ok(cudaDeviceSynchronize());
}

[[gnu::noinline]] cudaGraphExec_t upload_of_local(int* to) {
  const int source[16 * kThreads] = {1};
  return upload_of(to, source);
}

BUG(returns_from_a_graphs_source) {
  const int source[kThreads] = {1};
  ok(cudaGraphLaunch(bug ? upload_of_local(zeros()) : upload_of(zeros(), source), nullptr));
  ok(cudaDeviceSynchronize());
}

template <bool kBug>
__global__ void reverse(int* words) {
  __shared__ int tile[kThreads];
  tile[threadIdx.x] = static_cast<int>(threadIdx.x);  // store to the tile
  if (!kBug) __syncthreads();
  words[threadIdx.x] = tile[kThreads - 1 - threadIdx.x];  // load from the tile
}

template <bool kBug>
__global__ void rotate_in_warp(int* words) {
  __shared__ int tile[kThreads];
  tile[threadIdx.x] = static_cast<int>(threadIdx.x);
  if (!kBug) __syncwarp();
  words[threadIdx.x] = tile[threadIdx.x ^ 1];
}

/// The last block to finish adds up what all have stored.
template <bool kBug>
__global__ void sum_in_last_block(int* words) {
  if (threadIdx.x != 0) return;
  words[2 + blockIdx.x] = 5;
  if (!kBug) __threadfence();
  if (atomicAdd(&words[1], 1) == 1) words[0] = words[2] + words[3];
}

template <bool kBug>
__global__ void split_warp(int* words) {
  if (threadIdx.x < 8) {
    words[threadIdx.x] = 1;
    if (kBug) __syncthreads();
  }
  __syncthreads();
  words[threadIdx.x] += 2;
}

template <bool kBug>
__global__ void count_in_shared(int* words) {
  __shared__ int total;
  if (!kBug && threadIdx.x == 0) total = 0;
  __syncthreads();
  atomicAdd(&total, 1);
  __syncthreads();
  words[threadIdx.x] = total;
}

void launch(void (*kernel)(int*), unsigned blocks = 1) {
  int* const words = zeros();
  kernel<<<blocks, kThreads>>>(words);
  print(words);
}

BUG(reverses_without_a_barrier) { launch(bug ? reverse<true> : reverse<false>); }
BUG(takes_a_warp_to_run_in_step) { launch(bug ? rotate_in_warp<true> : rotate_in_warp<false>); }
BUG(publishes_without_a_fence) { launch(bug ? sum_in_last_block<true> : sum_in_last_block<false>, 2); }
BUG(waits_in_one_branch) { launch(bug ? split_warp<true> : split_warp<false>); }
BUG(counts_on_shared_memory_being_zero) { launch(bug ? count_in_shared<true> : count_in_shared<false>); }

BUG(launches_on_the_wrong_device) {
  ok(cudaSetDevice(1));
  int* const words = zeros();
  ok(cudaSetDevice(bug ? 0 : 1));
  number<<<1, kThreads>>>(words);
  ok(cudaGetLastError());
  ok(cudaDeviceSynchronize());
}

BUG(records_on_the_wrong_device) {
  cudaEvent_t event = nullptr;
  ok(cudaEventCreate(&event));
  ok(cudaSetDevice(bug ? 1 : 0));
  ok(cudaEventRecord(event, new_stream()));
  ok(cudaEventSynchronize(event));
}

BUG(falls_back_while_capturing) {
  int* const words = zeros();
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  ok(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  const bool is_captured = cudaMemsetAsync(words, 1, kBytes, stream) == cudaSuccess;
  if (is_captured || !bug) ok(cudaStreamEndCapture(stream, &graph));
  ok(cudaMemsetAsync(words, 1, kBytes, stream));
  ok(cudaStreamSynchronize(stream));
}

BUG(retries_without_clearing) {
  int* words = nullptr;
  if (cudaMalloc(&words, 2 * kBytes) != cudaSuccess) {
    if (!bug) cudaGetLastError();
    ok(cudaMalloc(&words, kBytes));
  }
  number<<<1, kThreads>>>(words);
  print(words);
}

BUG(falls_back_without_clearing) {
  int* words = nullptr;
  if (cudaMallocHost(&words, kBytes) != cudaSuccess) {
    if (!bug) cudaGetLastError();
    words = zeros();
  }
  number<<<1, kThreads>>>(words);
  print(words);
}

BUG(checks_only_the_last_error) {
  int* words = nullptr;
  int* more = nullptr;
  cudaMalloc(&more, kBytes);
  cudaMalloc(&words, kBytes);
  number<<<1, kThreads>>>(words);
  print(words);
}

__global__ void square(int* words) { words[threadIdx.x] *= words[threadIdx.x]; }

BUG(checks_two_launches_at_once) {
  int* words = nullptr;
  ok(cudaMalloc(&words, kBytes));
  number<<<1, kThreads>>>(words);
  square<<<1, kThreads>>>(words);
  ok(cudaDeviceSynchronize());
  if (!bug) ok(cudaGetLastError());
}

BUG(never_waits_for_its_kernel) {
  int* words = nullptr;
  ok(cudaMalloc(&words, kBytes));
  number<<<1, kThreads>>>(words);
  ok(cudaGetLastError());
  if (!bug) ok(cudaDeviceSynchronize());
}

BUG(keeps_its_events) {
  for (int round = 0; round < 3; ++round) {
    cudaEvent_t event = nullptr;
    ok(cudaEventCreate(&event));
    if (!bug) ok(cudaEventDestroy(event));
  }
}

BUG(waits_for_a_callback_that_needs_its_lock) {
  static std::mutex mutex;
  std::unique_lock held{mutex};
  if (!bug) held.unlock();
  ok(cudaLaunchHostFunc(
      nullptr, [](void*) { const std::scoped_lock locked{mutex}; }, nullptr));
  std::thread other{[] { ok(cudaDeviceSynchronize()); }};
  ok(cudaStreamSynchronize(nullptr));
  other.join();
}

}  // namespace

int main(int count, char** words) {
  if (count != 3) return 2;
  programs.at(words[1])(std::strcmp(words[2], "buggy") == 0);
}
