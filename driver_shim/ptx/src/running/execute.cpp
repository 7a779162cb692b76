#include <misfire/ptx/execute.h>

#include "running/cluster.h"
#include "running/crew.h"
#include "running/inspector.h"
#include "running/rehearsal.h"

#include <cfenv>
#include <list>

namespace misfire::ptx {
namespace {

/// As many as a GPU can hold at once.
constexpr std::size_t kMostResidentBlocks = 8192;
// In warp instructions.
constexpr std::uint64_t kSlice = 250'000;
constexpr std::uint64_t kLongSpin = 50'000;
/// A launch runs this much in order first, which shows its cost and whether it uses atomics and the like.
constexpr std::uint64_t kTrialInstructions = 20'000;
/// The least work that is worth starting a thread for.
constexpr double kThreadInstructions = 100'000;

/// The host program may have chosen another rounding mode, flush-to-zero or traps.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() noexcept {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

}  // namespace

/// One cluster runs at a time, which keeps its registers in the cache. Only while all the resident clusters
/// seem to wait are more brought in. Where a slice ends makes no difference to the order.
struct Execution::State {
  State(const Code& code, const Launch& how, Device& device) : grid{code, how, device} {
    resident.emplace_back(grid).reset(next++);
    turn = resident.begin();
  }

  /// False if there are none, or there is no room.
  bool bring_in_more() {
    const std::size_t before = resident.size();
    const std::size_t wanted =
        grid.frames.has_room_to_spare() ? std::min(2 * before, kMostResidentBlocks / turn->size()) : 0;
    while (next != grid.clusters && resident.size() < wanted) resident.emplace_back(grid).reset(next++);
    return resident.size() != before;
  }

  /// Between two clusters. False if the next one is to run on this thread.
  bool share_out(unsigned threads) {
    if (threads == 1 || grid.depends_on_order || grid.inspector != nullptr || resident.size() != 1)
      return false;
    const std::uint64_t cost = grid.instructions / next + 1;
    const std::uint64_t left = grid.clusters - next;
    if (!crew) {
      if (grid.instructions < kTrialInstructions || left < 2) return false;
      const auto worthwhile = static_cast<double>(left) * static_cast<double>(cost) / kThreadInstructions;
      if (worthwhile < 2) return false;
      threads =
          static_cast<unsigned>(std::min<double>({1.0 * threads, worthwhile, static_cast<double>(left)}));
      crew.emplace(grid, threads, cost);
    }
    grid.depends_on_order = !crew->run(next);
    if (grid.depends_on_order) crew.reset();
    return true;
  }

  Pause run_clusters(unsigned threads) {
    const std::uint64_t slice_end = grid.instructions + kSlice;
    while (!resident.empty()) {
      if (grid.instructions >= slice_end) return Pause::slice_spent;
      if (is_turn_vacant) {
        if (next != grid.clusters && share_out(threads)) continue;
        is_turn_vacant = false;
        if (next == grid.clusters) {
          turn = resident.erase(turn);
        } else {
          turn++->reset(next++);
        }
        continue;
      }
      if (turn == resident.end()) {
        turn = resident.begin();
        if (std::exchange(has_one_ended, false) || bring_in_more()) continue;
        if (grid.spin.has_read_flag && grid.instructions - grid.spin.start >= kLongSpin)
          return std::exchange(grid.spin, {grid.instructions}).has_stored ? Pause::polling : Pause::idle;
      }
      const Cluster::Stop stop = turn->run(slice_end);
      if (stop == Cluster::Stop::waiting) ++turn;
      if (stop == Cluster::Stop::ended) has_one_ended = is_turn_vacant = true;
    }
    return Pause::ended;
  }

  Grid grid;
  Inspector inspector{grid};
  std::list<Cluster> resident;
  std::list<Cluster>::iterator turn;
  /// The cluster whose turn it is has ended, and no other has its place yet.
  bool is_turn_vacant = false;
  std::uint64_t next = 0;
  /// In this pass over the resident clusters.
  bool has_one_ended = false;
  std::optional<Crew> crew;
  std::optional<KernelFault> fault;
};

Execution::Execution(const Code& code, const Launch& launch, Device& device)
    : state_{std::make_unique<State>(code, launch, device)} {}

Execution::~Execution() = default;

Pause Execution::run(unsigned threads) {
  const DefaultFloatEnvironment environment;
  try {
    return state_->run_clusters(threads);
  } catch (KernelFault& fault) {
    state_->fault = std::move(fault);
    return Pause::ended;
  }
}

void Execution::renew_budget() noexcept { state_->grid.renew_budget(); }

bool Execution::has_written_to_host() const noexcept { return state_->grid.memory.has_written_to_host(); }

bool Execution::has_signalled_host() const noexcept { return state_->grid.has_signalled_host; }

Outcome Execution::outcome(std::size_t most_ranges) const {
  const Grid& grid = state_->grid;
  Outcome outcome{.fault = state_->fault,
                  .overrun = grid.overrun,
                  .computed_from_unwritten = grid.computed_from_unwritten,
                  .unwritten_reader = grid.unwritten_reader,
                  .mistakes = grid.mistakes,
                  .inspected_accesses = state_->inspector.accesses(),
                  .nanoseconds = grid.elapsed()};
  grid.memory.report(outcome, most_ranges);
  return outcome;
}

Forecast forecast(const Code& code, const Launch& launch, Device& device, std::uint64_t most_instructions) {
  const DefaultFloatEnvironment environment;
  Rehearsal::Effects effects = Rehearsal{code, launch, device}.run(0, UINT64_MAX, most_instructions);
  return {std::move(effects.writes), effects.instructions};
}

Outcome execute(const Code& code, const Launch& launch, Device& device, unsigned threads) {
  Execution execution{code, launch, device};
  while (execution.run(threads) != Pause::ended) {
  }
  return execution.outcome();
}

}  // namespace misfire::ptx
