// Calls and returns. Arguments and results travel through each thread's local memory.
#include "loading/alignment.h"
#include "loading/tokens.h"
#include "running/warp.h"

#include <cstring>

namespace misfire::ptx {

namespace {

/// A recursive call keeps at least its return address and one register on the stack.
constexpr std::size_t kLeastCallBytes = 16;

}  // namespace

void Warp::call(const Path& path) {
  const CallPlan& plan = path.frame->routine->calls[path.next->immediate];
  if (plan.builtin != nullptr) return call_builtin(path, plan);
  if (plan.callee != nullptr) return enter(path, plan, *plan.callee);

  const auto* addresses = path.frame->registers().lanes<std::uint64_t>(path.next->rows[0]);
  for_each_group(addresses, path.lanes, [&](std::uint64_t address, Mask lanes) {
    const auto found = grid_.code.by_address.find(address);
    if (found == grid_.code.by_address.end() || found->second->index == 0) {
      fault(KernelFault::Code::invalid_pc, first_lane(lanes), "called an address where there is no function");
    }
    enter({path.frame, path.next, lanes}, plan, *found->second);
  });
}

void Warp::call_builtin(const Path& path, const CallPlan& plan) {
  std::vector<std::uint64_t> arguments(plan.arguments.size());
  for_each_lane(path.lanes, [&](unsigned lane) {
    std::byte* const locals = local_of(lane) + path.frame->local_start;
    for (std::size_t index = 0; const Slot slot : plan.arguments) {
      std::memcpy(&(arguments[index++] = 0), locals + slot.offset,
                  std::min(slot.bytes, sizeof(std::uint64_t)));
    }
    const std::uint64_t result = plan.builtin(*this, lane, arguments);
    for (const Slot slot : plan.results)
      std::memcpy(locals + slot.offset, &result, std::min(slot.bytes, sizeof result));
  });
  add_path({path.frame, path.next + 1, path.lanes});
}

void Warp::enter(const Path& path, const CallPlan& plan, const Routine& callee) {
  const unsigned lane = first_lane(path.lanes);
  if (callee.refusal) {
    fault(KernelFault::Code::illegal_instruction, lane,
          "called " + quoted(callee.name) + ", which cannot be run (" + callee.refusal->message + ")");
  }
  // Every call takes some of the stack, so that endless recursion comes to an end.
  const std::size_t local_start = align_up(path.frame->local_end() + 1, callee.local_alignment);
  const std::size_t stack_bytes =
      path.frame->stack_bytes + path.frame->grown_bytes + kLeastCallBytes + callee.own_local_bytes;
  // Without recursion, no chain of calls is longer than the number of functions.
  if (path.frame->depth + 1 >= grid_.code.routines.size() && stack_bytes > grid_.launch.stack_bytes) {
    fault(KernelFault::Code::illegal_address, lane,
          "overflowed its stack of " + std::to_string(grid_.launch.stack_bytes) + " bytes in a call of " +
              quoted(callee.name) + "; CU_LIMIT_STACK_SIZE sets that limit");
  }
  Frame* frame =
      local_start + callee.local_bytes <= kMaxLocalBytes ? grid_.frames.take(callee, *this) : nullptr;
  if (frame == nullptr)
    fault(KernelFault::Code::illegal_address, lane,
          "overflowed its stack in a call of " + quoted(callee.name));

  frame->caller = path.frame;
  frame->call = path.next;
  frame->depth = path.frame->depth + 1;
  frame->local_start = local_start;
  frame->stack_bytes = stack_bytes;
  frame->lanes = path.lanes;
  std::fill_n(frame->registers().lanes<std::uint64_t>(callee.frame_pointer), kLanes, local_start);
  reserve_local(frame->local_end());
  copy_slots(path.lanes, *frame, callee.parameters, *path.frame, plan.arguments);
  add_path({frame, callee.instructions.data(), path.lanes});
}

void Warp::leave(const Path& path) {
  Frame& frame = *path.frame;
  const CallPlan& plan = frame.caller->routine->calls[frame.call->immediate];
  copy_slots(path.lanes, *frame.caller, plan.results, frame, frame.routine->results);
  add_path({frame.caller, frame.call + 1, path.lanes});
  release(frame, path.lanes);
}

std::size_t Warp::allocated_on_stack(unsigned lane) const noexcept {
  return frame_->allocated.empty() ? 0 : frame_->allocated[lane];
}

void Warp::allocate_on_stack(unsigned lane, std::size_t bytes) {
  // The driver makes room for what a kernel is known to need, which leaves the limit for the rest.
  const std::size_t taken = frame_->stack_bytes - grid_.code.routines.front().own_local_bytes;
  if (bytes > kMaxLocalBytes || taken + bytes > grid_.launch.stack_bytes) {
    fault(KernelFault::Code::illegal_address, lane,
          "overflowed its stack of " + std::to_string(grid_.launch.stack_bytes) +
              " bytes with alloca; CU_LIMIT_STACK_SIZE sets that limit");
  }
  frame_->allocated.resize(kLanes);
  frame_->allocated[lane] = bytes;
  frame_->grown_bytes = std::ranges::max(frame_->allocated);
  reserve_local(frame_->local_end());
}

/// An indirect call need not match its callee, so this copies only what both sides have.
void Warp::copy_slots(Mask lanes, const Frame& to, std::span<const Slot> targets, const Frame& from,
                      std::span<const Slot> sources) {
  for (std::size_t index = 0; index < std::min(targets.size(), sources.size()); ++index) {
    const std::size_t bytes = std::min(targets[index].bytes, sources[index].bytes);
    const std::size_t target = to.local_start + targets[index].offset;
    const std::size_t source = from.local_start + sources[index].offset;
    for_each_lane(
        lanes, [&](unsigned lane) { std::copy_n(local_of(lane) + source, bytes, local_of(lane) + target); });
  }
}

}  // namespace misfire::ptx
