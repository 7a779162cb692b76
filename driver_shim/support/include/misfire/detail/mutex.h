// A mutex and its lock, with the annotations by which Clang's -Wthread-safety checks their use.
#pragma once

#include <mutex>

#ifdef __clang__
#define MISFIRE_THREAD_SAFETY(annotation) __attribute__((annotation))
#else
#define MISFIRE_THREAD_SAFETY(annotation)
#endif

/// After a member: only a holder of the mutex may touch it.
#define MISFIRE_GUARDED_BY(mutex) MISFIRE_THREAD_SAFETY(guarded_by(mutex))
/// After a function's parameters: its caller must hold the mutex.
#define MISFIRE_REQUIRES(mutex) MISFIRE_THREAD_SAFETY(requires_capability(mutex))
/// On a lambda that runs at once, under the lock of the function around it, which the analysis cannot see.
#define MISFIRE_UNDER_CALLERS_LOCK MISFIRE_THREAD_SAFETY(no_thread_safety_analysis)

namespace misfire::detail {

/// The standard library's mutex has no annotations. Only a `MutexLock` can take this one.
class MISFIRE_THREAD_SAFETY(capability("mutex")) Mutex {
  friend class MutexLock;
  std::mutex native_;
};

/// Holds a `Mutex` for a scope. A std::condition_variable can wait on it.
class MISFIRE_THREAD_SAFETY(scoped_lockable) MutexLock : public std::unique_lock<std::mutex> {
 public:
  explicit MutexLock(Mutex& mutex) MISFIRE_THREAD_SAFETY(acquire_capability(mutex))
      : unique_lock{mutex.native_} {}
  /// The analysis takes the attempt for a success, so the caller has to leave if it was not one.
  MutexLock(Mutex& mutex, std::try_to_lock_t attempt) MISFIRE_THREAD_SAFETY(acquire_capability(mutex))
      : unique_lock{mutex.native_, attempt} {}
  MutexLock(const MutexLock&) = delete;
  MutexLock& operator=(const MutexLock&) = delete;
  // NOLINTNEXTLINE(modernize-use-equals-default): Clang 14 ignores the annotation on a defaulted one
  ~MutexLock() MISFIRE_THREAD_SAFETY(release_capability()) {}

  void lock() MISFIRE_THREAD_SAFETY(acquire_capability()) { unique_lock::lock(); }
  void unlock() MISFIRE_THREAD_SAFETY(release_capability()) { unique_lock::unlock(); }
};

}  // namespace misfire::detail
