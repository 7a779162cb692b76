// What the command, the kit and the plug-in ask of a fake when a run is over.
#pragma once

#include <misfire/fake_driver.h>

namespace misfire::detail {

struct FakeVerdicts {
  /// The caller has succeeded and is done with the fake. Runs the work that is left, as an exit does, and
  /// reports a capture that an error left open.
  static void judge_what_is_left(const FakeDriver& fake);
  /// Whether `HostReadChecks::all_pages` would have watched more.
  [[nodiscard]] static bool has_passed_over_pages(const FakeDriver& fake);
};

}  // namespace misfire::detail
