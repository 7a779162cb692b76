// Turns a packed call back into a typed one. Only back ends need this.
#pragma once

#include <misfire/call.h>

#include <utility>

namespace misfire::detail {

template <Entry>
struct SignatureOf;

#define MISFIRE_ENTRY(member, symbol, parameters, arguments) \
  template <>                                                \
  struct SignatureOf<Entry::member> {                        \
    using type = CUresult parameters;                        \
  };
#include <misfire/detail/entries.inc>
#undef MISFIRE_ENTRY

/// The function type of an entry point, such as `CUresult(CUdeviceptr*, size_t)`.
template <Entry entry>
using Signature = typename SignatureOf<entry>::type;

template <class Function>
struct Unpack;

template <class... Arguments>
struct Unpack<CUresult(Arguments...)> {
  /// Calls `target(leading..., the call's arguments...)`.
  template <class Target, class... Leading>
  static auto apply(Target&& target, const Call& call, Leading&... leading) {
    return [&]<std::size_t... index>(std::index_sequence<index...>) {
      return target(leading..., call.argument<Arguments>(index)...);
    }
    (std::index_sequence_for<Arguments...>{});
  }
};

}  // namespace misfire::detail
