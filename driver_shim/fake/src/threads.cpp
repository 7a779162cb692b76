#include "threads.h"

#include <pthread.h>

#include <atomic>

namespace misfire::fake {
namespace {

std::atomic<ThreadId> last_thread_id{0};
std::atomic<unsigned> fork_generation{1};
thread_local const InsideWork* innermost_work = nullptr;

}  // namespace

ThreadId this_thread() noexcept {
  thread_local const ThreadId id = ++last_thread_id;
  return id;
}

unsigned process_generation() noexcept { return fork_generation.load(std::memory_order_relaxed); }

void watch_forks() {
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { ++fork_generation; });
}

InsideWork::InsideWork(const System& system) noexcept : system_{&system}, outer_{innermost_work} {
  innermost_work = this;
}

InsideWork::~InsideWork() { innermost_work = outer_; }

bool InsideWork::of(const System& system) noexcept {
  for (const InsideWork* work = innermost_work; work != nullptr; work = work->outer_) {
    if (work->system_ == &system) return true;
  }
  return false;
}

}  // namespace misfire::fake
