// The contexts and kernels that sequences start from. A GPU makes few contexts a second, so they are reused.
#pragma once

#include <misfire/driver.h>

#include <array>
#include <stdexcept>
#include <string_view>

namespace misfire::sequences {

struct BenchContext {
  CUcontext handle = nullptr;
  CUfunction store = nullptr;
  CUfunction nothing = nullptr;
};

struct Bench {
  /// Initialises the driver. Throws if a call fails.
  explicit Bench(Driver driver);

  /// What sets up the same in a conformance case, and its names for the contexts.
  static constexpr std::string_view kAsCase =
      "  const Gpu primary{cu, ContextKind::primary};\n"
      "  SUCCEEDS(cu.cuCtxSetCurrent(nullptr));\n"
      "  const Gpu gpu{cu};\n";
  static constexpr std::array<std::string_view, 2> kNames{"gpu", "primary"};

  Driver cu;
  /// A created context, which is the only one on the thread's stack, and the primary context.
  std::array<BenchContext, 2> contexts;
};

struct CallFailure : std::runtime_error {
  CallFailure(CUresult result, std::string_view action);

  CUresult code;
};

/// Throws `CallFailure` if the code is a failure.
void require(CUresult code, std::string_view action);

}  // namespace misfire::sequences
