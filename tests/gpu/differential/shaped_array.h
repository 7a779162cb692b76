// Arrays of every shape, and a kernel that runs one instruction on a texture or a surface of them.
#pragma once

#include "case.h"

namespace misfire::differential {

struct ArrayShape {
  /// The geometry of the instructions that suit it, and their coordinates.
  std::string_view geometry;
  std::string_view coordinates;
  CUDA_ARRAY3D_DESCRIPTOR descriptor;
};

inline constexpr ArrayShape kLine{"1d", "x", {7, 0, 0, CU_AD_FORMAT_FLOAT, 4, 0}};
inline constexpr ArrayShape kPlane{"2d", "x, y", {7, 5, 0, CU_AD_FORMAT_FLOAT, 4, 0}};
inline constexpr ArrayShape kVolume{"3d", "x, y, z, z", {7, 5, 4, CU_AD_FORMAT_FLOAT, 4, 0}};
inline constexpr ArrayShape kLines{"a1d", "layer, x", {7, 0, 3, CU_AD_FORMAT_FLOAT, 4, CUDA_ARRAY3D_LAYERED}};
inline constexpr ArrayShape kPlanes{
    "a2d", "layer, x, y, y", {7, 5, 3, CU_AD_FORMAT_FLOAT, 4, CUDA_ARRAY3D_LAYERED}};
inline constexpr ArrayShape kCube{
    "cube", "x, y, z, z", {5, 5, 6, CU_AD_FORMAT_FLOAT, 4, CUDA_ARRAY3D_CUBEMAP}};
inline constexpr ArrayShape kCubes{
    "acube",
    "layer, x, y, z",
    {5, 5, 18, CU_AD_FORMAT_FLOAT, 4, CUDA_ARRAY3D_CUBEMAP | CUDA_ARRAY3D_LAYERED}};
inline constexpr std::array kShapes{kLine, kPlane, kVolume, kLines, kPlanes, kCube, kCubes};

/// The kernel has this many threads. Each has eight words of the input, which follow the texels.
inline constexpr unsigned kShapeThreads = 128;
inline constexpr std::size_t kShapeTexelWords = 4096;
/// Each thread's registers r, g, b and a.
inline constexpr std::size_t kShapeResultBytes = std::size_t{kShapeThreads} * 16;

/// The instruction has the object in `t`, and the thread's words in x, y, z, layer, level, u, v and w.
[[nodiscard]] Case shape_case(std::string name, std::string_view instruction);
void launch_on_object(Stage stage, std::uint64_t object);

enum class Toward { array, memory };

/// Copies the whole array from or to packed rows, and gives their size.
std::size_t copy_array(const Driver& cu, CUarray array, CUdeviceptr memory, std::size_t texel_bytes,
                       Toward toward);

}  // namespace misfire::differential
