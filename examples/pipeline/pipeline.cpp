#include "pipeline.h"

#include <deque>

#include "frame_kernel.fatbin.h"
#include "mix.h"

namespace pipeline {
namespace {

using namespace misfire;

/// The host fills one frame while the device works on the one before it.
constexpr std::size_t kFramesInFlight = 2;
constexpr unsigned kThreads = 128;

unsigned input_sample(std::size_t frame, unsigned index) {
  return static_cast<unsigned>(frame) * 31U + index;
}

std::uint64_t add_to_checksum(std::uint64_t checksum, unsigned sample) {
  return (checksum ^ sample) * 0x100000001b3;
}

struct QueuedFrame {
  PinnedArray<unsigned> output;
  Event done;
};

struct Pipeline {
  /// Every return is safe, with work in flight too: a dropped buffer waits in its pool for that work.
  Result<QueuedFrame> queue(std::size_t frame) const {
    auto input = MISFIRE_TRY(PinnedArray<unsigned>::take(staging, samples));
    for (unsigned index = 0; index < samples; ++index) input.values()[index] = input_sample(frame, index);
    auto device = MISFIRE_TRY(PooledArray<unsigned>::take(pool, samples, upload));
    MISFIRE_TRY(upload.upload_async(device.span(), input.span()));

    MISFIRE_TRY(device.buffer().hand_over(upload, compute));
    const LaunchShape shape{.grid = {(samples - 1) / kThreads + 1}, .block = {kThreads}};
    MISFIRE_TRY(compute.launch(kernel, shape, device.span(), samples));

    MISFIRE_TRY(device.buffer().hand_over(compute, download));
    auto output = MISFIRE_TRY(PinnedArray<unsigned>::take(staging, samples));
    MISFIRE_TRY(download.download_async(output.span(), device.span()));
    Event done = MISFIRE_TRY(Event::create(download.context()));
    MISFIRE_TRY(download.record(done));
    return QueuedFrame{std::move(output), std::move(done)};
  }

  unsigned samples;
  Kernel kernel;
  Pool pool;
  StagingPool staging;
  Stream upload;
  Stream compute;
  Stream download;
};

}  // namespace

Result<Summary> run_frames(const Context& context, const Settings& settings) {
  const Module module = MISFIRE_TRY(Module::load(context, embedded::frame_kernel()));
  const Kernel kernel = MISFIRE_TRY(module.kernel("mix_frame"));
  const Pool pool = MISFIRE_TRY(Pool::create(context));
  const StagingPool staging = MISFIRE_TRY(StagingPool::create(context));
  const Stream upload = MISFIRE_TRY(Stream::create(context));
  const Stream compute = MISFIRE_TRY(Stream::create(context));
  const Stream download = MISFIRE_TRY(Stream::create(context));
  const Pipeline pipeline{settings.samples, kernel, pool, staging, upload, compute, download};

  std::uint64_t checksum = 0;
  std::deque<QueuedFrame> in_flight;
  for (std::size_t next = 0; next < settings.frames || !in_flight.empty(); in_flight.pop_front()) {
    while (next < settings.frames && in_flight.size() < kFramesInFlight) {
      in_flight.push_back(MISFIRE_TRY(pipeline.queue(next++)));
    }
    // This one wait covers the frame's upload and its kernel too, since the download followed them.
    MISFIRE_TRY(in_flight.front().done.synchronize());
    for (const unsigned sample : in_flight.front().output.values())
      checksum = add_to_checksum(checksum, sample);
  }
  return Summary{checksum, pool.stats().misses, staging.stats().misses};
}

std::uint64_t expected_checksum(const Settings& settings) {
  std::uint64_t checksum = 0;
  for (std::size_t frame = 0; frame < settings.frames; ++frame) {
    for (unsigned index = 0; index < settings.samples; ++index) {
      checksum = add_to_checksum(checksum, mix(input_sample(frame, index)));
    }
  }
  return checksum;
}

}  // namespace pipeline
