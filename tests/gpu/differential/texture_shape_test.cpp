// Textures that are volumes, layers or cubes, that have levels of detail, or that are views.
#include "shaped_array.h"
#include "suite.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <optional>

namespace misfire::differential {
namespace {

constexpr CUfilter_mode kLinear = CU_TR_FILTER_MODE_LINEAR;

struct ShapeSetup {
  CUDA_ARRAY3D_DESCRIPTOR descriptor;
  unsigned texel_bytes = 16;
  /// With none, the array is not mipmapped.
  unsigned levels = 0;
  CUDA_TEXTURE_DESC sampling{.addressMode = {CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_MIRROR},
                             .flags = CU_TRSF_NORMALIZED_COORDINATES,
                             .maxMipmapLevelClamp = 9,
                             .borderColor = {0.3F, -0.7F, 1.7F, 0.123456F}};
  std::optional<CUDA_RESOURCE_VIEW_DESC> view;
  /// Whether each texel is the number of its level, and not random.
  bool counts_levels = false;
};

Words shape_input(const ShapeSetup& setup, bool has_whole_numbers) {
  Words words = random_words(kShapeTexelWords + std::size_t{8} * kShapeThreads, 7);
  const bool is_normalised = (setup.sampling.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
  for (std::size_t index = kShapeTexelWords; index < words.size(); ++index) {
    std::uint32_t& word = words[index];
    const auto between = [&](double low, double high) {
      return std::bit_cast<std::uint32_t>(static_cast<float>(low + word * 0x1p-32 * (high - low)));
    };
    if (index % 8 == 3) {
      word = word % 6 - 1 + (index % 128 == 3 ? 0x10000 : 0);
    } else if (has_whole_numbers) {
      word = word % (index % 8 == 4 ? 5 : 8) - 1;
    } else if (index % 8 < 3) {
      word = is_normalised ? between(-1.1, 1.4) : between(-1, 8);
    } else {
      word = index % 8 == 4 ? between(-1, 3) : between(-0.3, 0.3);
    }
  }
  return words;
}

CUDA_RESOURCE_DESC filled_resource(const ShapeSetup& setup, const Stage& stage) {
  CUDA_RESOURCE_DESC resource{.resType = setup.levels == 0 ? CU_RESOURCE_TYPE_ARRAY
                                                           : CU_RESOURCE_TYPE_MIPMAPPED_ARRAY};
  if (setup.levels == 0) {
    require(stage.cu.cuArray3DCreate(&resource.res.array.hArray, &setup.descriptor), "cuArray3DCreate");
    copy_array(stage.cu, resource.res.array.hArray, stage.input, setup.texel_bytes, Toward::array);
    return resource;
  }
  CUmipmappedArray& whole = resource.res.mipmap.hMipmappedArray;
  require(stage.cu.cuMipmappedArrayCreate(&whole, &setup.descriptor, setup.levels), "cuMipmappedArrayCreate");
  CUdeviceptr texels = stage.input;
  for (unsigned index = 0; index < setup.levels; ++index) {
    CUarray level = nullptr;
    require(stage.cu.cuMipmappedArrayGetLevel(&level, whole, index), "cuMipmappedArrayGetLevel");
    if (setup.counts_levels) {
      texels = stage.input;
      require(
          stage.cu.cuMemsetD32(texels, std::bit_cast<unsigned>(static_cast<float>(index)), kShapeTexelWords),
          "cuMemsetD32");
    }
    texels += copy_array(stage.cu, level, texels, setup.texel_bytes, Toward::array);
  }
  return resource;
}

Case shaped_lookup(std::string name, const std::string& instruction, const ShapeSetup& setup) {
  Case made = shape_case(std::move(name), instruction);
  const bool has_whole_numbers =
      instruction.find(".s32") != std::string::npos || instruction.starts_with("txq");
  made.input = [=] { return shape_input(setup, has_whole_numbers); };
  made.launch = [setup](const Stage& stage) {
    const CUDA_RESOURCE_DESC resource = filled_resource(setup, stage);
    CUtexObject texture = 0;
    require(
        stage.cu.cuTexObjectCreate(&texture, &resource, &setup.sampling, setup.view ? &*setup.view : nullptr),
        "cuTexObjectCreate");
    launch_on_object(stage, texture);
  };
  return made;
}

/// Such as "tex.level.3d.v4.f32.f32 {r, g, b, a}, [t, {x, y, z, z}], level".
std::string lookup_text(std::string_view opcode, const ArrayShape& shape, std::string_view type = "f32") {
  return fmt::format("{}.{}.v4.f32.{} {{r, g, b, a}}, [t, {{{}}}]{}", opcode, shape.geometry, type,
                     shape.coordinates, opcode == "tex.level" ? ", level" : "");
}

void add_shape(std::vector<Case>& cases, const ArrayShape& shape) {
  const auto add = [&](const std::string& name, const std::string& instruction, const ShapeSetup& setup) {
    cases.push_back(shaped_lookup(fmt::format("{}: {}", shape.geometry, name), instruction, setup));
  };
  const bool is_cube = (shape.descriptor.Flags & CUDA_ARRAY3D_CUBEMAP) != 0;
  const ShapeSetup plain{.descriptor = shape.descriptor};
  const ShapeSetup mipmapped{.descriptor = shape.descriptor, .levels = 3};
  for (const ArrayShape& other : kShapes)
    add(fmt::format("tex.{}", other.geometry), lookup_text("tex", other), plain);
  for (unsigned mode = 0; mode < 4; ++mode) {
    ShapeSetup setup = mipmapped;
    for (unsigned axis = 0; axis < 3; ++axis)
      setup.sampling.addressMode[axis] = static_cast<CUaddress_mode>((mode + axis) % 4);
    add(fmt::format("address mode {}", mode), lookup_text("tex.level", shape), setup);
    setup.sampling.filterMode = setup.sampling.mipmapFilterMode = kLinear;
    add(fmt::format("address mode {}, blended", mode), lookup_text("tex.level", shape), setup);
  }
  for (ShapeSetup setup : {plain, mipmapped}) {
    const std::string levels = fmt::format(" of {} levels", setup.levels);
    add("txq" + levels,
        "txq.width.b32 r, [t]; txq.height.b32 g, [t]; txq.level.depth.b32 b, [t], level;"
        "txq.level.height.b32 a, [t], level",
        setup);
    if (!is_cube) add("whole numbers" + levels, lookup_text("tex", shape, "s32"), setup);
    if (!is_cube) add("whole numbers and a level" + levels, lookup_text("tex.level", shape, "s32"), setup);
    setup.sampling.flags = 0;
    if (!is_cube) add("unnormalised whole numbers" + levels, lookup_text("tex.level", shape, "s32"), setup);
    setup.sampling.filterMode = kLinear;
    add("unnormalised" + levels, lookup_text("tex", shape), setup);
  }
  if (is_cube || shape.geometry.ends_with("2d")) add("tld4", lookup_text("tld4.g", shape), mipmapped);
}

void add_blends(std::vector<Case>& cases) {
  constexpr std::tuple<CUarray_format, unsigned, unsigned> kFormats[] = {
      {CU_AD_FORMAT_UNSIGNED_INT8, 4, 4},  {CU_AD_FORMAT_SIGNED_INT8, 2, 2},
      {CU_AD_FORMAT_UNSIGNED_INT16, 1, 2}, {CU_AD_FORMAT_SIGNED_INT16, 4, 8},
      {CU_AD_FORMAT_HALF, 4, 8},           {CU_AD_FORMAT_UNORM_INT8X1, 1, 1},
      {CU_AD_FORMAT_UNORM_INT16X4, 4, 8},  {CU_AD_FORMAT_SNORM_INT8X2, 2, 2},
      {CU_AD_FORMAT_SNORM_INT16X1, 1, 2}};
  for (const auto& [format, channels, bytes] : kFormats) {
    for (const CUfilter_mode filter : {CU_TR_FILTER_MODE_POINT, kLinear}) {
      ShapeSetup setup{.descriptor = {7, 5, 4, format, channels, 0}, .texel_bytes = bytes, .levels = 3};
      setup.sampling.filterMode = filter;
      setup.sampling.mipmapFilterMode = kLinear;
      if (format >= CU_AD_FORMAT_UNORM_INT8X1) setup.sampling.flags |= CU_TRSF_READ_AS_INTEGER;
      cases.push_back(
          shaped_lookup(fmt::format("format {:#x}, filter {}", unsigned{format}, unsigned{filter}),
                        lookup_text("tex.level", kVolume), setup));
    }
  }
  const std::tuple<std::string_view, ArrayShape, const char*> offsets[] = {
      {"tex.level", kVolume, ", {-3, 2, 7, 0}"},
      {"tex", kLines, ", {-8}"},
      {"tex", kPlanes, ", {1, -2}"},
      {"tld4.a", kPlanes, ", {-3, 2}"}};
  for (const auto& [opcode, shape, offset] : offsets) {
    cases.push_back(shaped_lookup(fmt::format("{}.{} with offsets", opcode, shape.geometry),
                                  lookup_text(opcode, shape) + offset,
                                  {.descriptor = shape.descriptor, .levels = 3}));
  }
}

void add_choices_of_level(std::vector<Case>& cases) {
  ShapeSetup setup{.descriptor = {13, 29, 0, CU_AD_FORMAT_FLOAT, 4, 0}, .levels = 5, .counts_levels = true};
  setup.sampling.mipmapFilterMode = kLinear;
  constexpr std::array<float, 3> kLimits[] = {
      {1.3F, 0, 9}, {0.3F, 0.7F, 2.6F}, {-1.27F, -3, 1.3F}, {0, 3, 1}};
  for (const auto& [bias, lowest, highest] : kLimits) {
    ShapeSetup limited = setup;
    limited.sampling.mipmapLevelBias = bias;
    limited.sampling.minMipmapLevelClamp = lowest;
    limited.sampling.maxMipmapLevelClamp = highest;
    for (const std::string_view opcode : {"tex", "tex.level"}) {
      cases.push_back(
          shaped_lookup(fmt::format("{} with a bias of {}, from {} to {}", opcode, bias, lowest, highest),
                        lookup_text(opcode, kPlane), limited));
    }
  }
  setup.sampling.mipmapLevelBias = 0.5F;
  const std::pair<ArrayShape, const char*> gradients[] = {
      {kLines, ", {u}, {v}"}, {kPlane, ", {u, v}, {w, u}"}, {kVolume, ", {u, v, w, w}, {w, u, u, u}"}};
  for (const auto& [shape, operands] : gradients) {
    setup.descriptor = shape.descriptor;
    setup.descriptor.Width = 23;
    Case& made = cases.emplace_back(shaped_lookup(
        fmt::format("tex.grad.{}", shape.geometry),
        lookup_text("tex.grad", shape) + operands + "; mov.b32 g, 0; mov.b32 b, 0; mov.b32 a, 0", setup));
    made.is_close = [](const Words& expected, const Words& actual, std::size_t index) {
      return std::abs(std::bit_cast<float>(expected[index]) - std::bit_cast<float>(actual[index])) < 0.01F;
    };
  }
}

void add_gradients_on_cubes(std::vector<Case>& cases) {
  for (const ArrayShape& shape : {kCube, kCubes}) {
    ShapeSetup setup{.descriptor = {16, 16, 6, CU_AD_FORMAT_FLOAT, 1, shape.descriptor.Flags},
                     .texel_bytes = 4,
                     .levels = 5,
                     .counts_levels = true};
    setup.sampling.mipmapFilterMode = kLinear;
    setup.sampling.mipmapLevelBias = 0.5F;
    Case& made = cases.emplace_back(
        shaped_lookup(fmt::format("tex.grad.{}", shape.geometry),
                      lookup_text("tex.grad", shape) +
                          ", {u, v, w, w}, {w, u, u, u}; mov.b32 g, 0; mov.b32 b, 0; mov.b32 a, 0",
                      setup));
    made.is_close = [input = made.input()](const Words& expected, const Words& actual, std::size_t index) {
      const auto given = [&](std::size_t word) {
        return std::bit_cast<float>(input[kShapeTexelWords + index / 4 * 8 + word]);
      };
      const auto face_after = [&](float x, float y, float z) {
        const std::array reach{std::abs(given(0) + x), std::abs(given(1) + y), std::abs(given(2) + z)};
        return std::ranges::max_element(reach) - reach.begin();
      };
      const bool stays_on_its_face = face_after(given(5), given(6), given(7)) == face_after(0, 0, 0) &&
                                     face_after(given(7), given(5), given(5)) == face_after(0, 0, 0);
      return std::abs(std::bit_cast<float>(expected[index]) - std::bit_cast<float>(actual[index])) <
             (stays_on_its_face ? 0.01F : 0.5F);
    };
  }
}

/// A long side has its coordinates read with more bits.
void add_long_sides(std::vector<Case>& cases) {
  constexpr CUarray_format kBytes = CU_AD_FORMAT_UNSIGNED_INT8;
  for (const ArrayShape& shape : {ArrayShape{"2d", kPlane.coordinates, {9000, 1, 0, kBytes, 1, 0}},
                                  ArrayShape{"3d", kVolume.coordinates, {1, 1, 5000, kBytes, 1, 0}}}) {
    ShapeSetup setup{.descriptor = shape.descriptor, .texel_bytes = 1, .levels = 3};
    setup.sampling.filterMode = kLinear;
    cases.push_back(shaped_lookup(fmt::format("{}: a long side", shape.geometry),
                                  lookup_text("tex.level", shape), setup));
  }
}

void add_halves(std::vector<Case>& cases) {
  for (const auto& [format, bytes] :
       {std::pair{CU_AD_FORMAT_FLOAT, 16U}, {CU_AD_FORMAT_HALF, 8U}, {CU_AD_FORMAT_UNSIGNED_INT8, 4U}}) {
    for (const CUfilter_mode filter : {CU_TR_FILTER_MODE_POINT, kLinear}) {
      ShapeSetup setup{.descriptor = {7, 5, 0, format, 4, 0}, .texel_bytes = bytes};
      setup.sampling.filterMode = filter;
      cases.push_back(shaped_lookup(
          fmt::format("halves from format {:#x}, filter {}", unsigned{format}, unsigned{filter}),
          "tex.2d.v4.f16.f32 {h0, h1, h2, h3}, [t, {x, y}]; mov.b32 r, {h0, h1}; mov.b32 g, {h2, h3};"
          "tex.2d.v2.f16x2.f32 {b, a}, [t, {y, x}]",
          setup));
    }
  }
}

void add_views(std::vector<Case>& cases) {
  const CUDA_RESOURCE_VIEW_DESC part{CU_RES_VIEW_FORMAT_UINT_4X32, 7, 5, 3, 1, 2, 1, 2};
  const ShapeSetup layers{.descriptor = kPlanes.descriptor, .levels = 3, .view = part};
  cases.push_back(
      shaped_lookup("a view of some levels and layers", lookup_text("tex.level", kPlanes), layers));
  cases.push_back(shaped_lookup("the size of a view", "txq.width.b32 r, [t]; txq.depth.b32 g, [t]", layers));
  for (const CUresourceViewFormat format :
       {CU_RES_VIEW_FORMAT_UINT_4X8, CU_RES_VIEW_FORMAT_SINT_2X16, CU_RES_VIEW_FORMAT_FLOAT_2X16}) {
    cases.push_back(shaped_lookup(fmt::format("a view in format {}", unsigned{format}),
                                  lookup_text("tex", kPlane),
                                  {.descriptor = {7, 5, 0, CU_AD_FORMAT_UNSIGNED_INT32, 1, 0},
                                   .texel_bytes = 4,
                                   .view = CUDA_RESOURCE_VIEW_DESC{format, 7, 5}}));
  }
}

std::vector<Case> texture_shape_cases() {
  std::vector<Case> cases;
  for (const ArrayShape& shape : kShapes) add_shape(cases, shape);
  add_blends(cases);
  add_choices_of_level(cases);
  add_gradients_on_cubes(cases);
  add_long_sides(cases);
  add_views(cases);
  add_halves(cases);
  return cases;
}

DIFFERENTIAL_SUITE(TextureShapes, texture_shape_cases())

}  // namespace
}  // namespace misfire::differential
