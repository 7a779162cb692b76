// Finds the functions and source lines of call sites.
#pragma once

#include "report.h"

namespace misfire::cli {

/// The paths of the program and its libraries, by the names that sites give them: "libcodec.so.1" for
/// "libcodec.so.1+0x2f10". The offset is a return address, from the object's lowest mapping.
using ObjectPaths = std::map<std::string, std::string>;

/// Fills in `places` for every site that the report names. It never fails, and uses no network.
void add_places(Report& report, const ObjectPaths& objects);

}  // namespace misfire::cli
