#include "base/threads.h"

#include <pthread.h>

#include <atomic>
#include <system_error>
#include <utility>

namespace misfire::fake {
namespace {

std::atomic<ThreadId> last_thread_id{0};
std::atomic<unsigned> fork_generation{1};
thread_local const InsideWork* innermost_work = nullptr;
std::atomic<std::uint64_t> expired_lives{0};

/// Owns itself for as long as its thread runs.
struct LifeToken {
  std::shared_ptr<LifeToken> self;
  bool is_ending = false;
};

void end_life(void* value);

pthread_key_t life_key() {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    if (const int error = pthread_key_create(&created, end_life)) {
      throw std::system_error{error, std::generic_category()};
    }
    return created;
  }();
  return key;
}

/// Waits a round, so that the destructors of other keys still find the thread's context.
void end_life(void* value) {
  auto* token = static_cast<LifeToken*>(value);
  if (!std::exchange(token->is_ending, true) && pthread_setspecific(life_key(), token) == 0) return;
  std::exchange(token->self, nullptr).reset();
  ++expired_lives;
}

}  // namespace

ThreadId this_thread() noexcept {
  thread_local const ThreadId id = ++last_thread_id;
  return id;
}

ThreadLife this_thread_life() {
  if (const auto* known = static_cast<const LifeToken*>(pthread_getspecific(life_key()))) return known->self;
  const auto token = std::make_shared<LifeToken>();
  if (pthread_setspecific(life_key(), token.get()) != 0) throw std::bad_alloc{};
  token->self = token;
  return token;
}

std::uint64_t ended_threads() noexcept { return expired_lives.load(); }

unsigned process_generation() noexcept { return fork_generation.load(std::memory_order_relaxed); }

void watch_forks() {
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { ++fork_generation; });
}

InsideWork::InsideWork(const SharedState& fake, Kind kind) noexcept
    : fake_{&fake}, kind_{kind}, outer_{innermost_work} {
  innermost_work = this;
}

InsideWork::~InsideWork() { innermost_work = outer_; }

bool InsideWork::of_any() noexcept { return innermost_work != nullptr; }

const InsideWork* InsideWork::find(const SharedState& fake) noexcept {
  for (const InsideWork* work = innermost_work; work != nullptr; work = work->outer_) {
    if (work->fake_ == &fake) return work;
  }
  return nullptr;
}

}  // namespace misfire::fake
