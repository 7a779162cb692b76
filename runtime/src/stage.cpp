#include <misfire/runtime/profiler_range.h>
#include <misfire/runtime/stage.h>

#include <nvtx3/nvToolsExt.h>

#include <cstdlib>
#include <string_view>

#include "access.h"

namespace misfire {
namespace {

using std::chrono::microseconds;
using StageWork = detail::FunctionRef<Status()>;

bool is_timing_disabled() noexcept {
  const char* setting = std::getenv("MISFIRE_DISABLE_STAGE_TIMINGS");
  return setting != nullptr && *setting != '\0' && std::string_view{setting} != "0";
}

/// However the work fails, it is complete or the context is poisoned before its captures can go away.
Status submit_work(const Context& context, StageWork work) {
  CurrentContext current = MISFIRE_TRY(context.make_current());
  Status submitted;
  try {
    submitted = work();
  } catch (...) {
    detail::binding_of(context).finalize([&] { return detail::unless_refused(context.synchronize()); });
    throw;
  }
  if (!submitted) submitted = fail(context.synchronize_then_error(submitted.error()));
  return detail::with_release(submitted, std::move(current).restore());
}

/// A stage on the default stream covers every stream.
bool covers_whole_context(const Stream& stream) noexcept { return stream.handle() == nullptr; }

Result<microseconds> run_untimed(const Stream& stream, StageWork work) {
  Status status = submit_work(stream.context(), work);
  if (status) status = covers_whole_context(stream) ? stream.context().synchronize() : stream.synchronize();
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
  if (status && covers_whole_context(stream)) status = stream.context().synchronize();
  if (!status) return fail(status.error());
  return end->elapsed_since(*start);
}

}  // namespace

ProfilerRange::ProfilerRange(const char* name) noexcept : is_open_{name != nullptr} {
  if (is_open_) nvtxRangePushA(name);
}

ProfilerRange::~ProfilerRange() {
  if (is_open_) nvtxRangePop();
}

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
