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

// One for each folder, in its families.cpp.
void bind_context_families(Bindings& bindings);
void bind_execution_families(Bindings& bindings);
void bind_graphs_families(Bindings& bindings);
void bind_memory_families(Bindings& bindings);
void bind_modules_families(Bindings& bindings);
void bind_textures_families(Bindings& bindings);

[[nodiscard]] bool is_modelled(Entry entry);

/// Points every slot at the fake.
void fill_slots(detail::Table& table, GuardedSystem& fake);

}  // namespace misfire::fake
