// A library that, like OpenBLAS, starts a thread as it is loaded and ends it before a fork.
#include <pthread.h>
#include <unistd.h>

namespace {

pthread_t worker;

void* idle(void* /*unused*/) {
  for (;;) pause();
}

void end_worker() {
  static const int once = pthread_cancel(worker) + pthread_join(worker, nullptr);
  static_cast<void>(once);
}

[[gnu::constructor]] void start_worker() {
  pthread_create(&worker, nullptr, idle, nullptr);
  pthread_atfork(end_worker, nullptr, nullptr);
}

}  // namespace
