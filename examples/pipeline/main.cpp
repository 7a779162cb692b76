// Runs the pipeline on whichever libcuda.so.1 it finds: a GPU's, or the fake under `misfire run` and `misfire
// sweep`.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdlib>

#include "pipeline.h"

namespace {

misfire::Result<pipeline::Summary> run_on_driver(const pipeline::Settings& settings) {
  const misfire::Driver driver = MISFIRE_TRY(misfire::open_driver());
  const misfire::Context context = MISFIRE_TRY(misfire::Context::create(driver));
  return run_frames(context, settings);
}

}  // namespace

int main(int argc, char** argv) {
  pipeline::Settings settings;
  bool shows_buffers = false;
  CLI::App app{"Sends frames through a double-buffered pipeline on three streams, and checks the result."};
  app.add_option("--frames", settings.frames, "How many frames")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  app.add_option("--samples", settings.samples, "Samples in each frame")
      ->check(CLI::Range(1U, 1U << 28))
      ->capture_default_str();
  app.add_flag("--buffers", shows_buffers, "Also say how many buffers were allocated");
  CLI11_PARSE(app, argc, argv);

  const auto summary = run_on_driver(settings);
  if (!summary) {
    fmt::print(stderr, "pipeline: {}\n", summary.error().message());
    return EXIT_FAILURE;
  }
  const bool is_right = summary->checksum == expected_checksum(settings);
  fmt::print("{} frames: checksum {:016x}, {}\n", settings.frames, summary->checksum,
             is_right ? "as on the CPU" : "WRONG");
  if (shows_buffers)
    fmt::print("{} device buffers, {} pinned buffers\n", summary->device_buffers, summary->pinned_buffers);
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
