#include <misfire/runtime/stage.h>

#include <nvtx3/nvToolsExt.h>

#include <cstdlib>
#include <string_view>

#include "access.h"

namespace misfire {
namespace {

using std::chrono::microseconds;
using StageWork = detail::FunctionRef<Status()>;

class ProfilerRange {
 public:
  explicit ProfilerRange(const char* name) noexcept : open_{name != nullptr} {
    if (open_) nvtxRangePushA(name);
  }
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange() {
    if (open_) nvtxRangePop();
  }

 private:
  bool open_;
};

bool is_timing_disabled() noexcept {
  const char* setting = std::getenv("MISFIRE_DISABLE_STAGE_TIMINGS");
  return setting != nullptr && *setting != '\0' && std::string_view{setting} != "0";
}

/// However the work fails, it is complete or the context is poisoned before its captures can go away.
Status submit_work(const Context& context, StageWork work) {
  Status submitted;
  try {
    submitted = work();
  } catch (...) {
    detail::binding_of(context).finalize([&] { return detail::unless_refused(context.synchronize()); });
    throw;
  }
  if (!submitted) return fail(context.synchronize_then_error(submitted.error()));
  return {};
}

Result<microseconds> run_untimed(const Stream& stream, StageWork work) {
  Status status = submit_work(stream.context(), work);
  if (status) status = stream.handle() == nullptr ? stream.context().synchronize() : stream.synchronize();
  if (!status) return fail(status.error());
  return microseconds{0};
}

Result<microseconds> run_timed(const Stream& stream, StageWork work) {
  // Both events come first: running out of host memory after the work would leave it unwaited for.
  Result<Event> start = Event::create(stream.context(), Timing::on);
  if (!start) return fail(start.error());
  Result<Event> end = Event::create(stream.context(), Timing::on);
  if (!end) return fail(end.error());

  Status status = stream.record(*start);
  if (status) status = submit_work(stream.context(), work);
  // If either of these fails, the gate has already recovered or poisoned: there is no second wait.
  if (status) status = stream.record(*end);
  if (status) status = end->synchronize();
  if (!status) return fail(status.error());
  return end->elapsed_since(*start);
}

}  // namespace

Result<microseconds> run_stage(const Stream& stream, StageWork work, const StageOptions& options) {
  const ProfilerRange range{options.range};
  return options.timing == Timing::on && !is_timing_disabled() ? run_timed(stream, work)
                                                               : run_untimed(stream, work);
}

Status submit_stage_without_waiting(const Context& context, StageWork work, const char* range) {
  const ProfilerRange profiler_range{range};
  return submit_work(context, work);
}

}  // namespace misfire
