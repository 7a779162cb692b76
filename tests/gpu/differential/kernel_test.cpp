// Whole kernels, as nvcc compiles them from kernels/.
#include "suite.h"

#include <algorithm>
#include "control_kernels.fatbin.h"
#include "cub_kernels.fatbin.h"
#include "hopper_kernels.fatbin.h"
#include "library_kernels.fatbin.h"
#include "memory_kernels.fatbin.h"
#include "warp_kernels.fatbin.h"

namespace misfire::differential {
namespace {

Words kernel_input() {
  constexpr std::array<std::uint32_t, 20> kEdges{0,          1,          0x80000000, 0xffffffff, 0x7fffffff,
                                                 0x7f800000, 0xff800000, 0x3f800000, 0xbf800000, 0x00800000,
                                                 0x7f7fffff, 0x007fffff, 0x3f000000, 0x40490fdb, 0x4b800000,
                                                 0xc2b00000, 0x80808080, 0x7f7f7f7f, 0x8000,     0xffff};
  Words words = random_words(4096, 4);
  std::copy(kEdges.begin(), kEdges.end(), words.begin());
  return words;
}

/// Collects the kernels of one image.
class KernelList {
 public:
  explicit KernelList(std::span<const std::byte> image) : image_{image} {}

  /// `words` is the room for each thread's results.
  Case& add(const char* name, std::size_t words, std::array<unsigned, 3> block = {64, 1, 1},
            std::array<unsigned, 3> grid = {1, 1, 1}) {
    const std::size_t threads = std::size_t{block[0]} * block[1] * block[2] * grid[0] * grid[1] * grid[2];
    return cases_.emplace_back(Case{.name = name,
                                    .image = image_,
                                    .kernel = name,
                                    .grid = grid,
                                    .block = block,
                                    .input = kernel_input,
                                    .output_bytes = threads * words * 4,
                                    .origin = [threads](std::size_t index) {
                                      return "result " + std::to_string(index / threads) + " of thread " +
                                             std::to_string(index % threads);
                                    }});
  }

  [[nodiscard]] std::vector<Case> take() { return std::move(cases_); }

