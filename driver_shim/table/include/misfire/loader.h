// Fills a table from the real driver at run time.
#pragma once

#include <misfire/driver.h>

#include <string>
#include <tl/expected.hpp>

namespace misfire {

/// Why there is no driver to use. `message` says it in a sentence for the user.
struct LoadError {
  enum class Reason {
    no_library,    ///< it could not be opened
    not_a_driver,  ///< it opened, but has no cuInit
    stub_library,  ///< it is the toolkit's link-time stub
    no_device,     ///< the driver works and sees no GPU
    init_failed    ///< cuInit failed for another reason
  };

  Reason reason;
  std::string message;
};

struct LoadOptions {
  /// A path, or a name for the dynamic linker to find.
  std::string library = "libcuda.so.1";
  /// Whether to call cuInit and look for a device. A process that does so cannot use CUDA in forked children.
  bool initialize = true;
};

/// Opens the driver, which then stays loaded until the process ends. Safe to call from any thread, and more
/// than once.
///
/// A symbol that the driver lacks does not fail the load: a call to it returns
/// CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER, and `Hooks::explain` names the symbol.
[[nodiscard]] tl::expected<Driver, LoadError> load_driver(const LoadOptions& options = {});

}  // namespace misfire
