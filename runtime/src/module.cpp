#include <misfire/detail/image_header.h>
#include <misfire/runtime/module.h>
#include <misfire/runtime/try.h>

#include <algorithm>
#include <cstring>

#include "access.h"

namespace misfire {
namespace {

using detail::LoadedModule;

Error already_unloaded() noexcept { return Error::invalid_argument("the module has been unloaded"); }

/// The driver has no count of parameters: it refuses the first index that is too high.
Result<std::optional<std::pmr::vector<std::size_t>>> parameter_sizes(const detail::ContextBinding& binding,
                                                                     CUfunction function) {
  std::pmr::vector<std::size_t> sizes{binding.options().host_memory};
  for (;;) {
    std::size_t offset = 0;
    std::size_t bytes = 0;
    CUresult code = CUDA_SUCCESS;
    MISFIRE_TRY(
        binding.run(detail::Operation::submission, Entry::cuFuncGetParamInfo, [&](const Driver& driver) {
          code = driver.cuFuncGetParamInfo(function, sizes.size(), &offset, &bytes);
          return code == CUDA_ERROR_INVALID_VALUE || code == CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER
                     ? CUDA_SUCCESS
                     : code;
        }));
    if (code == CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER) return std::nullopt;
    if (code == CUDA_ERROR_INVALID_VALUE) return sizes;
    MISFIRE_TRY(detail::try_allocating([&] { sizes.push_back(bytes); }));
  }
}

}  // namespace

Result<Module> Module::load(const Context& context, std::span<const std::byte> image) {
  if (image.empty()) return fail(Error::invalid_argument("the module image is empty"));
  if (detail::is_cut_short({reinterpret_cast<const char*>(image.data()), image.size()})) {
    return fail(Error::invalid_argument("the module image is shorter than its header says"));
  }
  const detail::ContextBinding& binding = detail::binding_of(context);
  detail::ContextCore& core = binding.core();

  const detail::MutexLock lock{core.modules_mutex};
  MISFIRE_TRY(core.gate.health());
  const auto cached = std::ranges::find_if(core.modules, [&](const auto& loaded) {
    return loaded->bytes == image.size() &&
           std::memcmp(loaded->image.data(), image.data(), image.size()) == 0;
  });
  if (cached != core.modules.end()) return Module{context, *cached};

  // The cache's entry is made first, so that nothing can fail between loading a module and listing it.
  std::pmr::list<std::shared_ptr<LoadedModule>> entry{core.host_memory()};
  MISFIRE_TRY(detail::try_allocating([&] {
    const std::size_t words = image.size() / sizeof(std::uint64_t) + 1;
    entry.push_back(std::allocate_shared<LoadedModule>(
        entry.get_allocator(),
        LoadedModule{std::pmr::vector<std::uint64_t>(words, 0, core.host_memory()), image.size()}));
  }));
  const std::shared_ptr<LoadedModule> loaded = entry.front();
  std::memcpy(loaded->image.data(), image.data(), image.size());

  MISFIRE_TRY(binding.run(detail::Operation::module_load, [&]() MISFIRE_UNDER_CALLERS_LOCK {
    const CUresult code = binding.driver().cuModuleLoadData(&loaded->handle, loaded->image.data());
    Status made =
        detail::check_created(binding.driver(), Entry::cuModuleLoadData, code, loaded->handle != nullptr);
    if (made) core.modules.splice(core.modules.end(), entry);
    return made;
  }));
  return Module{context, loaded};
}

Result<Kernel> Module::kernel(const char* name) const { return *MISFIRE_TRY(look_up(name, true)); }

Result<std::optional<Kernel>> Module::find_kernel(const char* name) const { return look_up(name, false); }

Result<std::optional<Kernel>> Module::look_up(const char* name, bool is_required) const {
  if (name == nullptr) return fail(Error::invalid_argument("the kernel's name is null"));
  if (!loaded_) return fail(already_unloaded());
  const detail::ContextBinding& binding = detail::binding_of(context_);
  CUfunction function = nullptr;
  bool is_absent = false;
  MISFIRE_TRY(binding.run(detail::Operation::submission, [&]() -> Status {
    const CUresult code = binding.driver().cuModuleGetFunction(&function, loaded_->handle, name);
    is_absent = code == CUDA_ERROR_NOT_FOUND;
    if (!is_absent)
      return detail::check_created(binding.driver(), Entry::cuModuleGetFunction, code, function != nullptr);
    if (is_required) return fail(Error::driver(Entry::cuModuleGetFunction, code, name));
    return {};
  }));
  if (is_absent) return std::nullopt;

  auto sizes = MISFIRE_TRY(parameter_sizes(binding, function));
  auto signature = MISFIRE_TRY(detail::try_make_shared<detail::KernelSignature>(
      binding.options().host_memory, detail::KernelSignature{loaded_, std::move(sizes)}));
  return Kernel{context_, function, std::move(signature)};
}

// A module that cannot be unloaded stays listed, and teardown counts it.
Status Module::unload() && {
  if (!loaded_) return fail(already_unloaded());
  const detail::ContextBinding& binding = detail::binding_of(context_);
  detail::ContextCore& core = binding.core();
  const detail::MutexLock lock{core.modules_mutex};
  // The list has one reference and this has the other. Under the lock, nobody else can get one.
  if (loaded_.use_count() != 2) {
    return fail(Error::invalid_argument("another Module or a Kernel still refers to the module"));
  }
  MISFIRE_TRY(binding.synchronize());
  return binding.run(detail::Operation::stateful, Entry::cuModuleUnload,
                     [&](const Driver& driver) MISFIRE_UNDER_CALLERS_LOCK {
                       const CUresult code = driver.cuModuleUnload(loaded_->handle);
                       if (code == CUDA_SUCCESS) std::erase(core.modules, std::exchange(loaded_, nullptr));
                       return code;
                     });
}

CUmodule Module::handle() const noexcept { return loaded_ ? loaded_->handle : nullptr; }

}  // namespace misfire
