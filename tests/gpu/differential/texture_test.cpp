// Textures of every format, read in every way.
#include "suite.h"

#include <fmt/core.h>

#include <bit>
#include <limits>

namespace misfire::differential {
namespace {

constexpr unsigned kLookups = 512;
/// The input has the texels, and then two coordinates for each lookup.
constexpr std::size_t kTexelWords = 16384;

constexpr std::string_view kLookupKernel = R"(
.version 8.0
.target sm_75
.address_size 64
.visible .entry look(.param .u64 places, .param .u64 output, .param .u64 handle) {{
  .reg .b64 from, to, t;
  .reg .b32 thread, x, y, r, g, b, a;
  .reg .pred p;
  mov.u32 thread, %tid.x;
  ld.param.u64 from, [places];
  ld.param.u64 to, [output];
  ld.param.u64 t, [handle];
  mad.wide.u32 from, thread, 8, from;
  mad.wide.u32 to, thread, 16, to;
  ld.global.v2.b32 {{x, y}}, [from];
  {};
  st.global.v4.b32 [to], {{r, g, b, a}};
}})";

struct TextureSetup {
  std::string instruction = "tex.2d.v4.f32.f32 {r, g, b, a}, [t, {x, y}]";
  CUresourcetype kind = CU_RESOURCE_TYPE_PITCH2D;
  CUarray_format format = CU_AD_FORMAT_FLOAT;
  unsigned channels = 4;
  unsigned width = 13;
  unsigned height = 7;
  unsigned pitch = 256;
  std::array<CUaddress_mode, 2> edges{CU_TR_ADDRESS_MODE_BORDER, CU_TR_ADDRESS_MODE_CLAMP};
  CUfilter_mode filter = CU_TR_FILTER_MODE_LINEAR;
  unsigned flags = 0;
  /// Applied to each random word of the texels.
  std::uint32_t (*shape)(std::uint32_t) = [](std::uint32_t word) { return word; };
};

Words lookup_input(const TextureSetup& setup) {
  using Limits = std::numeric_limits<float>;
  constexpr std::array kEdges{0.0F,
                              1.0F,
                              -1.0F,
                              0.5F,
                              -1e-40F,
                              -1e-20F,
                              1e6F + 0.25F,
                              -3e9F,
                              Limits::infinity(),
                              -Limits::infinity(),
                              Limits::quiet_NaN()};
  Words words = random_words(kTexelWords + std::size_t{2} * kLookups, 5);
  for (std::size_t index = 0; index < kTexelWords; ++index) words[index] = setup.shape(words[index]);
  for (unsigned index = 0; index < 2 * kLookups; ++index) {
    std::uint32_t& word = words[kTexelWords + index];
    const unsigned extent = std::max(index % 2 == 0 ? setup.width : setup.height, 1U);
    if (setup.instruction.find(".s32 {") != std::string::npos) {
      word = word % (extent + 4) - 2;
      continue;
    }
    // Most lie inside, and a quarter lie where two texels meet or at the centre of one.
    const unsigned reach = index % 16 < 2 ? 5 : 1;
    double place = (word * 0x1p-32 - 0.5) * (extent + 1) * reach + extent / 2.0;
    if (word % 4 == 0) place = static_cast<int>(place * 2) / 2.0;
    if ((setup.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0) place /= extent;
    word = std::bit_cast<std::uint32_t>(
        index / 3 < kEdges.size() && index % 3 == 0 ? kEdges[index / 3] : static_cast<float>(place));
  }
  return words;
}

/// Only for texels of 16 bytes.
CUarray array_of(const TextureSetup& setup, const Stage& stage) {
  CUarray array = nullptr;
  const CUDA_ARRAY_DESCRIPTOR descriptor{setup.width, setup.height, setup.format, setup.channels};
  require(stage.cu.cuArrayCreate(&array, &descriptor), "cuArrayCreate");
  const CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                           .srcDevice = stage.input,
                           .srcPitch = setup.pitch,
                           .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                           .dstArray = array,
                           .WidthInBytes = std::size_t{setup.width} * 16,
                           .Height = std::max(setup.height, 1U)};
  require(stage.cu.cuMemcpy2D(&copy), "cuMemcpy2D");
  return array;
}

void launch_lookups(const TextureSetup& setup, Stage stage) {
  CUDA_RESOURCE_DESC resource{.resType = setup.kind};
  if (setup.kind == CU_RESOURCE_TYPE_ARRAY) {
    resource.res.array = {array_of(setup, stage)};
  } else if (setup.kind == CU_RESOURCE_TYPE_LINEAR) {
    resource.res.linear = {stage.input, setup.format, setup.channels, setup.pitch};
  } else {
    resource.res.pitch2D = {stage.input, setup.format, setup.channels,
                            setup.width, setup.height, setup.pitch};
  }
  const CUDA_TEXTURE_DESC sampling{.addressMode = {setup.edges[0], setup.edges[1]},
                                   .filterMode = setup.filter,
                                   .flags = setup.flags,
                                   .borderColor = {0.3F, -0.7F, 1.7F, 0.123456F}};
  CUtexObject texture = 0;
  require(stage.cu.cuTexObjectCreate(&texture, &resource, &sampling, nullptr), "cuTexObjectCreate");
  CUdeviceptr places = stage.input + kTexelWords * 4;
  void* parameters[] = {&places, &stage.output, &texture};
  require(stage.cu.cuLaunchKernel(stage.kernel, 1, 1, 1, kLookups, 1, 1, 0, nullptr, parameters, nullptr),
          "cuLaunchKernel");
  // As ffmpeg does, without waiting for the kernel.
  require(stage.cu.cuTexObjectDestroy(texture), "cuTexObjectDestroy");
}

Case lookup_case(std::string name, const TextureSetup& setup) {
  return {.name = std::move(name),
          .ptx = fmt::format(kLookupKernel, setup.instruction),
          .kernel = "look",
          .input = [setup] { return lookup_input(setup); },
          .output_bytes = std::size_t{kLookups} * 16,
          .launch = [setup](const Stage& stage) { launch_lookups(setup, stage); },
          .origin =
              [setup](std::size_t index) {
                const Words input = lookup_input(setup);
                const auto place = [&](std::size_t axis) {
                  return std::bit_cast<float>(input[kTexelWords + index / 4 * 2 + axis]);
                };
                return fmt::format("channel {} of lookup {}, at ({}, {})", index % 4, index / 4, place(0),
                                   place(1));
              }};
}

constexpr std::pair<const char*, CUfilter_mode> kFilters[] = {{"point", CU_TR_FILTER_MODE_POINT},
                                                              {"linear", CU_TR_FILTER_MODE_LINEAR}};

void add_formats(std::vector<Case>& cases) {
  constexpr std::pair<const char*, CUarray_format> kFormats[] = {
      {"u8", CU_AD_FORMAT_UNSIGNED_INT8},   {"u16", CU_AD_FORMAT_UNSIGNED_INT16},
      {"u32", CU_AD_FORMAT_UNSIGNED_INT32}, {"s8", CU_AD_FORMAT_SIGNED_INT8},
      {"s16", CU_AD_FORMAT_SIGNED_INT16},   {"s32", CU_AD_FORMAT_SIGNED_INT32},
      {"f16", CU_AD_FORMAT_HALF},           {"f32", CU_AD_FORMAT_FLOAT}};
  for (const auto& [type, format] : kFormats) {
    for (const auto& [manner, filter] : kFilters) {
      cases.push_back(
          lookup_case(fmt::format("{} x4 {}", type, manner), {.format = format, .filter = filter}));
      for (const unsigned channels : {1U, 2U}) {
        cases.push_back(lookup_case(
            fmt::format("{} x{} {} as integers", type, channels, manner),
            {.format = format, .channels = channels, .filter = filter, .flags = CU_TRSF_READ_AS_INTEGER}));
      }
    }
  }
  const auto moderate = [](std::uint32_t word) { return (word & 0x83ffffff) | 0x3c000000; };
  const auto tiny = [](std::uint32_t word) { return word & 0x80ff87ff; };
  const auto special = [](std::uint32_t word) {
    return (word & 0x80008000) | (word % 5 == 0 ? 0x7f807c00 : word % 5 == 1 ? 0x7bff0001 : 0);
  };
  for (const auto& [type, format] : std::span{kFormats}.last(2)) {
    cases.push_back(
        lookup_case(fmt::format("{} of like sizes", type), {.format = format, .shape = moderate}));
    cases.push_back(lookup_case(fmt::format("{} near zero", type), {.format = format, .shape = tiny}));
    cases.push_back(
        lookup_case(fmt::format("{} zeros and infinities", type), {.format = format, .shape = special}));
  }
}

void add_address_modes(std::vector<Case>& cases) {
  constexpr std::array kModes{"wrap", "clamp", "mirror", "border"};
  for (const auto& [manner, filter] : kFilters) {
    for (unsigned mode = 0; mode < kModes.size(); ++mode) {
      const unsigned next = (mode + 1) % 4;
      TextureSetup setup{.format = CU_AD_FORMAT_UNSIGNED_INT16,
                         .edges = {static_cast<CUaddress_mode>(mode), static_cast<CUaddress_mode>(next)},
                         .filter = filter};
      const std::string name = fmt::format("{} and {}, {}", kModes[mode], kModes[next], manner);
      cases.push_back(lookup_case(name, setup));
      setup.flags = CU_TRSF_NORMALIZED_COORDINATES;
      cases.push_back(lookup_case(name + ", normalised", setup));
      setup.instruction += ", {-8, 3}";
      cases.push_back(lookup_case(name + ", normalised, with offsets", setup));
    }
  }
  for (const unsigned width : {8191U, 8193U, 65535U}) {
    cases.push_back(
        lookup_case(fmt::format("{} wide, normalised", width), {.format = CU_AD_FORMAT_UNSIGNED_INT8,
                                                                .channels = 1,
                                                                .width = width,
                                                                .height = 1,
                                                                .pitch = 65536,
                                                                .flags = CU_TRSF_NORMALIZED_COORDINATES}));
  }
}

void add_instructions(std::vector<Case>& cases) {
  const std::pair<const char*, const char*> forms[] = {
      {"tex.1d", "tex.1d.v4.f32.f32 {r, g, b, a}, [t, {x}]"},
      {"tex.1d.s32", "tex.1d.v4.u32.s32 {r, g, b, a}, [t, {x}]"},
      {"tex.2d.s32", "tex.2d.v4.u32.s32 {r, g, b, a}, [t, {x, y}]"},
      {"tex.level", "tex.level.2d.v4.f32.f32 {r, g, b, a}|p, [t, {x, y}], 0f40000000; selp.b32 a, a, 7, p"},
      {"tex.grad",
       "tex.grad.2d.v4.f32.f32 {r, g, b, a}, [t, {x, y}], {0f3f800000, 0f00000000}, {0f00000000, "
       "0f3f800000}"},
      {"tld4.r", "tld4.r.2d.v4.f32.f32 {r, g, b, a}, [t, {x, y}]"},
      {"tld4.b", "tld4.b.2d.v4.f32.f32 {r, g, b, a}, [t, {x, y}]"},
      {"txq", "txq.width.b32 r, [t]; txq.height.b32 g, [t]; txq.depth.b32 b, [t]; mov.b32 a, 0"}};
  for (const auto& [name, instruction] : forms) {
    const auto add = [&, name = name](const char* what, const TextureSetup& setup) {
      cases.push_back(lookup_case(fmt::format("{} on {}", name, what), setup));
    };
    add("pitched memory", {.instruction = instruction});
    add("an array", {.instruction = instruction, .kind = CU_RESOURCE_TYPE_ARRAY});
    add("an array of one dimension",
        {.instruction = instruction, .kind = CU_RESOURCE_TYPE_ARRAY, .height = 0});
    add("linear memory", {.instruction = instruction,
                          .kind = CU_RESOURCE_TYPE_LINEAR,
                          .format = CU_AD_FORMAT_SIGNED_INT16,
                          .pitch = 13 * 8});
  }
}

std::vector<Case> texture_cases() {
  std::vector<Case> cases;
  add_formats(cases);
  add_address_modes(cases);
  add_instructions(cases);
  return cases;
}

DIFFERENTIAL_SUITE(Textures, texture_cases())

}  // namespace
}  // namespace misfire::differential
