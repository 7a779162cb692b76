// Instructions at which lanes wait for each other: collectives and barriers.
#include "running/inspector.h"
#include "running/warp.h"

namespace misfire::ptx {
namespace {

/// Lanes may meet at different instructions, if those are of one kind.
bool is_same_kind(const Instruction& a, const Instruction& b) {
  return a.flow == b.flow && a.run == b.run && a.options == b.options;
}

}  // namespace

void Warp::meet(Path path) {
  const Instruction& instruction = *path.next;
  const Registers registers = path.frame->registers();
  path.state = Path::State::meeting;
  path.awaited = instruction.flow == Flow::whole_warp ? 0 : kAllLanes;
  if (instruction.flow == Flow::collective) {
    const auto* members = registers.lanes<Mask>(instruction.rows[0]);
    path.awaited = 0;
    for_each_lane(path.lanes, [&](unsigned lane) { path.awaited |= members[lane]; });
  }
  add_path(path);
  hold_meetings();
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
  const Path host = *std::find_if(paths_.begin(), paths_.end(),
                                  [&](const Path& path) { return (path.lanes & lanes) != 0; });
  const Instruction& instruction = *host.next;
  if (instruction.flow == Flow::collective) {
    note_meeting(lanes);
    met_ = lanes;
    exchange_ = {};
    for_each_path([&](const Path& path) { bring(path); });
    return for_each_path([&](Path& path) {
      run_handler(path);
      path = {path.frame, path.next + 1, path.lanes};
    });
  }

  if (instruction.flow == Flow::whole_warp) {
    Mask together = 0;
    for_each_path([&](Path& path) {
      if (path.frame == host.frame) together |= path.lanes;
      path = {path.frame, path.next + 1, path.lanes};
    });
    instruction_ = &instruction;
    if (together != alive_) {
      fault(KernelFault::Code::illegal_instruction, first_lane(together),
            "ran a matrix instruction without the rest of its warp");
    }
    note_meeting(together);
    run_handler({host.frame, host.next, together});
    return note_meeting(together);
  }

  look_for_divergence(lanes);
  const Mask barrier = host.frame->registers().lanes<Mask>(instruction.rows[2])[first_lane(host.lanes)];
  Mask votes = 0;
  for_each_path([&](Path& path) {
    votes |= path.frame->registers().predicate(path.next->rows[1]) & path.lanes;
    path = instruction.flow == Flow::barrier
               ? Path{path.frame, path.next, path.lanes, Path::State::at_barrier, barrier}
               : Path{path.frame, path.next + 1, path.lanes};
  });
  arrive_at_barrier(host.frame->registers(), instruction, first_lane(host.lanes), lanes, votes);
}

void Warp::note_meeting(Mask lanes) {
  if (grid_.inspector != nullptr) grid_.inspector->meet(*this, lanes, lanes == alive_);
}

void Warp::look_for_divergence(Mask lanes) {
  const Path* first = nullptr;
  for (const Path& path : paths_) {
    if ((path.lanes & lanes) == 0 || path.state != Path::State::meeting ||
        (path.next->flow != Flow::barrier && path.next->flow != Flow::barrier_arrival))
      continue;
    if (first == nullptr) first = &path;
    if (path.next == first->next || (path.next->immediate | first->next->immediate) == 0 ||
        grid_.has_noted(Mistake::Kind::divergent_barrier))
      continue;
    const auto waiter = [&](const Path& each) {
      return thread_name(thread_id(first_lane(each.lanes)), block_id()) + " waits at the barrier at " +
             place_of(grid_.code, *each.next);
    };
    grid_.note(Mistake::Kind::divergent_barrier, "in one warp, " + waiter(*first) + ", and " + waiter(path));
  }
}

void Warp::wait_at_barrier(Frame& frame, const Instruction& instruction) {
  const Registers registers = frame.registers();
  const unsigned lane = first_lane(alive_);
  Path& path = paths_.emplace_back();
  path = {&frame, &instruction, alive_, Path::State::at_barrier,
          registers.lanes<Mask>(instruction.rows[2])[lane]};
  arrive_at_barrier(registers, instruction, lane, alive_, registers.predicate(instruction.rows[1]) & alive_);
}

void Warp::arrive_at_barrier(Registers registers, const Instruction& instruction, unsigned lane, Mask lanes,
                             Mask votes) {
  const std::uint32_t barrier = registers.lanes<std::uint32_t>(instruction.rows[2])[lane];
  const std::uint32_t expected = registers.lanes<std::uint32_t>(instruction.rows[3])[lane];
  if (barrier >= Block::kBarriers || expected % kLanes != 0)
    fault_for_barrier(instruction, lane, barrier, expected);
  if (grid_.inspector != nullptr) grid_.inspector->arrive(*this, Inspector::gate_of(block_, barrier));
  block_.arrive(barrier, expected, lanes, votes);
}

[[gnu::noinline]] void Warp::fault_for_barrier(const Instruction& instruction, unsigned lane,
                                               unsigned barrier, unsigned expected) {
  instruction_ = &instruction;
  fault(KernelFault::Code::illegal_instruction, lane,
        "asked for barrier " + std::to_string(barrier) + " with " + std::to_string(expected) + " threads");
}

void Warp::arrive_at_cluster_barrier(Mask lanes) {
  lanes &= ~at_cluster_barrier_;
  at_cluster_barrier_ |= lanes;
  if (grid_.inspector != nullptr) grid_.inspector->arrive(*this, Inspector::kClusterGate);
  block_.cluster().note_arrival();
  block_.cluster().count_off(count_lanes(lanes));
}

void Warp::wait_for_cluster(const Path& path) {
  add_path({path.frame, path.next + 1, path.lanes & ~at_cluster_barrier_});
  add_path(
      {path.frame, path.next, path.lanes & at_cluster_barrier_, Path::State::at_barrier, kClusterBarrier});
}

unsigned Warp::pass_cluster_barrier() {
  at_cluster_barrier_ = 0;
  if (grid_.inspector != nullptr) grid_.inspector->pass(*this, Inspector::kClusterGate);
  pass_barrier(kClusterBarrier);
  return count_lanes(alive_);
}

void Warp::bring(const Path& path) {
  const Registers registers = path.frame->registers();
  const Row row = path.next->rows[1];
  const auto fill = [&](auto value_of) {
    if (path.lanes != kAllLanes)
      return for_each_lane(path.lanes, [&](unsigned lane) { exchange_[lane] = value_of(lane); });
    for (unsigned lane = 0; lane < kLanes; ++lane) exchange_[lane] = value_of(lane);
  };
  if (path.next->exchanged == Width::predicate) {
    votes_ = (votes_ & ~path.lanes) | (registers.predicate(row) & path.lanes);
  } else if (path.next->exchanged == Width::narrow) {
    fill([cells = registers.lanes<std::uint32_t>(row)](unsigned lane) { return cells[lane]; });
  } else {
    fill([cells = registers.lanes<std::uint64_t>(row)](unsigned lane) { return cells[lane]; });
  }
}

void Warp::run_handler(const Path& path) {
  if (path.next->run == nullptr) return;
  frame_ = path.frame;
  instruction_ = path.next;
  path.next->run(*path.next, path.frame->registers(), path.lanes, *this);
}

}  // namespace misfire::ptx
