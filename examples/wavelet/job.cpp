#include "job.h"

#include <misfire/kernels/wavelet.h>

#include <cstring>

namespace wavelet {
namespace {

using namespace misfire;
using kernels::Wavelet53;

struct Pipeline {
  Wavelet53 kernels;
  Stream stream;
  Pool pool;
  StagingPool staging;
};

Result<Pipeline> open_pipeline(const Context& context) {
  auto kernels = Wavelet53::load(context);
  if (!kernels) return fail(kernels.error());
  auto stream = Stream::create(context);
  if (!stream) return fail(stream.error());
  auto pool = Pool::create(context);
  if (!pool) return fail(pool.error());
  auto staging = StagingPool::create(context);
  if (!staging) return fail(staging.error());
  return Pipeline{*kernels, *stream, *pool, *staging};
}

enum class Way { forward, back };

/// Uploads a plane, transforms it and downloads it over `samples`. Every early return here is safe.
Result<ExecutionCounters> transform(const Pipeline& pipeline, Way way, std::vector<std::int32_t>& samples,
                                    kernels::PlaneSize size, unsigned levels) {
  const std::size_t bytes = std::span{samples}.size_bytes();
  auto host = pipeline.staging.take(bytes);
  if (!host) return fail(host.error());
  std::vector<PooledBuffer> planes;
  for (const std::size_t wanted : {bytes, bytes, Wavelet53::scratch_bytes(size, levels)}) {
    auto plane = pipeline.pool.take(wanted);
    if (!plane) return fail(plane.error());
    planes.push_back(std::move(*plane));
  }
  std::memcpy(host->bytes().data(), samples.data(), bytes);

  const Stream& stream = pipeline.stream;
  const auto work = [&](std::span<const PooledBuffer> buffers) -> Result<ExecutionCounters> {
    const DeviceSpan in = buffers[0].span();
    const DeviceSpan out = buffers[1].span();
    const DeviceSpan scratch = buffers[2].span();
    if (const Status sent = stream.upload_async(in, *host); !sent) return fail(sent.error());
    auto counters = way == Way::forward ? pipeline.kernels.forward(stream, out, in, scratch, size, levels)
                                        : pipeline.kernels.inverse(stream, out, in, scratch, size, levels);
    if (!counters) return counters;
    if (const Status fetched = stream.download_async(*host, out); !fetched) return fail(fetched.error());
    return counters;
  };
  // Either form would do for both ways. The first completes by a context-wide wait, the second by an event.
  auto queued = way == Way::forward ? QueuedExecution::submit(pipeline.pool, std::move(planes), work)
                                    : QueuedExecution::submit(pipeline.pool, stream, std::move(planes), work);
  if (!queued) return fail(queued.error());

  auto counters = std::move(*queued).finish();
  if (counters) std::memcpy(samples.data(), host->bytes().data(), bytes);
  return counters;
}

Result<RoundTrip> round_trip(const Context& context, const Image& image, unsigned levels) {
  const auto pipeline = open_pipeline(context);
  if (!pipeline) return fail(pipeline.error());

  RoundTrip trip{.coefficients = image.samples};
  const auto forward = transform(*pipeline, Way::forward, trip.coefficients, image.size, levels);
  if (!forward) return fail(forward.error());
  trip.restored = trip.coefficients;
  const auto back = transform(*pipeline, Way::back, trip.restored, image.size, levels);
  if (!back) return fail(back.error());

  trip.counters = *forward;
  trip.counters += *back;
  return trip;
}

}  // namespace

Outcome run_job(const Driver& driver, const Image& image, unsigned levels) {
  Outcome outcome;
  const auto note = [&outcome](const Error& error) { outcome.destructor_errors.push_back(error); };
  if (const auto context = Context::create(driver, {.on_destructor_error = note})) {
    outcome.result = round_trip(*context, image, levels);
    outcome.poison_cause = context->poison_cause();
    outcome.quarantined = context->quarantine().totals();
  } else {
    outcome.result = fail(context.error());
  }
  return outcome;
}

Expectation::Expectation(const Image& image, unsigned levels)
    : samples_{image.samples}, coefficients_{image.samples} {
  kernels::reference::forward_wavelet(coefficients_, image.size, levels);
}

}  // namespace wavelet
