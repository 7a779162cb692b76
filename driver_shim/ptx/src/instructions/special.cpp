#include "instructions/special.h"

#include "instructions/numbers.h"
#include "running/block.h"

namespace misfire::ptx {
namespace special {
namespace {

// These are an H100's.
constexpr U32 kMultiprocessors = 132;
constexpr U32 kWarpsOfMultiprocessor = 64;
constexpr U64 kCyclesPerNanosecond = 2;

template <auto value_of>
void uniform(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  const auto value = value_of(warp, instruction.options);
  lanes::fill(instruction.rows[0], registers, active, value);
}

template <U32 value_of(U32 lane)>
void by_lane(const Instruction& instruction, Registers registers, Mask active, Warp& /*warp*/) {
  for_each_lane(active,
                [&](unsigned lane) { registers.lanes<U32>(instruction.rows[0])[lane] = value_of(lane); });
}

void thread_id(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  lanes::copy<U32>(instruction.rows[0], registers, active,
                   warp.grid().thread_ids[warp.index()][instruction.options].data());
}

// clang-format off
U32 block_size(Warp& warp, U32 axis) { return warp.grid().launch.block[axis]; }
U32 block_id(Warp& warp, U32 axis) { return warp.block().id()[axis]; }
U32 grid_size(Warp& warp, U32 axis) { return warp.grid().launch.grid[axis]; }
U64 grid_id(Warp& warp, U32 /*axis*/) { return warp.grid().launch.grid_id; }
U32 warp_id(Warp& warp, U32 /*axis*/) { return warp.index(); }
U32 multiprocessor(Warp& warp, U32 /*axis*/) { return warp.block().id()[0] % kMultiprocessors; }
U32 fixed(Warp& /*warp*/, U32 value) { return value; }
U32 dynamic_shared(Warp& warp, U32 /*axis*/) { return static_cast<U32>(warp.grid().launch.dynamic_shared_bytes); }
U32 all_shared(Warp& warp, U32 /*axis*/) { return static_cast<U32>(warp.block().shared().size()); }

U32 lane_id(U32 lane) { return lane; }
U32 this_lane(U32 lane) { return U32{1} << lane; }
U32 lower_lanes(U32 lane) { return this_lane(lane) - 1; }
U32 lanes_up_to(U32 lane) { return lower_lanes(lane) | this_lane(lane); }
U32 higher_lanes(U32 lane) { return ~lanes_up_to(lane); }
U32 lanes_from(U32 lane) { return ~lower_lanes(lane); }
// clang-format on

template <class T, U64 rate>
T time(Warp& warp, U32 shift) {
  warp.poll();
  return static_cast<T>(warp.grid().read_clock() * rate >> shift);
}

const Special* find(std::string_view name) {
  static const Special kSpecials[] = {{"%tid.x", Type::u32, vectorised<thread_id>(), 0},
                                      {"%tid.y", Type::u32, vectorised<thread_id>(), 1},
                                      {"%tid.z", Type::u32, vectorised<thread_id>(), 2},
                                      {"%ntid.x", Type::u32, uniform<block_size>, 0, true},
                                      {"%ntid.y", Type::u32, uniform<block_size>, 1, true},
                                      {"%ntid.z", Type::u32, uniform<block_size>, 2, true},
                                      {"%ctaid.x", Type::u32, vectorised<uniform<block_id>>(), 0},
                                      {"%ctaid.y", Type::u32, vectorised<uniform<block_id>>(), 1},
                                      {"%ctaid.z", Type::u32, vectorised<uniform<block_id>>(), 2},
                                      {"%nctaid.x", Type::u32, uniform<grid_size>, 0, true},
                                      {"%nctaid.y", Type::u32, uniform<grid_size>, 1, true},
                                      {"%nctaid.z", Type::u32, uniform<grid_size>, 2, true},
                                      {"%gridid", Type::u64, uniform<grid_id>},
                                      {"%warpid", Type::u32, uniform<warp_id>},
                                      {"%nwarpid", Type::u32, uniform<fixed>, kWarpsOfMultiprocessor},
                                      {"%smid", Type::u32, uniform<multiprocessor>},
                                      {"%nsmid", Type::u32, uniform<fixed>, kMultiprocessors},
                                      {"%dynamic_smem_size", Type::u32, uniform<dynamic_shared>},
                                      {"%total_smem_size", Type::u32, uniform<all_shared>},
                                      {"%laneid", Type::u32, by_lane<lane_id>},
                                      {"%lanemask_eq", Type::u32, by_lane<this_lane>},
                                      {"%lanemask_lt", Type::u32, by_lane<lower_lanes>},
                                      {"%lanemask_le", Type::u32, by_lane<lanes_up_to>},
                                      {"%lanemask_gt", Type::u32, by_lane<higher_lanes>},
                                      {"%lanemask_ge", Type::u32, by_lane<lanes_from>},
                                      {"%clock", Type::u32, uniform<time<U32, kCyclesPerNanosecond>>},
                                      {"%clock_hi", Type::u32, uniform<time<U32, kCyclesPerNanosecond>>, 32},
                                      {"%clock64", Type::u64, uniform<time<U64, kCyclesPerNanosecond>>},
                                      {"%globaltimer", Type::u64, uniform<time<U64, 1>>},
                                      {"%globaltimer_lo", Type::u32, uniform<time<U32, 1>>},
                                      {"%globaltimer_hi", Type::u32, uniform<time<U32, 1>>, 32}};
  const auto* found = std::find_if(std::begin(kSpecials), std::end(kSpecials),
                                   [&](const Special& each) { return each.name == name; });
  return found == std::end(kSpecials) ? nullptr : found;
}

}  // namespace
}  // namespace special

const Special* find_special(std::string_view name) noexcept { return special::find(name); }

bool is_special_of_hardware(std::string_view name) noexcept {
  constexpr std::string_view kStarts[] = {"%cluster",   "%ncluster",     "%is_explicit_cluster",
                                          "%envreg",    "%pm",           "%reserved_smem",
                                          "%aggr_smem", "%current_graph"};
  return std::any_of(std::begin(kStarts), std::end(kStarts),
                     [&](std::string_view start) { return name.starts_with(start); });
}

}  // namespace misfire::ptx
