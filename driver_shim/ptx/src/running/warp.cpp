// Choosing a path, and following it.
#include "running/warp.h"

#include "running/inspector.h"

#include <limits>

namespace misfire::ptx {

Warp::Warp(Grid& grid, Block& block, unsigned index) noexcept
    : grid_{grid}, block_{block}, shared_{block.shared()}, index_{index} {}

const Extent& Warp::block_id() const noexcept { return block_.id(); }

void Warp::reset() noexcept {
  const unsigned threads = grid_.block_threads - index_ * kLanes;
  alive_ = threads >= kLanes ? kAllLanes : (Mask{1} << threads) - 1;
  has_started_ = false;
  has_polled_ = false;
  waits_within_cluster_ = false;
  at_cluster_barrier_ = 0;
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
  // What an earlier block left there would depend on which blocks this thread has run.
  for (unsigned lane = 0; kernel.own_local_bytes != 0 && lane < kLanes; ++lane)
    std::fill_n(local_of(lane), kernel.local_bytes, kUnsetByte);
  follow(*frame, instruction_, alive_);
}

bool Warp::run() {
  bool has_run = !has_started_;
  if (!has_started_) start();
  // Most warps never split.
  while (paths_.size() == 1 && paths_.front().state == Path::State::ready) {
    const Path& only = paths_.front();
    Frame& frame = *only.frame;
    const Instruction* const next = only.next;
    const Mask lanes = only.lanes;
    paths_.clear();
    has_run = true;
    follow(frame, next, lanes);
  }
  if (alive_ == 0 || (paths_.size() == 1 && paths_.front().state == Path::State::at_barrier)) return has_run;
  return run_split() || has_run;
}

[[gnu::noinline]] bool Warp::run_split() {
  bool has_run = false;
  do {
    while (const std::optional<Path> path = take_path()) {
      has_run = true;
      follow(*path->frame, path->next, path->lanes);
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

const Instruction* Warp::next_join(const Frame& frame) const noexcept {
  const std::vector<Instruction>& instructions = frame.routine->instructions;
  const Instruction* join = instructions.data() + instructions.size();
  for (const Path& other : paths_) {
    if (other.state == Path::State::ready && other.frame == &frame) join = std::min(join, other.next);
  }
  return join;
}

void Warp::follow(Frame& frame, const Instruction* at, const Mask lanes) {
  frame_ = &frame;
  const Registers registers = frame.registers();
  const Instruction* const first = frame.routine->instructions.data();
  const Instruction* const join = next_join(frame);
  // With `at - first` added, this is the number of instructions so far. Only branches have to update it.
  std::ptrdiff_t count = first - at;
  Mask active = 0;
  do {
    if (at->is_plain) [[likely]] {
      instruction_ = at;
      at->run(*at, registers, lanes, *this);
      ++at;
      continue;
    }
    active = lanes & (registers.predicate(at->guard) ^ at->guard_flip);
    if (active == 0) {
      ++at;
    } else if (at->flow == Flow::branch && active == lanes && patience_ > 1) {
      const Instruction* const target = first + at->immediate;
      if (target <= at) --patience_;
      count += at + 1 - target;
      at = target;
    } else if (at->flow == Flow::next ||
               (active == alive_ && (at->flow == Flow::collective || at->flow == Flow::whole_warp))) {
      if (at->flow == Flow::collective) {
        met_ = active;
        if (active != kAllLanes) exchange_ = {};
        bring({&frame, at, active});
      }
      instruction_ = at;
      if (at->flow != Flow::next) note_meeting(active);
      if (at->run != nullptr) at->run(*at, registers, active, *this);
      if (at->flow == Flow::whole_warp) note_meeting(active);
      ++at;
    } else {
      break;
    }
  } while (at < join);

  instruction_ = at;
  grid_.instructions += static_cast<std::uint64_t>(count + (at - first)) + 1;
  if (grid_.instructions > grid_.deadline) fault_for_budget(lanes);
  if (at >= join) return add_path({&frame, at, lanes});
  if (active == alive_ && at->flow == Flow::barrier) return wait_at_barrier(frame, *at);
  if (active != lanes) add_path({&frame, at + 1, lanes & ~active});
  divert({&frame, at, active});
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
    case Flow::cluster_wait: return wait_for_cluster(path);
    default: return meet(path);
  }
}

void Warp::jump(const Path& path, std::size_t target) {
  Path onward{path.frame, &path.frame->routine->instructions[target], path.lanes};
  if (onward.next <= path.next && --patience_ <= 0) {
    patience_ = kPatience;
    is_waiting_ |= has_polled_ && !waits_within_cluster_;
    has_polled_ = waits_within_cluster_ = false;
    onward.state = Path::State::gave_way;
  }
  add_path(onward);
}

void Warp::end_threads(const Path& path) {
  for (Frame* frame = path.frame; frame != nullptr; frame = frame->caller) release(*frame, path.lanes);
  alive_ &= ~path.lanes;
  if (alive_ == 0 && grid_.inspector != nullptr) grid_.inspector->end_warp(*this);
  block_.cluster().count_off(count_lanes(path.lanes & ~at_cluster_barrier_));
  if (alive_ != 0) return hold_meetings();
  grid_.note_progress();
  block_.end_warp();
}

void Warp::release(Frame& frame, Mask lanes) {
  frame.lanes &= ~lanes;
  if (frame.lanes == 0) grid_.frames.give_back(frame);
}

void Warp::fault_for_budget(Mask lanes) const {
  fault(KernelFault::Code::time_out, first_lane(lanes),
        "was still running after the budget of " + std::to_string(grid_.launch.budget) + " instructions");
}

void Warp::fault_for_deadlock() {
  look_for_divergence(alive_);
  instruction_ = paths_.front().next;
  fault(KernelFault::Code::time_out, first_lane(paths_.front().lanes),
        "waits for threads that can never come");
}

void Warp::fault(KernelFault::Code code, unsigned lane, const std::string& what) const {
  throw make_fault(code, lane, what);
}

KernelFault Warp::make_fault(KernelFault::Code code, unsigned lane, const std::string& what) const {
  return {code, describe(lane, what)};
}

std::string Warp::describe(unsigned lane, const std::string& what) const {
  return thread_name(thread_id(lane), block_id()) + " " + what + ", at " +
         place_of(grid_.code, *instruction_);
}

}  // namespace misfire::ptx
