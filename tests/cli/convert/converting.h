#pragma once

#include "base/failure.h"
#include "convert/conversions.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>

namespace misfire::test {

using Converter = cli::Conversion (*)(const std::string&);
using ::testing::ElementsAre, ::testing::HasSubstr, ::testing::IsEmpty;

inline cli::Conversion converted(Converter convert, std::string_view text) {
  struct Input {
    ~Input() { std::remove(path.c_str()); }
    std::string path = ::testing::TempDir() + std::to_string(getpid()) + " \u00e4\n.in";
  } const input;
  std::ofstream{input.path, std::ios::binary} << text;
  return convert(input.path);
}

inline std::string refusal_of(Converter convert, std::string_view text) {
  try {
    return "accepted: " + converted(convert, text).text;
  } catch (const cli::Failure& failure) {
    return failure.what();
  }
}

/// Without its comments.
inline std::string plan_of(const cli::Conversion& conversion) {
  const auto plan = parse_plan(conversion.text);
  return plan ? to_string(*plan) : to_string(plan.error());
}

}  // namespace misfire::test
