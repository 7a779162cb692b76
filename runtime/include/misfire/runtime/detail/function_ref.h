#pragma once

#include <memory>
#include <type_traits>
#include <utility>

namespace misfire::detail {

template <class Signature>
class FunctionRef;

/// A parameter that refers to a callable. Unlike std::function it never allocates, so it cannot fail.
template <class Return, class... Arguments>
class FunctionRef<Return(Arguments...)> {
 public:
  template <class Callable>
  requires(!std::is_same_v<std::remove_cvref_t<Callable>, FunctionRef> &&
           std::is_object_v<std::remove_reference_t<Callable>> &&
           std::is_invocable_r_v<Return, Callable&, Arguments...>) FunctionRef(Callable&& callable)
  noexcept
      : callable_{const_cast<std::remove_cvref_t<Callable>*>(std::addressof(callable))},
        call_{[](void* target, Arguments... arguments) -> Return {
          return (*static_cast<std::remove_reference_t<Callable>*>(target))(
              std::forward<Arguments>(arguments)...);
        }} {}

  Return operator()(Arguments... arguments) const {
    return call_(callable_, std::forward<Arguments>(arguments)...);
  }

 private:
  void* callable_;
  Return (*call_)(void*, Arguments...);
};

}  // namespace misfire::detail
