// A scenario is plain data. Every value of it can be run: operands are taken modulo what exists, and an
// operation with nothing to act on does nothing.
#pragma once

#include <misfire/driver.h>
#include <misfire/rule.h>

#include <array>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace misfire::model {

enum class Action : std::uint8_t {
  synchronize,
  take,
  take_for_stream,
  take_pinned,
  return_buffer,
  return_pinned,
  trim,
  allocate,
  free,
  work,
  copy_pinned,
  hold,
  end_guard,
  submit,
  end_execution,
  create_stream,
  drop_stream,
  wait_for_stream,
  create_event,
  record,
  use_event,
  stage,
  load_module,
  borrow_stream,
  foreign_work,
  foreign_wait,
  hand_over
};
inline constexpr unsigned kActionCount = static_cast<unsigned>(Action::hand_over) + 1;

/// A fault that is armed for one operation.
struct ScenarioFault {
  enum class Target : std::uint8_t { none, call, binding, host_memory };

  Target target = Target::none;
  /// How many of the operation's calls of that kind pass first. Host memory is refused throughout.
  std::uint8_t skip = 0;
  Effect effect = Effect::before;
  CUresult code = CUDA_ERROR_UNKNOWN;
};

struct Operation {
  Action action = Action::synchronize;
  std::uint8_t subject = 0;  ///< which pool, buffer, guard, execution or event
  std::uint8_t stream = 0;
  std::uint8_t variant = 0;  ///< which size, kind of work or ending
  std::array<ScenarioFault, 2> faults{};
};

struct Setup {
  enum class Ownership : std::uint8_t { owned, borrowed, borrowed_twice };

  Ownership ownership = Ownership::owned;
  bool strict = false;
  bool first_fit = false;
  bool default_limits = false;  ///< otherwise they are small, so that pools evict
  bool teardown_fails = false;
};

struct Scenario {
  Setup setup;
  std::vector<Operation> operations;
};

/// The genes that a generator or a fuzzer picks. Lower values give simpler scenarios.
using OperationGenes = std::array<std::uint8_t, 6>;
[[nodiscard]] Setup decode_setup(std::uint8_t gene);
[[nodiscard]] Operation decode_operation(const OperationGenes& genes);
[[nodiscard]] Scenario decode_scenario(std::span<const std::uint8_t> genes);
[[nodiscard]] Scenario random_scenario(std::uint64_t seed, std::size_t operations);

std::ostream& operator<<(std::ostream& out, const ScenarioFault& fault);
std::ostream& operator<<(std::ostream& out, const Setup& setup);
std::ostream& operator<<(std::ostream& out, const Operation& operation);

/// What a run met, so that a test can tell that its scenarios reach something.
struct Coverage {
  std::size_t operations = 0;  ///< that had something to act on
  std::size_t faults_fired = 0;
  std::size_t compound_errors = 0;
  std::size_t sink_errors = 0;
  std::size_t hits = 0;
  std::size_t evictions = 0;
  std::size_t quarantined_buffers = 0;
  std::size_t poisoned_contexts = 0;
  std::size_t markers_seen = 0;  ///< that showed a pool that work had finished

  Coverage& operator+=(const Coverage& other);
};
std::ostream& operator<<(std::ostream& out, const Coverage& coverage);

struct Verdict {
  std::optional<std::string> disagreement;
  Coverage coverage;
};

/// Wraps the table that the runtime sees. Tests use it to show that the model notices a misbehaving system.
using Tamper = Driver (*)(const Driver& driver);

/// Runs the scenario on the runtime, over a fresh fake, and on the model. Safe to call from any thread.
[[nodiscard]] Verdict run(const Scenario& scenario, Tamper tamper = nullptr);

/// Runs it again and tells each operation, its driver calls and any disagreement.
[[nodiscard]] std::string narrate(const Scenario& scenario);

}  // namespace misfire::model
