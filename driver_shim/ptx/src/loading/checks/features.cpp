#include "loading/checks/features.h"

#include "loading/literal.h"

#include <algorithm>

namespace misfire::ptx {
namespace {

struct Feature {
  /// Empty for every instruction.
  std::string_view opcodes;
  /// The instruction has all of these, and of `a|b` either.
  std::string_view modifiers;
  Since since;
};

// clang-format off
constexpr Feature kFeatures[] = {
    {"shfl vadd2 vadd4 vsub2 vsub4 vavrg2 vavrg4 vabsdiff2 vabsdiff4 vmin2 vmin4 vmax2 vmax4 vset2 vset4", "", {30, 30}},
    {"shf", "", {31, 32}},
    {"ld", "nc", {31, 32}},
    {"add sub mul fma set setp", "f16|f16x2", {42, 53}},
    {"lop3", "", {43, 50}},
    {"add sub mad addc subc madc", "cc u64|s64", {43}},
    {"dp2a dp4a", "", {50, 61}},
    {"atom red", "add f64", {50, 60}},
    {"atom red", "cta|gpu|sys", {50, 60}},
    {"fns brx barrier", "", {60, 30}},
    {"shfl vote", "sync", {60, 30}},
    {"bar", "warp", {60, 30}},
    {"neg", "f16|f16x2", {60, 53}},
    {"match fence wmma", "", {60, 70}},
    {"ld st atom red", "relaxed|acquire|release|acq_rel", {60, 70}},
    {"activemask", "", {62, 30}},
    {"atom red", "f16x2", {62, 60}},
    {"nanosleep", "", {62, 70}},
    {"atom red", "f16|b16", {63, 70}},
    {"mma", "", {64, 70}},
    {"abs", "f16|f16x2", {65, 53}},
    {"cvt", "pack", {65, 72}},
    {"ldmatrix", "", {65, 75}},
    {"mma", "m16n8k8|m8n8k16|m8n8k32", {65, 75}},
    {"tanh", "", {70, 75}},
    {"ex2", "f16|f16x2", {70, 75}},
    {"redux mbarrier cp", "", {70, 80}},
    {"", "bf16|bf16x2|tf32|relu|NaN", {70, 80}},
    {"min max", "f16|f16x2", {70, 80}},
    {"cvt", "f16x2", {70, 80}},
    {"mma", "m16n8k16|m16n8k32|m16n8k64|f64", {70, 80}},
    {"min max", "xorsign", {72, 86}},
    {"alloca stacksave stackrestore", "", {73, 52}},
    {"ld st", "L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate", {74, 70}},
    {"", "L2::64B|L2::128B", {74, 75}},
    {"", "L2::256B|L2::cache_hint", {74, 80}},
    {"createpolicy applypriority discard", "", {74, 80}},
    {"membar fence", "proxy", {75, 60}},
    {"bmsk szext", "", {76, 70}},
    {"cvta isspacep", "param", {77, 70}},
    {"", "shared::cta", {78}},
    {"bar barrier", "cta", {78}},
    {"movmatrix", "", {78, 75}},
    {"cvt", "e4m3x2|e5m2x2", {78, 89}},
    {"add sub mul set setp tanh ex2 atom red", "bf16|bf16x2", {78, 90}},
    {"cvt", "bf16 f16|f64|u8|s8|u16|s16|u32|s32|u64|s64", {78, 90}},
    {"", "cluster|shared::cluster", {78, 90}},
    {"mbarrier", "try_wait", {78, 90}},
    {"stmatrix mapa getctarank griddepcontrol", "", {78, 90}},
    {"elect", "", {80, 90}},
    {"add min max", "u16x2|s16x2", {80, 90}},
    {"min max", "relu", {80, 90}},
    {"cp", "bulk", {80, 90}},
    {"mbarrier", "expect_tx|complete_tx", {80, 90}},
    {"fence", "async|mbarrier_init", {80, 90}},
    {"wgmma setmaxnreg", "", {80, 90, true}},
    {"cvt", "satfinite f16|bf16|bf16x2|tf32", {81}},
    {"multimem", "", {81, 90}},
    {"st red", "async", {81, 90}},
    {"atom red", "v2|v4|v8", {81, 90}},
    {"fma", "oob", {81, 90}},
    {"ld st", "mmio", {82, 70}},
    {"lop3", "and|or", {82, 70}},
    {"", "param::entry|param::func", {83}},
    {"", "b128", {83, 70}},
    {"atom", "b128", {83, 90}},
    {"tensormap", "", {83, 90, true}},
    {"mma", "e4m3|e5m2", {84, 89}},
    {"tcgen05 clusterlaunchcontrol", "", {86, 100}},
    {"ld st", "v8 b32|u32|s32|f32", {88, 100}},
    {"ld st", "v4 b64|u64|s64|f64", {88, 100}}};

constexpr std::pair<std::string_view, Since> kSpecialRegisters[] = {
    {"%tid %ntid %ctaid %nctaid %laneid %warpid %nwarpid %smid %nsmid %gridid %clock %clock64", {}},
    {"%lanemask_eq %lanemask_le %lanemask_lt %lanemask_ge %lanemask_gt %pm0 %pm1 %pm2 %pm3 %pm4 %pm5 %pm6 %pm7", {}},
    {"%globaltimer %globaltimer_lo %globaltimer_hi", {31, 30}},
    {"%pm0_64 %pm1_64 %pm2_64 %pm3_64 %pm4_64 %pm5_64 %pm6_64 %pm7_64", {40, 50}},
    {"%total_smem_size %dynamic_smem_size", {41}},
    {"%clock_hi", {50}},
    {"%reserved_smem_offset_begin %reserved_smem_offset_end %reserved_smem_offset_cap %reserved_smem_offset_0 "
     "%reserved_smem_offset_1", {76, 80}},
    {"%clusterid %nclusterid %cluster_ctaid %cluster_nctaid %cluster_ctarank %cluster_nctarank %is_explicit_cluster", {78, 90}},
    {"%current_graph_exec", {80, 50}},
    {"%aggr_smem_size", {81, 90}}};

/// Each target's number, with the first version under which NVIDIA's compiler takes it.
constexpr std::pair<std::string_view, unsigned> kTargets[] = {
    {"10 11 12 13 20 21", 10}, {"30", 30}, {"35", 31}, {"32 50", 40}, {"37 52", 41}, {"53", 42}, {"60 61 62", 50},
    {"70", 51}, {"72", 61}, {"82", 62}, {"75", 63}, {"80", 70}, {"86", 71}, {"88", 73}, {"87", 74}, {"89 90", 78},
    {"90a", 80}};
// clang-format on

/// The last minor version of each major one, from 0.
constexpr unsigned kLastMinorVersions[] = {0, 5, 3, 2, 3, 1, 5, 8, 8, 0};
static_assert(std::size(kLastMinorVersions) == kNewestVersion / 10 + 1);

std::string version_text(unsigned version) {
  return std::to_string(version / 10) + "." + std::to_string(version % 10);
}

bool uses_feature(const Word& word, const Feature& feature) {
  if (!feature.opcodes.empty() && !has_item(feature.opcodes, ' ', word.opcode)) return false;
  for (std::string_view items = feature.modifiers; !items.empty();) {
    const std::string_view choices = take_item(items, ' ');
    if (std::ranges::none_of(word.modifiers,
                             [&](std::string_view each) { return has_item(choices, '|', each); }))
      return false;
  }
  return true;
}

}  // namespace

void require_header(const Outline& outline, Since since, std::string_view what, std::uint32_t line) {
  if (outline.architecture < since.architecture || (since.needs_suffix && !outline.target.ends_with('a'))) {
    refuse(line, quoted(what) + " needs .target sm_" + std::to_string(since.architecture) +
                     (since.needs_suffix ? "a" : " or later") + ", not " + std::string{outline.target});
  }
  if (outline.version < since.version) {
    refuse(line, quoted(what) + " needs .version " + version_text(since.version) + " or later, not " +
                     version_text(outline.version));
  }
}

void require_header(const Outline& outline, const Word& word, std::string_view what, std::uint32_t line) {
  for (const Feature& feature : kFeatures) {
    if (uses_feature(word, feature)) require_header(outline, feature.since, what, line);
  }
  if ((word.opcode == "shfl" || word.opcode == "vote") && !word.has("sync") && outline.version >= 64 &&
      outline.architecture >= 70) {
    refuse(line, quoted(what) + " needs .sync from sm_70 on");
  }
}

void check_header(const Outline& outline) {
  if (outline.version < 10 || outline.version % 10 > kLastMinorVersions[outline.version / 10]) {
    refuse(outline.target_line, "there is no PTX ISA " + version_text(outline.version),
           Error::Code::unsupported_version);
  }
  const std::string_view number = outline.target.substr(outline.target.find('_') + 1);
  for (const auto& [numbers, version] : kTargets) {
    if (!has_item(numbers, ' ', number)) continue;
    // The compiler compares the two only once it meets a function.
    if (!outline.functions.empty()) require_header(outline, {version}, outline.target, outline.target_line);
    return;
  }
  refuse(outline.target_line, "there is no target " + quoted(outline.target));
}

std::optional<Since> special_register_since(std::string_view name) noexcept {
  constexpr std::string_view kEnvironment = "%envreg";
  constexpr std::uint64_t kEnvironmentRegisters = 32;
  if (name.starts_with(kEnvironment) &&
      whole_number(name.substr(kEnvironment.size())).value_or(kEnvironmentRegisters) <
          kEnvironmentRegisters) {
    return Since{};
  }
  for (const auto& [names, since] : kSpecialRegisters) {
    if (has_item(names, ' ', name)) return since;
  }
  return std::nullopt;
}

}  // namespace misfire::ptx
