#pragma once

#include <misfire/runtime/error.h>

#include <memory>

namespace misfire {

namespace detail {
class ContextBinding;
}

/// The scope in which `Context::make_current` keeps a context current. When it ends, a borrowed context makes
/// way for the one that was current before, even if it has been poisoned meanwhile. An owned context stays
/// current.
///
/// End it on the thread that made it, and end nested ones in reverse order.
class [[nodiscard]] CurrentContext {
 public:
  CurrentContext(CurrentContext&&) noexcept = default;
  CurrentContext& operator=(CurrentContext&&) = delete;
  /// Does as `restore`, and sends the error to the context's sink.
  ~CurrentContext();

  /// Ends the scope now. If the driver fails, the context is poisoned. A second call does nothing.
  [[nodiscard]] Status restore() &&;

 private:
  friend class Context;

  explicit CurrentContext(std::shared_ptr<const detail::ContextBinding> binding) noexcept
      : binding_{std::move(binding)} {}

  std::shared_ptr<const detail::ContextBinding> binding_;
};

}  // namespace misfire
