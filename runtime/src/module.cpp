#include <misfire/runtime/module.h>

#include <algorithm>
#include <cstring>

#include "access.h"

namespace misfire {

Result<Module> Module::load(const Context& context, std::span<const std::byte> image) {
  if (image.empty()) return fail(Error::invalid_argument("the module image is empty"));
  const detail::ContextBinding& binding = detail::binding_of(context);
  detail::ContextCore& core = binding.core();

  const std::scoped_lock lock{core.modules_mutex};
  if (const Status health = core.gate.health(); !health) return fail(health.error());
  const auto cached = std::ranges::find_if(core.modules, [&](const detail::LoadedModule& loaded) {
    return loaded.bytes == image.size() && std::memcmp(loaded.image.data(), image.data(), image.size()) == 0;
  });
  if (cached != core.modules.end()) return Module{context, cached->handle};

  // The cache's entry is made first, so that nothing can fail between loading a module and listing it.
  std::pmr::list<detail::LoadedModule> entry{core.host_memory()};
  Status status = detail::try_allocating([&] {
    const std::size_t words = image.size() / sizeof(std::uint64_t) + 1;
    entry.push_back({std::pmr::vector<std::uint64_t>(words, 0, core.host_memory()), image.size()});
  });
  if (!status) return fail(status.error());
  detail::LoadedModule& loaded = entry.front();
  std::memcpy(loaded.image.data(), image.data(), image.size());

  status = binding.run(detail::Operation::module_load, [&] {
    const CUresult code = binding.driver().cuModuleLoadData(&loaded.handle, loaded.image.data());
    Status made =
        detail::check_created(binding.driver(), Entry::cuModuleLoadData, code, loaded.handle != nullptr);
    if (made) core.modules.splice(core.modules.end(), entry);
    return made;
  });
  if (!status) return fail(status.error());
  return Module{context, loaded.handle};
}

Result<Kernel> Module::kernel(const char* name) const {
  if (name == nullptr) return fail(Error::invalid_argument("the kernel's name is null"));
  const detail::ContextBinding& binding = detail::binding_of(context_);
  CUfunction function = nullptr;
  const Status found = binding.run(detail::Operation::submission, [&] {
    const CUresult code = binding.driver().cuModuleGetFunction(&function, handle_, name);
    if (code == CUDA_ERROR_NOT_FOUND)
      return Status{fail(Error::driver(Entry::cuModuleGetFunction, code, name))};
    return detail::check_created(binding.driver(), Entry::cuModuleGetFunction, code, function != nullptr);
  });
  if (!found) return fail(found.error());
  return Kernel{context_, function};
}

}  // namespace misfire
