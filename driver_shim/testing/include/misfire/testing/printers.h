// How GoogleTest shows codes and results.
#pragma once

#include <gtest/gtest-printers.h>
#include <misfire/entry.h>
#include <misfire/result_code.h>

#include <ostream>
#include <tl/expected.hpp>

inline void PrintTo(CUresult code, std::ostream* stream) { *stream << misfire::describe(code); }

namespace misfire {

inline void PrintTo(Entry entry, std::ostream* stream) { *stream << info(entry).symbol; }

/// Found for any expected whose value or error is one of Misfire's types.
template <class Value, class Failure>
void PrintTo(const tl::expected<Value, Failure>& result, std::ostream* stream) {
  if (!result) {
    *stream << "the error " << testing::PrintToString(result.error());
  } else if constexpr (std::is_void_v<Value>) {
    *stream << "success";
  } else {
    *stream << "the value " << testing::PrintToString(*result);
  }
}

}  // namespace misfire
