#include "bind.h"

#include <algorithm>

#include "contexts.h"

namespace misfire::cudart {
namespace {

/// What must exist before a call is served.
enum class Needs : std::uint8_t { nothing, driver, context };

struct Serving {
  bool can_be_forwarded;
  Needs needs;
};

const Serving& serving_of(Entry entry) noexcept {
  static constexpr Serving kServings[] = {
#define MISFIRE_RUNTIME_ENTRY(member, symbol, name, in_12, in_13, parameters, arguments, counterpart, \
                              is_alike, needs, ...)                                                   \
  {is_alike, Needs::needs},
#include <misfire/detail/runtime_entries.inc>
#undef MISFIRE_RUNTIME_ENTRY
  };
  return kServings[index_of(entry) - kEntryCount];
}

const Bindings& all_bindings() {
  static const Bindings all = [] {
    Bindings bindings;
    for (const auto bind_family :
         {bind_array_calls, bind_copy_calls, bind_device_calls, bind_fill_calls, bind_function_calls,
          bind_graph_calls, bind_memory_calls, bind_property_calls, bind_texture_calls}) {
      bind_family(bindings);
    }
    return bindings;
  }();
  return all;
}

}  // namespace

void Bindings::add(RuntimeEntry bound, Function function) {
  const EntryInfo& model = info(detail::entry_of(bound));
  const auto entries = detail::runtime_entries();
  const std::span forms{std::ranges::lower_bound(entries, model.name, {}, &EntryInfo::name),
                        std::ranges::upper_bound(entries, model.name, {}, &EntryInfo::name)};
  for (const EntryInfo& form : forms) {
    if (std::ranges::equal(form.parameters, model.parameters, {}, &Parameter::type, &Parameter::type))
      functions_[index_of(form.entry) - kEntryCount] = function;
  }
}

bool is_served(Entry entry) { return all_bindings()[entry] != nullptr || serving_of(entry).can_be_forwarded; }

CUresult forward(Request& request) {
  Call call{detail::counterpart_of(request.entry), request.arguments};
  return request.driver.invoke(call);
}

CUresult serve(Request& request) {
  if (!is_served(request.entry)) {
    request.host.on_refusal(
        std::string{info(request.entry).name} +
        ": Misfire's libcudart does not serve this call; it needs NVIDIA's, with --driver real");
    return CUDA_ERROR_NOT_SUPPORTED;
  }
  const Needs needs = serving_of(request.entry).needs;
  if (const CUresult code = start_driver(request); code != CUDA_SUCCESS && needs != Needs::nothing)
    return code;
  if (needs == Needs::context) ensure_context(request);
  const Bindings::Function function = all_bindings()[request.entry];
  if (function == nullptr) return forward(request);
  function(request);
  return CUDA_SUCCESS;
}

}  // namespace misfire::cudart
