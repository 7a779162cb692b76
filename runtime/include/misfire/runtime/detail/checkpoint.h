#pragma once

#include <cstdint>
#include <memory>

namespace misfire::detail {

struct FollowedWork;
class Timeline;

/// A reading of the context's logical clock. Zero is before everything.
using Moment = std::uint64_t;

/// A place in a stream's queue. Once the device has passed it, the stream's work up to `moment` is complete,
/// and so is the work of other streams that the stream had been told to follow.
struct Checkpoint {
  Moment moment = 0;
  std::shared_ptr<const FollowedWork> followed;
};

}  // namespace misfire::detail
