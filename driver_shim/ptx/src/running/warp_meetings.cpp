// Instructions at which lanes wait for each other: collectives and barriers.
#include "running/block.h"
#include "running/warp.h"

namespace misfire::ptx {
namespace {

/// Lanes may meet at different instructions, if those are of one kind.
bool is_same_kind(const Instruction& a, const Instruction& b) {
  return a.flow == b.flow && a.run == b.run && a.options == b.options;
}

}  // namespace

void Warp::meet(Path path) {
  path.state = Path::State::meeting;
  path.awaited = kAllLanes;
  if (path.next->flow == Flow::collective && path.lanes != alive_) {
    const auto* members = path.frame->registers().lanes<Mask>(path.next->rows[0]);
    path.awaited = 0;
    for_each_lane(path.lanes, [&](unsigned lane) { path.awaited |= members[lane]; });
  }
  add_path(path);
  if (path.lanes == alive_) {
    hold_meeting(path.lanes);
  } else {
    hold_meetings();
  }
}

void Warp::hold_meetings() {
  // A meeting changes the states of paths, and neither adds nor removes any.
  for (const Path& host : paths_) {
    if (host.state != Path::State::meeting) continue;
    const bool is_open = host.awaited == 0;
    Mask awaited = is_open ? kAllLanes : host.awaited;
    Mask present = host.lanes;
    for (Mask before = 0; before != present;) {
      before = present;
      for (const Path& guest : paths_) {
        if (guest.state != Path::State::meeting || (guest.lanes & awaited) == 0) continue;
        if (is_open ? guest.next != host.next : !is_same_kind(*guest.next, *host.next)) continue;
        present |= guest.lanes;
        awaited |= guest.awaited;
      }
    }
    if ((awaited & alive_ & ~present) == 0) hold_meeting(present);
  }
}

/// The forms without .sync name no lanes, and count on the warp having come together. So they wait until no
/// other lane can move.
bool Warp::hold_open_meeting() {
  const Path* first = nullptr;
  for (const Path& path : paths_) {
    if (path.state == Path::State::gave_way) return false;
    if (path.state != Path::State::meeting || path.awaited != 0) continue;
    if (first == nullptr || path.frame->depth > first->frame->depth ||
        (path.frame == first->frame && path.next < first->next)) {
      first = &path;
    }
  }
  if (first == nullptr) return false;
  Mask present = 0;
  for (const Path& path : paths_) {
    if (path.state == Path::State::meeting && path.next == first->next) present |= path.lanes;
  }
  hold_meeting(present);
  return true;
}

void Warp::hold_meeting(Mask lanes) {
  const auto for_each_path = [&](auto visit) {
    for (Path& path : paths_) {
      if ((path.lanes & lanes) != 0) visit(path);
    }
  };
  const Path& host = *std::find_if(paths_.begin(), paths_.end(),
                                   [&](const Path& path) { return (path.lanes & lanes) != 0; });
  const Instruction& instruction = *host.next;
  if (instruction.flow == Flow::collective) {
    met_ = lanes;
    for_each_path([&](const Path& path) { bring(path); });
    return for_each_path([&](Path& path) {
      run_handler(path);
      path = {path.frame, path.next + 1, path.lanes};
    });
  }

  const unsigned lane = first_lane(host.lanes);
  const std::uint32_t barrier = host.frame->registers().lanes<std::uint32_t>(instruction.rows[2])[lane];
  const std::uint32_t expected = host.frame->registers().lanes<std::uint32_t>(instruction.rows[3])[lane];
  if (barrier >= Block::kBarriers || expected % kLanes != 0) {
    instruction_ = &instruction;
    fault(KernelFault::Code::illegal_instruction, lane,
          "asked for barrier " + std::to_string(barrier) + " with " + std::to_string(expected) + " threads");
  }
  Mask votes = 0;
  for_each_path([&](Path& path) {
    votes |= path.frame->registers().predicate(path.next->rows[1]) & path.lanes;
    path = instruction.flow == Flow::barrier
               ? Path{path.frame, path.next, path.lanes, Path::State::at_barrier, barrier}
               : Path{path.frame, path.next + 1, path.lanes};
  });
  block_.arrive(barrier, expected, lanes, votes);
}

void Warp::bring(const Path& path) {
  const Registers registers = path.frame->registers();
  const Row row = path.next->rows[1];
  const auto fill = [&](auto value_of) {
    if (path.lanes != met_)
      return for_each_lane(path.lanes, [&](unsigned lane) { exchange_[lane] = value_of(lane); });
    for (unsigned lane = 0; lane < kLanes; ++lane) exchange_[lane] = value_of(lane);
  };
  if (path.next->exchanged == Width::predicate) {
    fill([mask = registers.predicate(row)](unsigned lane) { return mask >> lane & 1; });
  } else if (path.next->exchanged == Width::narrow) {
    fill([cells = registers.lanes<std::uint32_t>(row)](unsigned lane) { return cells[lane]; });
  } else {
    fill([cells = registers.lanes<std::uint64_t>(row)](unsigned lane) { return cells[lane]; });
  }
}

void Warp::run_handler(const Path& path) {
  if (path.next->run != nullptr) path.next->run(*path.next, path.frame->registers(), path.lanes, *this);
}

void Warp::pass_barrier(unsigned barrier) {
  for (Path& path : paths_) {
    if (path.state != Path::State::at_barrier || path.awaited != barrier) continue;
    run_handler(path);
    path = {path.frame, path.next + 1, path.lanes};
  }
}

}  // namespace misfire::ptx
