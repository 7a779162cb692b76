// Surfaces of every shape, read and written in every way.
#include "shaped_array.h"
#include "suite.h"

#include <fmt/core.h>

namespace misfire::differential {
namespace {

struct SurfaceSetup {
  CUDA_ARRAY3D_DESCRIPTOR descriptor;
  unsigned texel_bytes = 16;
  unsigned access_bytes = 16;
  bool stays_inside = false;
};

Words surface_input(const SurfaceSetup& setup) {
  Words words = random_words(kShapeTexelWords + std::size_t{8} * kShapeThreads, 11);
  const CUDA_ARRAY3D_DESCRIPTOR& array = setup.descriptor;
  const std::size_t extent[] = {array.Width * setup.texel_bytes / setup.access_bytes, array.Height,
                                array.Depth, array.Depth};
  const unsigned margin = setup.stays_inside ? 0 : 1;
  for (unsigned thread = 0; thread < kShapeThreads; ++thread) {
    std::uint32_t* place = &words[kShapeTexelWords + std::size_t{8} * thread];
    for (unsigned axis = 0; axis < 4; ++axis)
      place[axis] = place[axis] % (std::max(static_cast<unsigned>(extent[axis]), 1U) + 2 * margin) - margin;
    place[0] *= setup.access_bytes;
    if (thread % 16 == 0) place[3] += 0x10000;
    // All threads store the same, since several may reach one place.
    std::copy_n(words.begin(), 4, place + 4);
  }
  return words;
}

/// Its output ends with the surface's bytes.
Case surface_case(std::string name, std::string_view instruction, const SurfaceSetup& setup) {
  Case made = shape_case(std::move(name), instruction);
  made.output_bytes += kShapeTexelWords * 4;
  made.input = [setup] { return surface_input(setup); };
  made.launch = [setup](const Stage& stage) {
    CUDA_ARRAY3D_DESCRIPTOR descriptor = setup.descriptor;
    descriptor.Flags |= CUDA_ARRAY3D_SURFACE_LDST;
    CUDA_RESOURCE_DESC resource{.resType = CU_RESOURCE_TYPE_ARRAY};
    CUarray& array = resource.res.array.hArray;
    require(stage.cu.cuArray3DCreate(&array, &descriptor), "cuArray3DCreate");
    copy_array(stage.cu, array, stage.input, setup.texel_bytes, Toward::array);
    CUsurfObject surface = 0;
    require(stage.cu.cuSurfObjectCreate(&surface, &resource), "cuSurfObjectCreate");
    launch_on_object(stage, surface);
    copy_array(stage.cu, array, stage.output + kShapeResultBytes, setup.texel_bytes, Toward::memory);
  };
  return made;
}

void add_surface_shapes(std::vector<Case>& cases) {
  for (const ArrayShape& shape : kShapes) {
    // A cube is used as layers.
    const ArrayShape& use = (shape.descriptor.Flags & CUDA_ARRAY3D_CUBEMAP) != 0 ? kPlanes : shape;
    for (const std::string_view outside : {"trap", "clamp", "zero"}) {
      const SurfaceSetup setup{.descriptor = shape.descriptor, .stays_inside = outside == "trap"};
      const std::string form = fmt::format("b.{}.v4.b32.{}", use.geometry, outside);
      cases.push_back(surface_case(fmt::format("suld.{} on {}", form, shape.geometry),
                                   fmt::format("suld.{} {{r, g, b, a}}, [t, {{{}}}]", form, use.coordinates),
                                   setup));
      cases.push_back(
          surface_case(fmt::format("sust.{} on {}", form, shape.geometry),
                       fmt::format("sust.{} [t, {{{}}}], {{level, u, v, w}}", form, use.coordinates), setup));
    }
    for (const ArrayShape& other : {kLine, kPlane, kVolume, kLines, kPlanes}) {
      // What a volume gives as layers depends on how the GPU lays it out.
      const bool is_volume_as_layers =
          shape.geometry == kVolume.geometry && other.geometry == kPlanes.geometry;
      if (other.geometry == use.geometry || is_volume_as_layers) continue;
      cases.push_back(
          surface_case(fmt::format("suld.b.{} on {}", other.geometry, shape.geometry),
                       fmt::format("suld.b.{}.b32.zero r, [t, {{{}}}]", other.geometry, other.coordinates),
                       {shape.descriptor}));
    }
    cases.push_back(surface_case(fmt::format("suq on {}", shape.geometry),
                                 "suq.width.b32 r, [t]; suq.height.b32 g, [t]; suq.depth.b32 b, [t]",
                                 {shape.descriptor}));
  }
}

void add_surface_types(std::vector<Case>& cases) {
  struct Form {
    std::string_view type;
    unsigned bytes;
    std::string_view value;
  };
  constexpr Form kForms[] = {{"b8", 1, "{h0}"},          {"b16", 2, "h0"},
                             {"b32", 4, "{u}"},          {"b64", 8, "q0"},
                             {"v2.b8", 2, "{h0, h1}"},   {"v4.b8", 4, "{h0, h1, h2, h3}"},
                             {"v2.b16", 4, "{h0, h1}"},  {"v4.b16", 8, "{h0, h1, h2, h3}"},
                             {"cg.v2.b32", 8, "{u, v}"}, {"v2.b64", 16, "{q0, q1}"}};
  constexpr std::string_view kSpread =
      "mov.b32 {h0, h1}, u; mov.b32 {h2, h3}, v; mov.b64 q0, {u, v}; mov.b64 q1, {w, level}";
  constexpr std::string_view kCollect =
      "xor.b64 q0, q0, q1; mov.b64 {b, a}, q0; mov.b32 r, {h0, h1}; mov.b32 g, {h2, h3};"
      "xor.b32 b, b, u; xor.b32 a, a, v";
  for (const auto& [type, bytes, value] : kForms) {
    for (const std::string_view outside : {"clamp", "zero"}) {
      // The rows are no multiple of any access but a byte's.
      const SurfaceSetup setup{{37, 9, 0, CU_AD_FORMAT_UNSIGNED_INT8, 1, 0}, 1, bytes};
      const std::string form = fmt::format("b.2d.{}.{}", type, outside);
      cases.push_back(surface_case(
          "suld." + form, fmt::format("{}; suld.{} {}, [t, {{x, y}}]; {}", kSpread, form, value, kCollect),
          setup));
      cases.push_back(surface_case(
          "sust." + form, fmt::format("{}; sust.{} [t, {{x, y}}], {}", kSpread, form, value), setup));
    }
  }
}

void add_surface_reductions(std::vector<Case>& cases) {
  for (const std::string_view form : {"add.2d.u32", "add.2d.s32", "add.2d.u64", "min.2d.u32", "min.2d.s32",
                                      "min.2d.u64", "max.2d.s32", "max.2d.s64", "and.2d.b32", "or.2d.b32"}) {
    const bool is_wide = form.ends_with("64");
    for (const std::string_view outside : {"clamp", "zero"}) {
      const std::string word = fmt::format("sured.b.{}.{}", form, outside);
      cases.push_back(surface_case(
          word, fmt::format("mov.b64 q0, {{z, u}}; {} [t, {{x, y}}], {}", word, is_wide ? "q0" : "u"),
          {{6, 5, 0, CU_AD_FORMAT_UNSIGNED_INT32, 2, 0}, 8, is_wide ? 8U : 4U}));
    }
  }
}

std::vector<Case> surface_cases() {
  std::vector<Case> cases;
  add_surface_shapes(cases);
  add_surface_types(cases);
  add_surface_reductions(cases);
  return cases;
}

DIFFERENTIAL_SUITE(Surfaces, surface_cases())

}  // namespace
}  // namespace misfire::differential
