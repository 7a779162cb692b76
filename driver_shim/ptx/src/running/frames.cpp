#include "running/frames.h"

#include <algorithm>

namespace misfire::ptx {

Frame* FramePool::take(const Routine& routine, Warp& warp) {
  if (std::vector<Frame*>& idle = idle_[routine.index]; !idle.empty()) {
    Frame* frame = idle.back();
    idle.pop_back();
    frame->allocated.clear();
    frame->grown_bytes = 0;
    return frame;
  }
  if (bytes_ + routine.register_bytes > kMaxBytes) return nullptr;
  bytes_ += routine.register_bytes;
  Frame& frame = *all_.emplace_back(std::make_unique<Frame>());
  frame.routine = &routine;
  frame.storage.resize(routine.register_bytes / sizeof(Frame::Line));

  const Registers registers = frame.registers();
  for (const Routine::Constant& constant : routine.constants) {
    if (constant.width == Width::predicate) {
      registers.predicate(constant.row) = constant.bits != 0 ? kAllLanes : 0;
    } else if (constant.width == Width::narrow) {
      std::fill_n(registers.lanes<std::uint32_t>(constant.row), kLanes,
                  static_cast<std::uint32_t>(constant.bits));
    } else {
      std::fill_n(registers.lanes<std::uint64_t>(constant.row), kLanes, constant.bits);
    }
  }
  for (const Instruction& instruction : routine.set_up)
    instruction.run(instruction, registers, kAllLanes, warp);
  return &frame;
}

}  // namespace misfire::ptx
