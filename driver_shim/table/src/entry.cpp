#include <misfire/entry.h>

#include <algorithm>
#include <array>

namespace misfire {
namespace {

enum Trait : unsigned { kPerThread = 1, kSurvivesFault = 2, kObservesWork = 4, kQueuesWork = 8 };

#define MISFIRE_LIST(...) __VA_ARGS__

// Each parameter list ends in a spare element, since an array cannot be empty.
#define E(code) CUDA_ERROR_##code
#define P(name, type, kind, role) \
  Parameter { #name, #type, Parameter::Kind::kind, Parameter::Role::role, sizeof(type) }
#define MISFIRE_SPARE(...) \
  __VA_ARGS__ __VA_OPT__(, ) Parameter {}
#define MISFIRE_FACTS(member, symbol, name, since, call_class, traits, errors, parameters) \
  constexpr CUresult member##_errors[] = {MISFIRE_LIST errors};                            \
  constexpr Parameter member##_parameters[] = {MISFIRE_SPARE parameters};
#include "entry_facts.inc"
#undef MISFIRE_FACTS
#undef MISFIRE_SPARE
#undef P
#undef E

constexpr bool has(unsigned traits, Trait trait) { return (traits & trait) != 0; }

constexpr std::array<EntryInfo, kEntryCount> kEntries{{
#define MISFIRE_FACTS(member, symbol, name, since, call_class, traits, errors, parameters) \
  {Entry::member,                                                                          \
   symbol,                                                                                 \
   name,                                                                                   \
   since,                                                                                  \
   CallClass::call_class,                                                                  \
   has(traits, kPerThread),                                                                \
   has(traits, kSurvivesFault),                                                            \
   has(traits, kObservesWork),                                                             \
   has(traits, kQueuesWork),                                                               \
   member##_errors,                                                                        \
   {member##_parameters, std::size(member##_parameters) - 1}},
#include "entry_facts.inc"
#undef MISFIRE_FACTS
#undef MISFIRE_LIST
}};

}  // namespace

std::string_view to_string(CallClass call_class) noexcept {
  static constexpr std::array<std::string_view, 9> kNames{"alloc", "release", "create",  "launch", "copy",
                                                          "wait",  "query",   "context", "module"};
  return kNames[static_cast<std::size_t>(call_class)];
}

std::span<const EntryInfo> all_entries() noexcept { return kEntries; }

const EntryInfo& info(Entry entry) noexcept { return kEntries[index_of(entry)]; }

std::optional<Entry> find_entry(std::string_view symbol) noexcept {
  const std::string_view name = symbol.substr(0, symbol.find('_'));
  const auto* candidate = std::ranges::lower_bound(kEntries, name, {}, &EntryInfo::name);
  for (; candidate != kEntries.end() && candidate->name == name; ++candidate) {
    if (candidate->symbol == symbol) return candidate->entry;
  }
  return std::nullopt;
}

}  // namespace misfire