 private:
  std::span<const std::byte> image_;
  std::vector<Case> cases_;
};

void launch_with_structs(Stage stage) {
  struct Settings {
    signed char tag = -7;
    double scale = 0.1;
    std::array<short, 5> steps{1, -2, 300, -32768, 5};
    alignas(16) std::array<float, 4> vector{1, -2, 3.5, 1e-40F};
  } settings;
  signed char small = -128;
  short last = -12345;
  void* parameters[] = {&stage.input, &stage.output, &small, &settings, &settings, &last};
  require(stage.cu.cuLaunchKernel(stage.kernel, 1, 1, 1, 64, 1, 1, 0, nullptr, parameters, nullptr),
          "cuLaunchKernel");
}

/// The library builds on approximate instructions, so its results may differ in their last places.
template <class Real>
bool is_within_four_places(const Words& expected, const Words& actual, std::size_t index) {
  constexpr std::size_t kWords = sizeof(Real) / 4;
  const auto bits = [&](const Words& words) {
    const std::size_t first = index / kWords * kWords;
    return std::uint64_t{kWords == 2 ? words[first + 1] : 0} << 32 | words[first];
  };
  return std::max(bits(expected), bits(actual)) - std::min(bits(expected), bits(actual)) <= 4;
}

std::vector<Case> memory_cases() {
  KernelList list{embedded::memory_kernels()};
  list.add("special_registers", 20, {5, 3, 3}, {2, 3, 2}).shared_bytes = 48;
  list.add("clocks_advance", 1);
  list.add("narrow_loads", 10);
  list.add("narrow_stores", 4);
  list.add("vector_loads", 15);
  list.add("vector_stores", 11);
  list.add("cache_hints", 4);
  list.add("packing_moves", 7);
  list.add("scattered_accesses", 1, {100, 1, 1}, {3, 1, 1});
  list.add("module_globals", 10);
  list.add("module_constants", 5);
  list.add("generic_addresses", 9);
  list.add("address_conversions", 6);
  list.add("shared_transpose", 1, {16, 16, 1}, {2, 2, 1});
  list.add("dynamic_shared", 4, {64, 1, 1}, {2, 1, 1}).shared_bytes = 512;
  list.add("local_arrays", 4);
  list.add("struct_parameters", 13).launch = launch_with_structs;
  list.add("device_heap", 3);
  return list.take();
}

std::vector<Case> warp_cases() {
  KernelList list{embedded::warp_kernels()};
  list.add("shuffles", 27);
  list.add("shuffles_with_any_clamp", 8, {256, 1, 1});
  list.add("shuffles_across_branches", 2);
  list.add("votes", 24);
  list.add("matches", 7);
  list.add("active_masks", 2, {45, 1, 1});
  list.add("warp_barrier", 1);
  list.add("block_scan_by_barriers", 1, {1024, 1, 1}, {2, 1, 1});
  list.add("barrier_reductions", 12, {75, 1, 1});
  list.add("named_barriers", 2, {128, 1, 1});
  list.add("barrier_in_two_branches", 1);
  list.add("exit_before_barrier", 1, {128, 1, 1});
  list.add("contended_atomics", 2, {96, 1, 1}, {3, 1, 1});
  list.add("shared_histogram", 1, {64, 1, 1}, {3, 1, 1});
  list.add("compare_and_swap_loop", 1, {40, 1, 1}, {2, 1, 1});
  list.add("spin_lock", 1, {40, 1, 1}, {2, 1, 1});
  list.add("relay_within_a_warp", 1, {40, 1, 1});
  list.add("relay_across_blocks", 1, {2, 1, 1}, {6, 1, 1});
  list.add("grid_barrier", 3, {64, 1, 1}, {4, 1, 1});
  return list.take();
}

std::vector<Case> control_cases() {
  KernelList list{embedded::control_kernels()};
  list.add("divergent_loops", 2);
  list.add("loop_with_two_entries", 1);
  list.add("switch_statement", 1);
  list.add("branch_table", 1);
  list.add("calls_with_structs", 9);
  list.add("recursion", 2);
  list.add("function_pointers", 3);
  list.add("virtual_calls", 2);
  list.add("barrier_and_exit_in_a_call", 1, {96, 1, 1});
  return list.take();
}

std::vector<Case> library_cases() {
  KernelList list{embedded::library_kernels()};
  list.add("float_functions", 8, {32, 1, 1}).is_close = is_within_four_places<float>;
  list.add("double_functions", 8, {32, 1, 1}).is_close = is_within_four_places<double>;
  list.add("exact_functions", 17);
  list.add("integer_functions", 19);
  list.add("half_intrinsics", 13);
  list.add("bfloat16_intrinsics", 9);
  return list.take();
}

std::vector<Case> cub_cases() {
  KernelList list{embedded::cub_kernels()};
  list.add("cub_warp_reduce", 2);
  list.add("cub_warp_scan", 4);
  list.add("cub_block_reduce", 1, {64, 1, 1}, {3, 1, 1});
  list.add("cub_block_scan", 2);
  list.add("cub_block_radix_sort", 4);
  return list.take();
}

void launch_cooperatively(Stage stage) {
  void* parameters[] = {&stage.input, &stage.output};
  require(stage.cu.cuLaunchCooperativeKernel(stage.kernel, 5, 1, 1, 96, 1, 1, 0, nullptr, parameters),
          "cuLaunchCooperativeKernel");
}

/// The clusters are the launch's, and not the kernel's.
void launch_in_clusters(Stage stage) {
  CUlaunchAttribute shape{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value = {.clusterDim = {2, 1, 3}}};
  const CUlaunchConfig config{4, 2, 6, 33, 1, 1, 0, nullptr, &shape, 1};
  void* parameters[] = {&stage.input, &stage.output};
  require(stage.cu.cuLaunchKernelEx(&config, stage.kernel, parameters, nullptr), "cuLaunchKernelEx");
}

std::vector<Case> hopper_cases() {
  KernelList list{embedded::hopper_kernels()};
  list.add("whole_grid_meets", 4, {96, 1, 1}, {5, 1, 1}).launch = launch_cooperatively;
  list.add("large_tiles", 5, {256, 1, 1}, {2, 1, 1});
  list.add("split_barrier", 1, {100, 1, 1}, {2, 1, 1});
  list.add("staged_pipeline", 1, {128, 1, 1}, {2, 1, 1});
  list.add("copy_onto_a_barrier", 2, {64, 1, 1}, {2, 1, 1});
  list.add("cluster_places", 8, {33, 1, 1}, {4, 2, 6}).launch = launch_in_clusters;
  list.add("cluster_histogram", 2, {64, 1, 1}, {8, 1, 1});
  list.add("growing_stack", 1);
  list.add("fragments_of_the_library", 16, {32, 1, 1});
  return list.take();
}

DIFFERENTIAL_SUITE(HopperKernels, hopper_cases())
DIFFERENTIAL_SUITE(MemoryKernels, memory_cases())
DIFFERENTIAL_SUITE(WarpKernels, warp_cases())
DIFFERENTIAL_SUITE(ControlKernels, control_cases())
DIFFERENTIAL_SUITE(LibraryKernels, library_cases())
DIFFERENTIAL_SUITE(CubKernels, cub_cases())

}  // namespace
}  // namespace misfire::differential
