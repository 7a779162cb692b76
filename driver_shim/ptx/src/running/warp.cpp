// Choosing a path, and following it.
#include "running/warp.h"

#include "running/block.h"

#include <limits>

namespace misfire::ptx {
namespace {

std::string triple(const Extent& id) {
  return "(" + std::to_string(id[0]) + ", " + std::to_string(id[1]) + ", " + std::to_string(id[2]) + ")";
}

}  // namespace

Warp::Warp(Grid& grid, Block& block, unsigned index) noexcept : grid_{grid}, block_{block}, index_{index} {}

Extent Warp::thread_id(unsigned lane) const noexcept {
  const Grid::ThreadIds& ids = grid_.thread_ids[index_];
  return {ids[0][lane], ids[1][lane], ids[2][lane]};
}

const Extent& Warp::block_id() const noexcept { return block_.id(); }

void Warp::reset() noexcept {
  const unsigned threads = grid_.block_threads - index_ * kLanes;
  alive_ = threads >= kLanes ? kAllLanes : (Mask{1} << threads) - 1;
  has_started_ = false;
  has_polled_ = false;
  patience_ = kPatience;
}

/// Not before it first runs: a warp that never waits can then have the frame that the one before it gave
/// back.
void Warp::start() {
  has_started_ = true;
  const Routine& kernel = grid_.code.routines.front();
  instruction_ = kernel.instructions.data();
  Frame* frame = grid_.frames.take(kernel, *this);
  if (frame == nullptr) fault(KernelFault::Code::trap, 0, "found no room for its registers");
  frame->lanes = alive_;
  frame->stack_bytes = kernel.own_local_bytes;
  reserve_local(frame->local_end());
  follow({frame, instruction_, alive_});
}

bool Warp::run() {
  bool has_run = !has_started_;
  if (!has_started_) start();
  if (alive_ == 0) return has_run;
  do {
    while (const std::optional<Path> path = take_path()) {
      has_run = true;
      follow(*path);
    }
  } while (hold_open_meeting());
  for (Path& path : paths_) {
    if (path.state == Path::State::gave_way) path.state = Path::State::ready;
  }
  return has_run;
}

std::optional<Warp::Path> Warp::take_path() {
  Path* best = nullptr;
  for (Path& path : paths_) {
    if (path.state != Path::State::ready) continue;
    const bool is_behind = best == nullptr || path.frame->depth > best->frame->depth ||
                           (path.frame == best->frame && path.next < best->next);
    if (is_behind) best = &path;
  }
  if (best == nullptr) return std::nullopt;
  Path taken = *best;
  std::erase_if(paths_, [&](const Path& path) {
    const bool joins =
        path.state == Path::State::ready && path.frame == taken.frame && path.next == taken.next;
    if (joins) taken.lanes |= path.lanes;
    return joins;
  });
  return taken;
}

void Warp::add_path(const Path& path) {
  if (path.lanes != 0) paths_.push_back(path);
}

const Instruction* Warp::next_join(const Path& path) const noexcept {
  const std::vector<Instruction>& instructions = path.frame->routine->instructions;
  const Instruction* join = instructions.data() + instructions.size();
  for (const Path& other : paths_) {
    if (other.state == Path::State::ready && other.frame == path.frame) join = std::min(join, other.next);
  }
  return join;
}

void Warp::follow(const Path& path) {
  frame_ = path.frame;
  const Registers registers = path.frame->registers();
  const Instruction* const first = path.frame->routine->instructions.data();
  const Instruction* const join = next_join(path);
  const Mask lanes = path.lanes;
  const Instruction* at = path.next;
  // With `at - first` added, this is the number of instructions so far. Only branches have to update it.
  std::ptrdiff_t count = first - at;
  Mask active = 0;
  do {
    active = lanes & (registers.predicate(at->guard) ^ at->guard_flip);
    if (active == 0) {
      ++at;
    } else if (at->flow == Flow::next) [[likely]] {
      instruction_ = at;
      at->run(*at, registers, active, *this);
      ++at;
    } else if (at->flow == Flow::branch && active == lanes && patience_ > 1) {
      const Instruction* const target = first + at->immediate;
      if (target <= at) --patience_;
      count += at + 1 - target;
      at = target;
    } else {
      break;
    }
  } while (at < join);

  instruction_ = at;
  spend(static_cast<std::uint64_t>(count + (at - first)) + 1, lanes);
  if (at >= join) return add_path({path.frame, at, lanes});
  if (active != lanes) add_path({path.frame, at + 1, lanes & ~active});
  divert({path.frame, at, active});
}

void Warp::divert(const Path& path) {
  const Instruction& instruction = *path.next;
  switch (instruction.flow) {
    case Flow::branch: return jump(path, instruction.immediate);
    case Flow::indexed_branch: {
      const std::vector<std::size_t>& table = path.frame->routine->branch_tables[instruction.immediate];
      const auto* choices = path.frame->registers().lanes<std::uint32_t>(instruction.rows[0]);
      return for_each_group(choices, path.lanes, [&](std::uint32_t choice, Mask lanes) {
        if (choice >= table.size())
          fault(KernelFault::Code::invalid_pc, first_lane(lanes), "branched past the end of a table");
        jump({path.frame, path.next, lanes}, table[choice]);
      });
    }
    case Flow::call: return call(path);
    case Flow::leave: return leave(path);
    case Flow::exit: return end_threads(path);
    default: return meet(path);
  }
}

void Warp::jump(const Path& path, std::size_t target) {
  Path onward{path.frame, &path.frame->routine->instructions[target], path.lanes};
  if (onward.next <= path.next && --patience_ <= 0) {
    patience_ = kPatience;
    is_waiting_ |= std::exchange(has_polled_, false);
    onward.state = Path::State::gave_way;
  }
  add_path(onward);
}

void Warp::end_threads(const Path& path) {
  for (Frame* frame = path.frame; frame != nullptr; frame = frame->caller) release(*frame, path.lanes);
  alive_ &= ~path.lanes;
  if (alive_ != 0) return hold_meetings();
  grid_.renew_budget();
  grid_.spin = {grid_.instructions};
  block_.end_warp();
}

void Warp::release(Frame& frame, Mask lanes) {
  frame.lanes &= ~lanes;
  if (frame.lanes == 0) grid_.frames.give_back(frame);
}

void Warp::spend(std::uint64_t instructions, Mask lanes) {
  grid_.instructions += instructions;
  if (grid_.instructions <= grid_.deadline) return;
  fault(KernelFault::Code::time_out, first_lane(lanes),
        "was still running after the budget of " + std::to_string(grid_.launch.budget) + " instructions");
}

void Warp::fault_for_deadlock() {
  instruction_ = paths_.front().next;
  fault(KernelFault::Code::time_out, first_lane(paths_.front().lanes),
        "waits for threads that can never come");
}

void Warp::fault(KernelFault::Code code, unsigned lane, const std::string& what) const {
  throw make_fault(code, lane, what);
}

KernelFault Warp::make_fault(KernelFault::Code code, unsigned lane, const std::string& what) const {
  return {code, "thread " + triple(thread_id(lane)) + " of block " + triple(block_id()) + " " + what +
                    ", at PTX line " + std::to_string(instruction_->line)};
}

}  // namespace misfire::ptx
