// Binds plain typed functions to entry points.
#pragma once

#include "api/request.h"

#include <misfire/detail/signature.h>

#include <array>
#include <type_traits>

namespace misfire::fake {

/// What a function takes before the entry point's own parameters.
enum class Needs {
  options,  ///< `const FakeOptions&`: it uses no state, and so works until exit
  request,  ///< `Request&`: the driver is initialised and, where that matters, has not faulted
  context   ///< `Request&, Context&`: the thread also has a current context, which is not destroyed
};

template <class... Rest>
constexpr Needs needs_of(CUresult (* /*function*/)(const FakeOptions&, Rest...)) {
  return Needs::options;
}
template <class... Rest>
constexpr Needs needs_of(CUresult (* /*function*/)(Request&, Rest...)) {
  return Needs::request;
}
template <class... Rest>
constexpr Needs needs_of(CUresult (* /*function*/)(Request&, Context&, Rest...)) {
  return Needs::context;
}

/// Makes the checks that all calls share, runs `body`, and lets no exception out.
CUresult serve(GuardedSystem& fake, Call& call, Needs needs, CUresult (*body)(Request&, Context*)) noexcept;

template <auto function, class Signature>
CUresult enter(void* state, Call& call) noexcept {
  using Unpack = detail::Unpack<Signature>;
  auto& fake = *static_cast<GuardedSystem*>(state);
  if constexpr (needs_of(function) == Needs::options) {
    return fake.is_shut_down ? CUDA_ERROR_DEINITIALIZED : Unpack::apply(function, call, fake.options);
  } else if constexpr (needs_of(function) == Needs::request) {
    return serve(fake, call, Needs::request,
                 [](Request& request, Context*) { return Unpack::apply(function, request.call, request); });
  } else {
    return serve(fake, call, Needs::context, [](Request& request, Context* current) {
      return Unpack::apply(function, request.call, request, *current);
    });
  }
}

using SlotFunction = decltype(detail::Slot::function);

struct Bindings {
  /// The per-thread forms of the entries come with them.
  template <auto function, Entry... entries>
  void bind() {
    ((functions[index_of(entries)] = enter<function, detail::Signature<entries>>), ...);
  }

  std::array<SlotFunction, kEntryCount> functions{};
};

// One for each *_calls.cpp.
void bind_array_calls(Bindings& bindings);
void bind_batch_calls(Bindings& bindings);
void bind_capture_calls(Bindings& bindings);
void bind_context_calls(Bindings& bindings);
void bind_copy_calls(Bindings& bindings);
void bind_device_calls(Bindings& bindings);
void bind_event_calls(Bindings& bindings);
void bind_function_calls(Bindings& bindings);
void bind_graph_calls(Bindings& bindings);
void bind_graph_exec_calls(Bindings& bindings);
void bind_graph_node_calls(Bindings& bindings);
void bind_host_memory_calls(Bindings& bindings);
void bind_launch_calls(Bindings& bindings);
void bind_library_calls(Bindings& bindings);
void bind_limit_calls(Bindings& bindings);
void bind_link_calls(Bindings& bindings);
void bind_managed_calls(Bindings& bindings);
void bind_memory_calls(Bindings& bindings);
void bind_module_calls(Bindings& bindings);
void bind_occupancy_calls(Bindings& bindings);
void bind_peer_calls(Bindings& bindings);
void bind_pitched_calls(Bindings& bindings);
void bind_pointer_calls(Bindings& bindings);
void bind_pool_calls(Bindings& bindings);
void bind_stream_attribute_calls(Bindings& bindings);
void bind_stream_calls(Bindings& bindings);
void bind_texture_calls(Bindings& bindings);
void bind_virtual_calls(Bindings& bindings);

[[nodiscard]] bool is_modelled(Entry entry);

/// Points every slot at the fake.
void fill_slots(detail::Table& table, GuardedSystem& fake);

}  // namespace misfire::fake
