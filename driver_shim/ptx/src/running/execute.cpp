#include <misfire/ptx/execute.h>

#include "running/block.h"

#include <cfenv>
#include <list>

namespace misfire::ptx {
namespace {

/// As many as a GPU can hold at once.
constexpr std::size_t kMostResidentBlocks = 8192;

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

/// One block at a time, which keeps its registers in the cache. Only while all the resident blocks seem to
/// wait are more brought in.
void run_blocks(Grid& grid) {
  std::list<Block> resident;
  Extent next{};
  bool has_more = true;
  const auto start = [&](Block& block) {
    block.reset(next);
    has_more = advance(next, grid.launch.grid);
  };
  start(resident.emplace_back(grid));
  while (!resident.empty()) {
    bool has_one_ended = false;
    for (auto block = resident.begin(); block != resident.end();) {
      if (!block->run()) {
        ++block;
        continue;
      }
      has_one_ended = true;
      if (has_more) {
        start(*block++);
      } else {
        block = resident.erase(block);
      }
    }
    if (has_one_ended || !grid.frames.has_room_to_spare()) continue;
    const std::size_t wanted = std::min(2 * resident.size(), kMostResidentBlocks);
    while (has_more && resident.size() < wanted) start(resident.emplace_back(grid));
  }
}

}  // namespace

Outcome execute(const Code& code, const Launch& launch, Device& device) {
  const DefaultFloatEnvironment environment;
  Grid grid{code, launch, device};
  Outcome outcome;
  try {
    run_blocks(grid);
  } catch (KernelFault& fault) {
    outcome.fault = std::move(fault);
  }
  grid.memory.report(outcome);
  outcome.computed_from_unwritten = grid.computed_from_unwritten;
  outcome.nanoseconds = grid.elapsed();
  return outcome;
}

}  // namespace misfire::ptx
