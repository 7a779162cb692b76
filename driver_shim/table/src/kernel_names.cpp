#include <misfire/detail/kernel_names.h>
#include <misfire/detail/runtime_entries.h>

namespace misfire::detail {

bool KernelNames::learns_from(Entry entry) noexcept {
  return entry == Entry::cuModuleGetFunction || entry == Entry::cuLibraryGetKernel ||
         entry == Entry::cuKernelGetFunction;
}

void KernelNames::learn(const Call& call) {
  if (!learns_from(call.entry)) return;
  const auto* handle = reinterpret_cast<const void*>(call.bits(0).value_or(0));
  std::string name = name_in(call);
  const MutexLock lock{mutex_};
  names_.insert_or_assign(handle, std::move(name));
}

std::string KernelNames::name_in(const Call& call) const {
  if (is_runtime(call.entry)) {
    if (std::string name = static_cast<const RuntimeCall&>(call).launched_name(); !name.empty()) return name;
  }
  if (call.entry == Entry::cuKernelGetFunction) return name_of(call.argument<CUkernel>(1));
  if (!learns_from(call.entry)) return name_of(call.kernel());
  const char* name = call.argument<const char*>(2);
  return name == nullptr ? "" : name;
}

std::string KernelNames::name_of(const void* handle) const {
  if (handle == nullptr) return {};
  const MutexLock lock{mutex_};
  const auto found = names_.find(handle);
  return found == names_.end() ? std::string{} : found->second;
}

}  // namespace misfire::detail
