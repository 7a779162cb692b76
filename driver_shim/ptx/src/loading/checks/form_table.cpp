#include "loading/checks/form_table.h"

#include <utility>

namespace misfire::ptx {
namespace {

// clang-format off
constexpr std::pair<std::string_view, std::string_view> kChoices[] = {
    {"$int", "u16|u32|u64|s16|s32|s64"},
    {"$int8", "u8|s8|$int"},
    {"$int32", "u32|s32"},
    {"$int64", "u32|s32|u64|s64"},
    {"$bits", "b16|b32|b64"},
    {"$half", "f16|f16x2"},
    {"$brain", "bf16|bf16x2"},
    {"$float", "f16|bf16|f32|f64"},
    {"$number", "$bits|$int|f32|f64"},
    {"$stored", "b8|b128|u8|s8|$number"},
    {"$round", "rn|rz|rm|rp"},
    {"$whole", "rni|rzi|rmi|rpi"},
    {"$order", "eq|ne|lt|le|gt|ge"},
    {"$unsigned", "$order|lo|ls|hi|hs"},
    {"$unordered", "$order|equ|neu|ltu|leu|gtu|geu|num|nan"},
    {"$logic", "and|or|xor"},
    {"$vector", "v2|v4|v8"},
    {"$space", "global|const|local|shared|shared::cta|shared::cluster|param|param::entry|param::func"},
    {"$scope", "cta|cluster|gpu|sys"},
    {"$hint", "mmio|L2::cache_hint|L1::evict_normal|L1::evict_unchanged|"
                "L1::evict_first|L1::evict_last|L1::no_allocate|L2::evict_normal|L2::evict_first|L2::evict_last"},
    {"$ordering", "relaxed|acquire|release|acq_rel"},
    {"$writable", "global|shared|shared::cta|shared::cluster"}};

constexpr Form kForms[] = {
    // Integers
    {"add sub", "sat", "s32", "1= 1 1"},
    {"add sub addc subc", "cc?", "$int", "1= 1 1"},
    {"div rem min max", "", "$int", "1= 1 1"},
    {"add min max", "", "u16x2|s16x2", "1= 1 1"},
    {"min max", "relu", "s32|s16x2", "1= 1 1"},
    {"mul", "hi|lo", "$int", "1= 1 1"},
    {"mul", "wide", "u16|s16|$int32", "wide= 1 1"},
    {"mad madc", "hi|lo cc?", "$int", "1= 1 1 1"},
    {"mad", "wide", "u16|s16|$int32", "wide= 1 1 wide"},
    {"mad mad24", "hi sat", "s32", "1= 1 1 1"},
    {"mul24", "hi|lo", "$int32", "1= 1 1"},
    {"mad24", "hi|lo", "$int32", "1= 1 1 1"},
    {"sad", "", "$int", "1= 1 1 1"},
    {"abs neg", "", "s16|s32|s64", "1= 1"},
    {"dp4a", "", "$int32 $int32", "b32= b32 b32 b32"},
    {"dp2a", "hi|lo", "$int32 $int32", "b32= b32 b32 b32"},
    // Bits
    {"and or xor", "", "pred|$bits", "1= 1 1"},
    {"not", "", "pred|$bits", "1= 1"},
    {"cnot", "", "$bits", "1= 1"},
    {"lop3", "", "b32", "1= 1 1 1 any"},
    {"lop3", "and|or", "b32", "any 1 1 1 any pred"},
    {"shl", "", "$bits", "1= 1 u32"},
    {"shr", "", "$bits|$int", "1= 1 u32"},
    {"shf", "l|r clamp|wrap", "b32", "1= 1 1 b32"},
    {"popc clz", "", "b32|b64", "b32= 1"},
    {"brev", "", "b32|b64", "1= 1"},
    {"bfind", "shiftamt?", "$int64", "u32= 1"},
    {"bfe", "", "$int64", "1= 1 u32 u32"},
    {"bfi", "", "b32|b64", "1= 1 1 u32 u32"},
    {"fns", "", "b32", "1= 1 b32 b32"},
    {"bmsk", "clamp|wrap", "b32", "1= 1 1"},
    {"szext", "clamp|wrap", "$int32", "1= 1 b32"},
    {"prmt", "f4e|b4e|rc8|ecl|ecr|rc16?", "b32", "1= 1 1 1"},
    // Floats
    {"add sub mul", "$round? ftz? sat?", "f32", "1= 1 1"},
    {"add sub mul", "$round?", "f64", "1= 1 1"},
    {"add sub mul", "rn? ftz? sat?", "$half", "1= 1 1"},
    {"add sub mul", "rn?", "$brain", "1= 1 1"},
    {"fma mad", "$round ftz? sat?", "f32", "1= 1 1 1"},
    {"fma mad", "$round", "f64", "1= 1 1 1"},
    {"fma", "rn ftz? sat|relu? oob?", "$half", "1= 1 1 1"},
    {"fma", "$round relu? oob?", "$brain", "1= 1 1 1"},
    {"div", "approx|full|$round ftz?", "f32", "1= 1 1"},
    {"div", "$round", "f64", "1= 1 1"},
    {"abs neg", "ftz?", "f32|$half", "1= 1"},
    {"abs neg", "", "f64|$brain", "1= 1"},
    {"min max", "ftz? NaN?", "f32|$half|$brain", "1= 1 1"},
    {"min max", "ftz? NaN? xorsign abs", "f32|$half|$brain", "1= 1 1"},
    {"min max", "", "f64", "1= 1 1"},
    {"rcp sqrt", "approx|$round ftz?", "f32", "1= 1"},
    {"rcp sqrt", "$round", "f64", "1= 1"},
    {"rcp", "approx|$round ftz", "f64", "1= 1"},
    {"rsqrt", "approx ftz?", "f32|f64", "1= 1"},
    {"sin cos lg2", "approx ftz?", "f32", "1= 1"},
    {"ex2", "approx ftz?", "f32|$half|$brain", "1= 1"},
    {"tanh", "approx", "f32|$half|$brain", "1= 1"},
    {"copysign", "", "f32|f64", "1= 1 1"},
    {"testp", "finite|infinite|number|notanumber|normal|subnormal?", "f32|f64", "pred= 1"},
    // Comparisons
    {"setp", "eq|ne", "$bits", "pred= 1 1"},
    {"setp", "eq|ne $logic", "$bits", "pred= 1 1 pred"},
    {"setp", "$unsigned", "$int", "pred= 1 1"},
    {"setp", "$unsigned $logic", "$int", "pred= 1 1 pred"},
    {"setp", "$unordered ftz?", "f32|f64|$half|$brain", "pred= 1 1"},
    {"setp", "$unordered $logic ftz?", "f32|f64|$half|$brain", "pred= 1 1 pred"},
    {"set", "$unsigned|$unordered ftz?", "$int32|u16|s16|f32|$half|$brain $number|$half|$brain", "1= 2 2"},
    {"set", "$unsigned|$unordered $logic ftz?", "$int32|u16|s16|f32|$half|$brain $number|$half|$brain", "1= 2 2 pred"},
    {"selp", "", "$number", "1= 1 1 pred"},
    {"slct", "ftz?", "$number s32|f32", "1= 1 1 2"},
    // Conversions
    {"cvt", "sat?", "$int8 $int8", "1=+ 2+%"},
    {"cvt", "$whole ftz? sat?", "$int8 $float", "1=+ 2+"},
    {"cvt", "$round ftz? sat?", "$float $int8", "1=+ 2+%"},
    {"cvt", "$whole? ftz? sat?", "f32 f32", "1=+ 2+"},
    {"cvt", "$whole? ftz? sat?", "f64 f64", "1=+ 2+"},
    {"cvt", "$whole|$round? ftz? sat?", "f16|bf16 f16|bf16", "1=+ 2+"},
    {"cvt", "ftz? sat?", "f64 f16|f32", "1=+ 2+"},
    {"cvt", "ftz? sat?", "f32 f16", "1=+ 2+"},
    {"cvt", "$round? ftz? sat?", "f32|f64 bf16", "1=+ 2+"},
    {"cvt", "$round ftz? sat?", "f16|bf16|f32 f64", "1=+ 2+"},
    {"cvt", "$round ftz? sat? relu? satfinite?", "f16|bf16 f32", "1=+ 2+"},
    {"cvt", "$round relu? satfinite?", "f16x2|bf16x2 f32", "1=+ 2+ 2+"},
    {"cvt", "rna|rn|rz relu? satfinite?", "tf32 f32", "1=+ 2+"},
    {"cvt", "rn e4m3x2|e5m2x2 relu? satfinite?", "f32", "any 1+ 1+"},
    {"cvt", "rn e4m3x2|e5m2x2 relu? satfinite?", "f16x2", "any any"},
    {"cvt", "pack sat", "u16|s16 s32", "any any any"},
    {"cvt", "pack sat", "u8|s8 s32 b32", "any any any any"},
    {"cvt", "pack sat u2|s2|u4|s4", "s32 b32", "any any any any"},
    // Memory
    {"mov", "$vector?", "pred|b128|$number", "1=* 1*&%"},
    {"cvta", "to? $space", "u32|u64", "1= 1&"},
    {"isspacep", "$space", "", "pred= any"},
    {"ld", "$space? $scope? $vector? weak|volatile|relaxed|acquire? $hint|nc|ca|cg|cs|lu|cv|L2::64B|L2::128B|L2::256B*", "$stored", "1=+* address any?"},
    {"ldu", "global? $vector?", "$stored", "1=+* address"},
    {"st", "async $writable|$scope|$vector|weak|mmio|release|mbarrier::complete_tx::bytes*", "$stored", "any any any?"},
    {"st", "$writable|local|param|param::func? $scope? $vector? weak|volatile|relaxed|release? $hint|wb|cg|cs|wt*", "$stored", "address 1+* any?"},
    {"atom", "$logic $writable? $scope? $ordering? $hint*", "b32|b64", "1= address 1 any?"},
    {"atom", "exch $writable? $scope? $ordering? $hint*", "b32|b64|b128", "1= address 1 any?"},
    {"atom", "cas $writable? $scope? $ordering? $hint*", "$bits|b128", "1= address 1 1 any?"},
    {"atom", "add|inc|dec|min|max $writable? $scope? $ordering? $hint*", "$int64", "1= address 1 any?"},
    {"atom", "add|min|max $writable? $scope? $ordering? $vector? noftz? $hint*", "f32|f64|$half|$brain", "1=* address 1* any?"},
    {"red", "async $logic|add|inc|dec|min|max $writable|$scope|$ordering|mmio|mbarrier::complete_tx::bytes*", "$number", "any any any?"},
    {"red", "$logic $writable? $scope? relaxed|release? $hint*", "b32|b64", "address 1 any?"},
    {"red", "add|inc|dec|min|max $writable? $scope? relaxed|release? $hint*", "$int64", "address 1 any?"},
    {"red", "add|min|max $writable? $scope? relaxed|release? $vector? noftz? $hint*", "f32|f64|$half|$brain", "address 1* any?"},
    {"membar", "cta|gl|sys", "", ""},
    {"membar", "proxy alias|async $space?", "", ""},
    // Control and warps
    {"bra", "uni?", "", "label"},
    {"brx", "idx uni?", "", "u32 any"},
    {"ret", "uni?", "", ""},
    {"exit trap brkpt", "", "", ""},
    {"nanosleep", "", "u32", "1"},
    {"barrier", "cluster arrive|wait $ordering? aligned?", "", ""},
    {"bar", "warp sync", "", "b32"},
    {"bar barrier", "sync cta? aligned?", "", "u32 u32?"},
    {"bar barrier", "arrive cta? aligned?", "", "u32 u32"},
    {"bar barrier", "red popc|and|or cta? aligned?", "u32|pred", "1= u32 any any?"},
    {"activemask", "", "b32", "1="},
    {"shfl", "sync up|down|bfly|idx", "b32", "1= 1 b32 b32 b32"},
    {"shfl", "up|down|bfly|idx", "b32", "1= 1 b32 b32"},
    {"vote", "sync all|any|uni", "pred", "1= pred b32"},
    {"vote", "sync ballot", "b32", "1= pred b32"},
    {"vote", "all|any|uni|ballot", "pred|b32", "1= pred"},
    {"match", "sync any|all", "b32|b64", "any 1 b32"},
    {"redux", "sync add|min|max", "$int32", "1= 1 b32"},
    {"redux", "sync $logic", "b32", "1= 1 b32"},
    {"elect", "sync", "", "any b32"}};
// clang-format on

}  // namespace

std::span<const Form> forms() noexcept { return kForms; }

std::string_view choices_named(std::string_view name) noexcept {
  for (const auto& [known, choices] : kChoices) {
    if (known == name) return choices;
  }
  return {};
}

}  // namespace misfire::ptx
