// Fails every call of a callable in turn, with a process for each run. It needs misfire::redirect.
#pragma once

#include <gtest/gtest.h>
#include <misfire/testing/sweep.h>

#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

namespace misfire {
namespace detail {

struct SweptTest {
  /// As --gtest_filter takes it.
  std::string name;
  /// Tells the runs of a repeated test apart.
  std::int64_t started_at = 0;
  /// Those of the test program.
  std::vector<std::string> arguments;
  std::string working_folder;
};

/// `run` gives the callable's value as text, or nothing if it reported an error.
[[nodiscard, gnu::visibility("default")]] SweepReport sweep_in_processes(
    const SweptTest& test, const std::function<std::optional<std::string>()>& run,
    const std::vector<std::string>& options);

/// GoogleTest prints only the first elements of a container.
template <class Value>
std::string whole_text_of(const Value& value) {
  if constexpr (!std::equality_comparable<Value>) {
    return "no value to compare";
  } else if constexpr (!std::is_convertible_v<Value, std::string> &&
                       requires { std::begin(value) != std::end(value); }) {
    std::string text;
    for (const auto& element : value) text.append(text.empty() ? "" : " ").append(whole_text_of(element));
    return '{' + text + '}';
  } else {
    return testing::PrintToString(value);
  }
}

}  // namespace detail

/// Does what `sweep` does, but each run is a process. So a crash or a hang is a finding, and a library that
/// starts only once starts in every run.
///
/// Call it in a test, while no `Testbed` or `MockDriver` is alive. The test program is started again and runs
/// that test as far as this call, so the test must get here by the same way each time. A value is compared as
/// GoogleTest prints it, and so is the callable's standard output. The options are those of `misfire sweep`,
/// such as "--depth=2". Whatever keeps the sweep from starting is in the report's `error`.
template <class Callable>
[[nodiscard]] SweepReport sweep_process(Callable&& callable, const std::vector<std::string>& options = {}) {
  const testing::UnitTest& program = *testing::UnitTest::GetInstance();
  const testing::TestInfo* test = program.current_test_info();
  if (test == nullptr) throw std::logic_error{"sweep_process works only inside a test"};
  const auto run = [&]() -> std::optional<std::string> {
    const auto value = detail::value_from(callable);
    if (!value) return std::nullopt;
    return detail::whole_text_of(*value);
  };
  return detail::sweep_in_processes(
      {std::string{test->test_suite_name()} + '.' + test->name(), test->result()->start_timestamp(),
       testing::internal::GetArgvs(), program.original_working_dir()},
      run, options);
}

}  // namespace misfire
