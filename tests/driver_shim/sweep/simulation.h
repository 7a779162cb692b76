// Programs for the sweep engine that need no driver and no process: a function writes the run's log itself.
#pragma once

#include <gmock/gmock.h>
#include <misfire/detail/sweep_engine.h>

namespace misfire::detail {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

/// A call stack, innermost first.
using Frames = std::vector<std::string>;

class Simulation {
 public:
  explicit Simulation(const Trial& trial);

  /// Each is false if a rule of the plan failed the call.
  bool call(Entry entry, const Frames& frames, std::uint64_t object = 0);
  bool allocate(const Frames& frames, std::uint64_t object) {
    return call(Entry::cuMemAlloc_v2, frames, object);
  }
  bool release(const Frames& frames, std::uint64_t object) {
    return call(Entry::cuMemFree_v2, frames, object);
  }
  bool fill(const Frames& frames) { return call(Entry::cuMemsetD8_v2, frames); }

  void print(const std::string& text) { *run.text += text; }
  void start_process(const std::string& name);
  /// Each gives the status for the program to return.
  int crash(const Frames& frames, bool is_deliberate = false);
  int time_out();
  /// Polls a dead device until the run is stopped.
  int loop(const Frames& frames);

  [[nodiscard]] bool has_faults() const noexcept { return !trial_.plan.rules.empty(); }
  [[nodiscard]] bool checks_kernels() const noexcept { return trial_.scrutiny == Trial::Scrutiny::kernels; }
  [[nodiscard]] Run finish(int status) &&;

  Run run;
  std::uint32_t thread = 1;
  bool is_exiting = false;

 private:
  const Trial& trial_;
  std::string process_;
  std::uint32_t process_number_ = 0;
  std::vector<std::uint64_t> counts_;
};

/// Gives its exit status.
using Program = std::function<int(Simulation&)>;

[[nodiscard]] SweepReport sweep_of(const Program& program, const SweepSettings& settings = {});

inline auto IsKind(FindingKind kind) { return Field(&Finding::kind, kind); }

}  // namespace misfire::detail
