// What the runtime's tests stand on. With MISFIRE_TEST_DRIVER=real, they inject faults over the real driver.
#pragma once

#include <misfire/runtime.h>
#include <misfire/testing/matchers.h>
#include <misfire/testing/testbed.h>

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "support/results.h"

/// Ends a test that needs something only the fake can do, if the real driver was asked for.
#define MISFIRE_FAKE_ONLY(need) \
  if (::misfire::test::uses_real_driver()) GTEST_SKIP() << "needs the fake driver: " need

namespace misfire {

void PrintTo(const QuarantineTotals& totals, std::ostream* stream);
void PrintTo(const PoolStats& stats, std::ostream* stream);

namespace test {

inline constexpr std::size_t kSize = 64;
inline constexpr LaunchShape kShape{.block = {.x = kSize}};
/// Its one kernel, `add_one`, adds one to a byte for each thread.
extern const std::string_view kAddOnePtx;

[[nodiscard]] bool uses_real_driver();
[[nodiscard]] BackEnd chosen_back_end();

/// An error that the gate has never seen, and one that `Runtime::fail_next` causes.
Error callers_error();
Error fault_in(Entry entry, CUresult code = CUDA_ERROR_UNKNOWN);
Error failed_wait();
Error refusal(const Error& cause = failed_wait());
Error escaped_exception();
Error null_handle();

template <class T>
Status status_of(const Result<T>& result) {
  return result ? Status{} : fail(result.error());
}

[[nodiscard]] inline std::optional<Error> error_in(const Status& status) {
  return status ? std::nullopt : std::optional{status.error()};
}

/// A context with a pool and a kernel. A test fails if it leaves findings, or errors in the sink.
class Runtime : public testing::Test {
 protected:
  using Answer = std::function<CUresult(Call& call, const Driver& next)>;

  Runtime();
  void TearDown() override;

  /// `options`, with the testbed's host memory and the sink that `sunk` reads.
  [[nodiscard]] ContextOptions wired(ContextOptions options = {});
  [[nodiscard]] Context open(ContextOptions options = {}) {
    return must(Context::create(driver, wired(std::move(options))));
  }
  [[nodiscard]] Context borrow() { return must(Context::borrow_primary(driver, wired())); }

  /// The context that is current on this thread.
  [[nodiscard]] CUcontext current() const;

  [[nodiscard]] Status add_one(const Stream& on, DeviceSpan bytes) const {
    return on.launch(kernel, kShape, bytes);
  }
  /// A pooled buffer of zeros with a kernel queued on it, on the default stream.
  [[nodiscard]] PooledBuffer busy_buffer();
  /// Leaves an idle buffer of each size in the pool, the first one oldest, and gives their addresses.
  static std::vector<CUdeviceptr> stock(const Pool& stocked, const std::vector<std::size_t>& sizes);
  /// Queues a fill as another library would, so that the runtime sees nothing of it.
  void fill_behind_its_back(CUstream on, DeviceSpan bytes) const;
  /// A stream that the runtime did not make. It ends with the test.
  [[nodiscard]] CUstream raw_stream();
  [[nodiscard]] static bool is_all(const Stream& on, DeviceSpan bytes, int value);

  void fail_next(Entry entry, CUresult code = CUDA_ERROR_UNKNOWN) {
    bed.inject(Rule{entry}.error(code).when(1));
  }
  void fail_next_wait() { fail_next(Entry::cuCtxSynchronize); }
  /// Has `answer` take the next such call, above the testbed. For one thread only.
  void answer_next(Entry entry, Answer answer) { answers_[entry] = std::move(answer); }
  void throw_from_next(Entry entry);
  /// From now on the device answers every query with "not ready", however fast it is.
  void keep_device_busy() { is_kept_busy_ = true; }
  /// Leaves the context poisoned by `failed_wait()`, and forgets the calls so far.
  void poison(const Context& victim);

  /// Whether these were the calls since the last look, leaving out those that make a context current.
  [[nodiscard]] testing::AssertionResult made(std::string_view names);
  /// Whether the sink has had exactly these errors since the last look.
  [[nodiscard]] testing::AssertionResult sunk(const std::vector<Error>& errors);
  [[nodiscard]] testing::AssertionResult keeps(const QuarantineTotals& totals) const;

 private:
  std::map<Entry, Answer> answers_;
  std::atomic<bool> is_kept_busy_ = false;
  std::mutex sink_mutex_;
  std::vector<Error> sunk_;
  std::vector<CUstream> raw_streams_;

 protected:
  Testbed bed{"", chosen_back_end()};
  const Driver driver;
  const Context context = open();
  const Stream stream = Stream::default_of(context);
  const Kernel kernel = must(must(Module::load(context, kAddOnePtx)).kernel("add_one"));
  const Pool pool = must(Pool::create(context));
};

}  // namespace test
}  // namespace misfire
