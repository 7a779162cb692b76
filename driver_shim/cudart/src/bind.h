// Which function serves each entry point. One that has none goes to the driver as it is if its counterpart
// takes the same arguments, and is refused otherwise.
#pragma once

#include <array>
#include <type_traits>
#include <utility>

#include "request.h"

namespace misfire::cudart {

template <RuntimeEntry>
struct ParametersOf;

#define MISFIRE_RUNTIME_ENTRY(member, symbol, name, in_12, in_13, parameters, ...) \
  template <>                                                                      \
  struct ParametersOf<RuntimeEntry::member> {                                      \
    using type = void parameters;                                                  \
  };
#include <misfire/detail/runtime_entries.inc>
#undef MISFIRE_RUNTIME_ENTRY

template <auto function, class Signature>
struct Unpacking;

template <auto function, class... Arguments>
struct Unpacking<function, void(Arguments...)> {
  static void enter(Request& request) { call(request, std::index_sequence_for<Arguments...>{}); }

  template <std::size_t... index>
  static void call(Request& request, std::index_sequence<index...> /*indexes*/) {
    if constexpr (std::is_invocable_v<decltype(function), Request&, Arguments...>) {
      function(request, request.argument<Arguments>(index)...);
    } else {
      function(request, request.argument<Arguments>(index)..., {});
    }
  }
};

class Bindings {
 public:
  using Function = void (*)(Request&);

  /// The function takes a `Request&` and then the entry point's parameters, and throws `Failed`. It may take
  /// one more, such as a `Queue` or flags, which is then empty. It also serves the other forms of the name
  /// that have the same parameters.
  template <auto function, RuntimeEntry... entries>
  void bind() {
    (add(entries, Unpacking<function, typename ParametersOf<entries>::type>::enter), ...);
  }

  [[nodiscard]] Function operator[](Entry entry) const noexcept {
    return functions_[index_of(entry) - kEntryCount];
  }

 private:
  void add(RuntimeEntry bound, Function function);

  std::array<Function, detail::kRuntimeEntryCount> functions_{};
};

void bind_array_calls(Bindings& bindings);
void bind_copy_calls(Bindings& bindings);
void bind_device_calls(Bindings& bindings);
void bind_fill_calls(Bindings& bindings);
void bind_function_calls(Bindings& bindings);
void bind_graph_calls(Bindings& bindings);
void bind_memory_calls(Bindings& bindings);
void bind_property_calls(Bindings& bindings);
void bind_texture_calls(Bindings& bindings);

/// Starts what the call needs, and serves it. It may also throw `Failed`.
[[nodiscard]] CUresult serve(Request& request);

/// Passes the call on to its counterpart, with the same arguments.
[[nodiscard]] CUresult forward(Request& request);

}  // namespace misfire::cudart
