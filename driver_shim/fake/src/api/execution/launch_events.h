// The events that a launch records through its attributes.
#pragma once

#include "api/execution/launch_attributes.h"

namespace misfire::fake {

struct LaunchEvents {
  [[nodiscard]] static OrError<LaunchEvents> find(Request& request, const Stream& stream,
                                                  const LaunchAttributes& attributes);

  /// Queues the launch between its events, so that what waits for the start of the kernel can overtake it.
  void enqueue(Request& request, Stream& stream, Launch launch) const;

  /// Either may be null.
  Event* at_start = nullptr;
  Event* at_end = nullptr;
};

}  // namespace misfire::fake
