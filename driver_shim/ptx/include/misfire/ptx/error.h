// Why a module image was refused.
#pragma once

#include <string>
#include <tl/expected.hpp>

namespace misfire::ptx {

struct Error {
  /// Each has the value of the CUresult that a driver gives for it.
  enum class Code {
    invalid_image = 200,
    no_code_for_device = 209,
    invalid_ptx = 218,
    unsupported_version = 222,
    not_supported = 801  ///< the image may be sound, but cannot be used here
  };

  Code code;
  std::string message;
};

template <class T>
using Result = tl::expected<T, Error>;

}  // namespace misfire::ptx
