#include <misfire/detail/entry_facts.h>
#include <misfire/detail/runtime_entries.h>
#include <misfire/entry.h>

#include <algorithm>
#include <array>

namespace misfire {
namespace {

enum Trait : unsigned {
  kPerThread = 1,
  kSurvivesFault = 2,
  kObservesWork = 4,
  kQueuesWork = 8,
  kMayReturnExisting = 16,
  kEndsObject = 32,
  kRecordsEvent = 64,
  kProbesContext = 128,
  kIsInfallible = 256,
  kDescribesError = 512,
  kLooksUpSymbol = 1024,
  kBeginsCapture = 2048,
  kEndsCapture = 4096
};

#define MISFIRE_LIST(...) __VA_ARGS__

// Each parameter list ends in a spare element, since an array cannot be empty.
#define E(code) CUDA_ERROR_##code
#define P(name, type, kind, role) \
  Parameter { #name, #type, Parameter::Kind::kind, Parameter::Role::role, sizeof(type) }
#define MISFIRE_SPARE(...) \
  __VA_ARGS__ __VA_OPT__(, ) Parameter {}
#define MISFIRE_FACTS(member, symbol, name, since, call_class, traits, errors, parameters, ...) \
  constexpr CUresult member##_errors[] = {MISFIRE_LIST errors};                                 \
  constexpr Parameter member##_parameters[] = {MISFIRE_SPARE parameters};
#include "entry_facts.inc"
#undef MISFIRE_FACTS
#undef P
#define P(name, type, kind, role, size) \
  Parameter { #name, type, Parameter::Kind::kind, Parameter::Role::role, size }
#define MISFIRE_RUNTIME_ENTRY(member, symbol, name, in_12, in_13, declared, arguments, counterpart, \
                              is_alike, needs, errors, parameters)                                  \
  constexpr CUresult member##_errors[] = {MISFIRE_LIST errors};                                     \
  constexpr Parameter member##_parameters[] = {MISFIRE_SPARE parameters};
#include <misfire/detail/runtime_entries.inc>
#undef MISFIRE_RUNTIME_ENTRY
#undef MISFIRE_SPARE
#undef P
#undef E

constexpr bool has(unsigned traits, Trait trait) { return (traits & trait) != 0; }

constexpr std::array<EntryInfo, kEntryCount> kDriverEntries{{
#define MISFIRE_FACTS(member, symbol, name, since, call_class, traits, errors, parameters, ...) \
  {Entry::member,                                                                               \
   symbol,                                                                                      \
   name,                                                                                        \
   since,                                                                                       \
   CallClass::call_class,                                                                       \
   has(traits, kPerThread),                                                                     \
   has(traits, kSurvivesFault),                                                                 \
   has(traits, kObservesWork),                                                                  \
   has(traits, kQueuesWork),                                                                    \
   member##_errors,                                                                             \
   {member##_parameters, std::size(member##_parameters) - 1}},
#include "entry_facts.inc"
#undef MISFIRE_FACTS
#undef MISFIRE_LIST
}};

constexpr std::array<Entry, detail::kRuntimeEntryCount> kCounterparts{
#define MISFIRE_RUNTIME_ENTRY(member, symbol, name, in_12, in_13, declared, arguments, counterpart, ...) \
  Entry::counterpart,
#include <misfire/detail/runtime_entries.inc>
#undef MISFIRE_RUNTIME_ENTRY
};

constexpr auto kEntries = [] {
  std::array<EntryInfo, kEntryCount + detail::kRuntimeEntryCount> entries{};
  std::size_t count = 0;
  for (const EntryInfo& entry : kDriverEntries) entries[count++] = entry;
  const auto add = [&](std::string_view symbol, std::string_view name, std::span<const CUresult> errors,
                       std::span<const Parameter> parameters) {
    EntryInfo& entry = entries[count] = kDriverEntries[index_of(kCounterparts[count - kEntryCount])];
    entry.entry = static_cast<Entry>(count++);
    entry.symbol = symbol;
    entry.name = name;
    entry.per_thread = symbol.ends_with("_ptsz") || symbol.ends_with("_ptds");
    entry.errors = errors;
    entry.parameters = parameters.first(parameters.size() - 1);
  };
#define MISFIRE_RUNTIME_ENTRY(member, symbol, name, ...) \
  add(symbol, name, member##_errors, member##_parameters);
#include <misfire/detail/runtime_entries.inc>
#undef MISFIRE_RUNTIME_ENTRY
  return entries;
}();

constexpr std::array<detail::EntryFacts, kEntryCount> kFacts{{
#define MISFIRE_FACTS(member, symbol, name, since, call_class, traits, errors, parameters, role, object, \
                      parameter, stack, capture)                                                         \
  {detail::ObjectRole::role,    detail::ObjectKind::object,   parameter,                                 \
   detail::StackEffect::stack,  detail::CaptureRule::capture, has(traits, kMayReturnExisting),           \
   has(traits, kEndsObject),    has(traits, kRecordsEvent),   has(traits, kProbesContext),               \
   has(traits, kIsInfallible),  has(traits, kDescribesError), has(traits, kLooksUpSymbol),               \
   has(traits, kBeginsCapture), has(traits, kEndsCapture)},
#include "entry_facts.inc"
#undef MISFIRE_FACTS
}};

}  // namespace

Entry detail::counterpart_of(Entry runtime_entry) noexcept {
  return kCounterparts[index_of(runtime_entry) - kEntryCount];
}

const detail::EntryFacts& detail::facts_of(Entry entry) noexcept {
  return kFacts[index_of(is_runtime(entry) ? counterpart_of(entry) : entry)];
}

std::span<const EntryInfo> detail::entries_of_both_apis() noexcept { return kEntries; }

const EntryInfo* detail::find_call(std::string_view name) noexcept {
  // Each of the driver's names has a capital after "cu", so the two lists are one in order.
  const auto* found = std::ranges::lower_bound(kEntries, name, {}, &EntryInfo::name);
  return found != kEntries.end() && found->name == name ? found : nullptr;
}

std::string_view detail::noun_of(ObjectKind kind) noexcept {
  switch (kind) {
    case ObjectKind::none: break;
    case ObjectKind::device_memory: return "device memory";
    case ObjectKind::pinned_memory: return "pinned memory";
    case ObjectKind::registered_memory: return "registered memory";
    case ObjectKind::physical_memory: return "physical memory";
    case ObjectKind::reserved_addresses: return "reserved addresses";
    case ObjectKind::mapped_memory: return "mapped memory";
    case ObjectKind::ipc_memory: return "another process's memory";
    case ObjectKind::external_memory: return "external memory";
    case ObjectKind::external_semaphore: return "an external semaphore";
    case ObjectKind::memory_pool: return "a memory pool";
    case ObjectKind::array: return "an array";
    case ObjectKind::mipmapped_array: return "a mipmapped array";
    case ObjectKind::texture_object: return "a texture object";
    case ObjectKind::texture_reference: return "a texture reference";
    case ObjectKind::surface_object: return "a surface object";
    case ObjectKind::stream: return "a stream";
    case ObjectKind::event: return "an event";
    case ObjectKind::module: return "a module";
    case ObjectKind::library: return "a library";
    case ObjectKind::linker: return "a linker";
    case ObjectKind::graph: return "a graph";
    case ObjectKind::executable_graph: return "an executable graph";
    case ObjectKind::context: return "a context";
    case ObjectKind::green_context: return "a green context";
    case ObjectKind::primary_context_hold: return "a hold on the primary context";
  }
  return {};
}

std::string_view to_string(CallClass call_class) noexcept {
  static constexpr std::array<std::string_view, 9> kNames{"alloc", "release", "create",  "launch", "copy",
                                                          "wait",  "query",   "context", "module"};
  return kNames[static_cast<std::size_t>(call_class)];
}

std::span<const EntryInfo> all_entries() noexcept { return {kEntries.data(), kEntryCount}; }

const EntryInfo& info(Entry entry) noexcept { return kEntries[index_of(entry)]; }

std::optional<Entry> find_entry(std::string_view symbol) noexcept {
  const std::string_view name = symbol.substr(0, symbol.find('_'));
  const EntryInfo* candidate = detail::find_call(name);
  if (candidate == nullptr || detail::is_runtime(candidate->entry)) return std::nullopt;
  for (; candidate->name == name; ++candidate) {
    if (candidate->symbol == symbol) return candidate->entry;
  }
  return std::nullopt;
}

}  // namespace misfire
