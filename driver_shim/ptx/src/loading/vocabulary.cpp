#include "loading/vocabulary.h"

#include <algorithm>
#include <utility>

namespace misfire::ptx {
namespace {

// clang-format off
constexpr std::string_view kInstructions[] = {
    "abs", "activemask", "add", "addc", "alloca", "and", "applypriority", "atom", "bar", "barrier", "bfe",
    "bfi", "bfind", "bmsk", "bra", "brev", "brkpt", "brx", "call", "clusterlaunchcontrol", "clz", "cnot",
    "copysign", "cos", "cp", "createpolicy", "cvt", "cvta", "discard", "div", "dp2a", "dp4a", "elect",
    "ex2", "exit", "fence", "fma", "fns", "getctarank", "griddepcontrol", "isspacep", "istypep", "ld",
    "ldmatrix", "ldu", "lg2", "lop3", "mad", "mad24", "madc", "mapa", "match", "max", "mbarrier",
    "membar", "min", "mma", "mov", "movmatrix", "mul", "mul24", "multimem", "nanosleep", "neg", "not",
    "or", "pmevent", "popc", "prefetch", "prefetchu", "prmt", "rcp", "red", "redux", "rem", "ret",
    "rsqrt", "sad", "selp", "set", "setmaxnreg", "setp", "shf", "shfl", "shl", "shr", "sin", "slct",
    "sqrt", "st", "stackrestore", "stacksave", "stmatrix", "sub", "subc", "suld", "suq", "sured", "sust",
    "szext", "tanh", "tcgen05", "tensormap", "testp", "tex", "tld4", "trap", "txq", "vabsdiff",
    "vabsdiff2", "vabsdiff4", "vadd", "vadd2", "vadd4", "vavrg2", "vavrg4", "vmad", "vmax", "vmax2",
    "vmax4", "vmin", "vmin2", "vmin4", "vote", "vset", "vset2", "vset4", "vshl", "vshr", "vsub", "vsub2",
    "vsub4", "wgmma", "wmma", "xor"};

/// In the order of `Type`.
constexpr std::pair<std::string_view, std::size_t> kTypes[] = {
    {"pred", 1}, {"b8", 1}, {"b16", 2}, {"b32", 4}, {"b64", 8}, {"b128", 16},
    {"u8", 1}, {"u16", 2}, {"u32", 4}, {"u64", 8}, {"s8", 1}, {"s16", 2}, {"s32", 4}, {"s64", 8},
    {"u16x2", 4}, {"s16x2", 4}, {"f16", 2}, {"f16x2", 4}, {"bf16", 2}, {"bf16x2", 4}, {"tf32", 4},
    {"f32", 4}, {"f64", 8}, {"texref", 8}, {"samplerref", 8}, {"surfref", 8}};

constexpr std::pair<std::string_view, Space> kSpaces[] = {
    {"global", Space::global}, {"const", Space::constant}, {"shared", Space::shared},
    {"shared::cta", Space::shared}, {"local", Space::local}, {"param", Space::param},
    {"param::entry", Space::param}, {"param::func", Space::param}, {"reg", Space::reg}};
// clang-format on

static_assert(std::is_sorted(std::begin(kInstructions), std::end(kInstructions)));
static_assert(std::size(kTypes) == static_cast<std::size_t>(Type::surfref) + 1);

}  // namespace

bool is_instruction(std::string_view word) noexcept {
  return std::binary_search(std::begin(kInstructions), std::end(kInstructions),
                            word.substr(0, word.find('.')));
}

std::optional<Type> type_named(std::string_view name) noexcept {
  for (std::size_t index = 0; index < std::size(kTypes); ++index) {
    if (kTypes[index].first == name) return static_cast<Type>(index);
  }
  return std::nullopt;
}

std::optional<Space> space_named(std::string_view name) noexcept {
  for (const auto& [word, space] : kSpaces) {
    if (word == name) return space;
  }
  return std::nullopt;
}

std::string_view name_of(Type type) noexcept { return kTypes[static_cast<std::size_t>(type)].first; }

std::size_t size_of(Type type) noexcept { return kTypes[static_cast<std::size_t>(type)].second; }

}  // namespace misfire::ptx
