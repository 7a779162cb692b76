#include <misfire/ptx/execute.h>

#include "running/block.h"

#include <cfenv>
#include <list>

namespace misfire::ptx {
namespace {

/// As many as a GPU can hold at once.
constexpr std::size_t kMostResidentBlocks = 8192;
// In warp instructions.
constexpr std::uint64_t kSlice = 250'000;
constexpr std::uint64_t kLongSpin = 50'000;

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

/// One block runs at a time, which keeps its registers in the cache. Only while all the resident blocks seem
/// to wait are more brought in. Where a slice ends makes no difference to the order.
struct Execution::State {
  State(const Code& code, const Launch& how, Device& device) : grid{code, how, device} {
    start(resident.emplace_back(grid));
    turn = resident.begin();
  }

  void start(Block& block) {
    block.reset(next);
    has_more = advance(next, grid.launch.grid);
  }

  /// False if there are none, or there is no room.
  bool bring_in_more() {
    const std::size_t before = resident.size();
    const std::size_t wanted =
        grid.frames.has_room_to_spare() ? std::min(2 * before, kMostResidentBlocks) : 0;
    while (has_more && resident.size() < wanted) start(resident.emplace_back(grid));
    return resident.size() != before;
  }

  Pause run_blocks() {
    const std::uint64_t slice_end = grid.instructions + kSlice;
    while (!resident.empty()) {
      if (grid.instructions >= slice_end) return Pause::slice_spent;
      if (turn == resident.end()) {
        turn = resident.begin();
        if (std::exchange(has_one_ended, false) || bring_in_more()) continue;
        if (grid.spin.has_read_flag && grid.instructions - grid.spin.start >= kLongSpin)
          return std::exchange(grid.spin, {grid.instructions}).has_stored ? Pause::polling : Pause::idle;
      }
      const Block::Stop stop = turn->run(slice_end);
      if (stop == Block::Stop::waiting) ++turn;
      if (stop != Block::Stop::ended) continue;
      has_one_ended = true;
      if (has_more) {
        start(*turn++);
      } else {
        turn = resident.erase(turn);
      }
    }
    return Pause::ended;
  }

  Grid grid;
  std::list<Block> resident;
  std::list<Block>::iterator turn;
  Extent next{};
  bool has_more = true;
  /// In this pass over the resident blocks.
  bool has_one_ended = false;
  std::optional<KernelFault> fault;
};

Execution::Execution(const Code& code, const Launch& launch, Device& device)
    : state_{std::make_unique<State>(code, launch, device)} {}

Execution::~Execution() = default;

Pause Execution::run() {
  const DefaultFloatEnvironment environment;
  try {
    return state_->run_blocks();
  } catch (KernelFault& fault) {
    state_->fault = std::move(fault);
    return Pause::ended;
  }
}

void Execution::renew_budget() noexcept { state_->grid.renew_budget(); }

bool Execution::has_written_to_host() const noexcept { return state_->grid.memory.has_written_to_host(); }

bool Execution::has_signalled_host() const noexcept { return state_->grid.has_signalled_host; }

Outcome Execution::outcome() const {
  const Grid& grid = state_->grid;
  Outcome outcome{.fault = state_->fault,
                  .overrun = grid.overrun,
                  .computed_from_unwritten = grid.computed_from_unwritten,
                  .nanoseconds = grid.elapsed()};
  grid.memory.report(outcome);
  return outcome;
}

Outcome execute(const Code& code, const Launch& launch, Device& device) {
  Execution execution{code, launch, device};
  while (execution.run() != Pause::ended) {
  }
  return execution.outcome();
}

}  // namespace misfire::ptx
