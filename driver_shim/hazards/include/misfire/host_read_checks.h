// How closely a fake watches for a host that reads a result too soon.
#pragma once

namespace misfire {

/// Which pages are protected, to see the host read a result before it has waited for it. A system call on a
/// protected page fails.
enum class HostReadChecks {
  none,
  /// Those that queued work is going to fill, which a correct program leaves alone.
  filled_pages,
  /// Also those on which the result has neighbours.
  all_pages
};

}  // namespace misfire
