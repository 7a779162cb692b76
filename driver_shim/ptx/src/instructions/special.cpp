#include "instructions/special.h"

#include "instructions/numbers.h"
#include "running/cluster.h"

namespace misfire::ptx {
namespace special {
namespace {

// These are an H100's.
constexpr U32 kMultiprocessors = 132;
constexpr U32 kWarpsOfMultiprocessor = 64;
constexpr U64 kCyclesPerNanosecond = 2;
constexpr U32 kSystemSharedBytes = 1024;

template <auto value_of>
void uniform(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  const auto value = value_of(warp, instruction.options);
  lanes::fill(instruction.rows[0], registers, active, value);
}

template <U32 value_of(U32 lane)>
void by_lane(const Instruction& instruction, Registers registers, Mask active, Warp& /*warp*/) {
  alignas(32) U32 values[kLanes];
  for (U32 lane = 0; lane < kLanes; ++lane) values[lane] = value_of(lane);
  lanes::copy(instruction.rows[0], registers, active, values);
}

void has_clusters(const Instruction& instruction, Registers registers, Mask active, Warp& warp) {
  registers.set_predicate(instruction.rows[0], active, warp.grid().launch.cluster ? kAllLanes : 0);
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
U32 shared_with_reserve(Warp& warp, U32 /*axis*/) { return all_shared(warp, 0) + kSystemSharedBytes; }
U32 cluster_id(Warp& warp, U32 axis) { return warp.block().cluster().id()[axis]; }
U32 cluster_size(Warp& warp, U32 axis) { return warp.grid().cluster_shape[axis]; }
U32 cluster_count(Warp& warp, U32 axis) { return grid_size(warp, axis) / cluster_size(warp, axis); }
U32 id_in_cluster(Warp& warp, U32 axis) { return block_id(warp, axis) % cluster_size(warp, axis); }
U32 rank(Warp& warp, U32 /*axis*/) { return warp.block().rank(); }
U32 ranks(Warp& warp, U32 /*axis*/) { return warp.block().cluster().size(); }
/// Cooperative groups' headers read the workspace's address from two registers.
U32 workspace(Warp& warp, U32 shift) { return warp.grid().launch.is_cooperative ? static_cast<U32>(kGridWorkspace >> shift) : 0; }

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
  static const Special kSpecials[] = {
      {"%tid.x", Type::u32, vectorised<thread_id>(), 0},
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
      {"%clusterid.x", Type::u32, uniform<cluster_id>, 0},
      {"%clusterid.y", Type::u32, uniform<cluster_id>, 1},
      {"%clusterid.z", Type::u32, uniform<cluster_id>, 2},
      {"%nclusterid.x", Type::u32, uniform<cluster_count>, 0},
      {"%nclusterid.y", Type::u32, uniform<cluster_count>, 1},
      {"%nclusterid.z", Type::u32, uniform<cluster_count>, 2},
      {"%cluster_ctaid.x", Type::u32, uniform<id_in_cluster>, 0},
      {"%cluster_ctaid.y", Type::u32, uniform<id_in_cluster>, 1},
      {"%cluster_ctaid.z", Type::u32, uniform<id_in_cluster>, 2},
      {"%cluster_nctaid.x", Type::u32, uniform<cluster_size>, 0},
      {"%cluster_nctaid.y", Type::u32, uniform<cluster_size>, 1},
      {"%cluster_nctaid.z", Type::u32, uniform<cluster_size>, 2},
      {"%cluster_ctarank", Type::u32, uniform<rank>},
      {"%cluster_nctarank", Type::u32, uniform<ranks>},
      {"%is_explicit_cluster", Type::pred, has_clusters},
      {"%aggr_smem_size", Type::u32, uniform<shared_with_reserve>},
      {"%reserved_smem_offset_begin", Type::u32, uniform<fixed>, Block::kReservedStart, true},
      {"%reserved_smem_offset_0", Type::u32, uniform<fixed>, Block::kReservedStart, true},
      {"%reserved_smem_offset_1", Type::u32, uniform<fixed>, Block::kReservedStart, true},
      {"%reserved_smem_offset_end", Type::u32, uniform<fixed>, Block::kReservedStart + Block::kReservedBytes,
       true},
      {"%reserved_smem_offset_cap", Type::u32, uniform<fixed>, kSystemSharedBytes, true},
      {"%envreg1", Type::u32, uniform<workspace>, 32, true},
      {"%envreg2", Type::u32, uniform<workspace>, 0, true},
      {"%laneid", Type::u32, by_lane<lane_id>, 0, true},
      {"%lanemask_eq", Type::u32, by_lane<this_lane>, 0, true},
      {"%lanemask_lt", Type::u32, by_lane<lower_lanes>, 0, true},
      {"%lanemask_le", Type::u32, by_lane<lanes_up_to>, 0, true},
      {"%lanemask_gt", Type::u32, by_lane<higher_lanes>, 0, true},
      {"%lanemask_ge", Type::u32, by_lane<lanes_from>, 0, true},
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
  constexpr std::string_view kStarts[] = {"%envreg", "%pm", "%current_graph"};
  return std::any_of(std::begin(kStarts), std::end(kStarts),
                     [&](std::string_view start) { return name.starts_with(start); });
}

}  // namespace misfire::ptx
