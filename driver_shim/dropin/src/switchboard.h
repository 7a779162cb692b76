// Where this process's calls go: to the latest route that is still in place, or else to the process's own
// table.
#pragma once

#include <misfire/detail/route.h>

namespace misfire::dropin {

/// It lasts until the process ends, and each call to it goes where the routes say at that moment.
[[nodiscard]] const Driver& switchboard();

/// For a call of the Driver API, which can skip the switchboard until there has been a route.
[[nodiscard]] const Driver& entrance();

/// Null if no call has been made and there has been no route.
[[nodiscard]] const Driver* entrance_if_open() noexcept;

/// Takes the stack of a call that is yet to be made, as the table that will get it would.
void capture_site(CallSite& site);

/// The route is copied, and is known by its address. A call that is under way keeps its table alive.
void add_route(const detail::Route& route);
void remove_route(const detail::Route& route);

}  // namespace misfire::dropin
