// Device code.
#pragma once

#include <misfire/runtime/context.h>

#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace misfire {

namespace detail {
struct LoadedModule;
struct KernelSignature;
}  // namespace detail

/// A kernel of a loaded module, which it keeps loaded. Safe to copy and to use from any thread.
class Kernel {
 public:
  [[nodiscard]] const Context& context() const noexcept { return context_; }
  /// The driver's handle, which is valid until the module is unloaded or the context ends.
  [[nodiscard]] CUfunction handle() const noexcept { return handle_; }

 private:
  friend class Module;
  friend class Stream;

  Kernel(Context context, CUfunction handle,
         std::shared_ptr<const detail::KernelSignature> signature) noexcept
      : context_{std::move(context)}, handle_{handle}, signature_{std::move(signature)} {}

  Context context_;
  CUfunction handle_;
  std::shared_ptr<const detail::KernelSignature> signature_;
};

/// Device code. It stays loaded until `unload` or the end of its context, whether or not any Module refers to
/// it. Safe to copy, and const members are safe to use from any thread.
class Module {
 public:
  /// Loads a fatbin, a cubin or PTX text from a copy of `image`. An image with the same bytes loads only once
  /// in a context. One that is empty, or shorter than its own header says, is InvalidArgument. One that the
  /// driver rejects leaves the context healthy, unless it is strict. Any other driver error poisons it.
  [[nodiscard]] static Result<Module> load(const Context& context, std::span<const std::byte> image);
  [[nodiscard]] static Result<Module> load(const Context& context, std::string_view ptx) {
    return load(context, std::as_bytes(std::span{ptx}));
  }

  /// Looks up a kernel and its parameters. A missing kernel is a Driver error that names it. Like any failed
  /// look-up, that waits for the context and does not poison it.
  [[nodiscard]] Result<Kernel> kernel(const char* name) const;

  /// Looks up a kernel that may be absent. Absence is an answer and no failure, so nothing waits.
  [[nodiscard]] Result<std::optional<Kernel>> find_kernel(const char* name) const;

  /// Waits for the context and unloads the code. While any other Module or Kernel refers to the same image,
  /// it fails with InvalidArgument and changes nothing. A driver error poisons the context. After a success,
  /// every look-up in this Module is InvalidArgument.
  [[nodiscard]] Status unload() &&;

  /// The driver's handle, or null after `unload`.
  [[nodiscard]] CUmodule handle() const noexcept;

 private:
  Module(Context context, std::shared_ptr<const detail::LoadedModule> loaded) noexcept
      : context_{std::move(context)}, loaded_{std::move(loaded)} {}

  [[nodiscard]] Result<std::optional<Kernel>> look_up(const char* name, bool is_required) const;

  Context context_;
  std::shared_ptr<const detail::LoadedModule> loaded_;
};

}  // namespace misfire
