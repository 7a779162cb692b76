// A double-buffered pipeline on three streams: one uploads, one computes and one downloads.
#pragma once

#include <misfire/runtime.h>

#include <cstdint>

namespace pipeline {

struct Settings {
  std::size_t frames = 1000;
  /// In each frame.
  unsigned samples = 256;
};

struct Summary {
  /// Over every sample of every frame, in order.
  std::uint64_t checksum = 0;
  /// How many buffers the two pools had to allocate. In flat memory, these do not grow with the frames.
  std::size_t device_buffers = 0;
  std::size_t pinned_buffers = 0;
};

[[nodiscard]] misfire::Result<Summary> run_frames(const misfire::Context& context, const Settings& settings);

/// The checksum that `run_frames` should give, computed on the host.
[[nodiscard]] std::uint64_t expected_checksum(const Settings& settings);

}  // namespace pipeline
