#pragma once

#include <misfire/runtime/context.h>

#include <span>
#include <string_view>

namespace misfire {

/// A kernel of a loaded module. Safe to copy and to use from any thread.
class Kernel {
 public:
  [[nodiscard]] const Context& context() const noexcept { return context_; }
  [[nodiscard]] CUfunction handle() const noexcept { return handle_; }

 private:
  friend class Module;

  Kernel(Context context, CUfunction handle) noexcept : context_{std::move(context)}, handle_{handle} {}

  Context context_;
  CUfunction handle_;
};

/// Device code, loaded for as long as its context lives. Safe to copy and to use from any thread.
class Module {
 public:
  /// Loads a whole fatbin, cubin or PTX text. An image with the same bytes loads only once in a context.
  /// An image that the driver rejects leaves the context healthy, unless it is strict.
  [[nodiscard]] static Result<Module> load(const Context& context, std::span<const std::byte> image);
  [[nodiscard]] static Result<Module> load(const Context& context, std::string_view ptx) {
    return load(context, std::as_bytes(std::span{ptx}));
  }

  /// A failed look-up does not poison.
  [[nodiscard]] Result<Kernel> kernel(const char* name) const;

  [[nodiscard]] CUmodule handle() const noexcept { return handle_; }

 private:
  Module(Context context, CUmodule handle) noexcept : context_{std::move(context)}, handle_{handle} {}

  Context context_;
  CUmodule handle_;
};

}  // namespace misfire
