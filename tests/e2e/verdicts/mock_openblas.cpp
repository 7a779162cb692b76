// A library that, like OpenBLAS, starts a thread as it is loaded and ends it before a fork.
#include <pthread.h>
#include <unistd.h>

#include <utility>

namespace {

pthread_t worker;
bool has_ended = false;

void* idle(void* /*unused*/) {
  for (;;) pause();
}

void end_worker() {
  if (std::exchange(has_ended, true)) return;
  pthread_cancel(worker);
  pthread_join(worker, nullptr);
}

[[gnu::constructor]] void start_worker() {
  pthread_create(&worker, nullptr, idle, nullptr);
  pthread_atfork(end_worker, nullptr, nullptr);
}

}  // namespace
