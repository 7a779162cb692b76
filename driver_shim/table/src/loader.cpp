#include <misfire/detail/signature.h>
#include <misfire/loader.h>
#include <misfire/result_code.h>

#include <dlfcn.h>

#include <bitset>
#include <optional>

namespace misfire {
namespace {

using SlotFunction = decltype(detail::Slot::function);

/// Instantiated for each distinct signature, not for each entry point.
template <class Function>
CUresult call_symbol(void* symbol, Call& call) {
  return detail::Unpack<Function>::apply(reinterpret_cast<Function*>(symbol), call);
}

constexpr std::array<SlotFunction, kEntryCount> kSymbolCallers{
#define MISFIRE_ENTRY(member, symbol, parameters, arguments) call_symbol<detail::Signature<Entry::member>>,
#include <misfire/detail/entries.inc>
#undef MISFIRE_ENTRY
};

CUresult call_missing_symbol(void* /*state*/, Call& call) {
  call.clear_outputs();
  return CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER;
}

class LoadedLibrary final : public Hooks {
 public:
  LoadedLibrary(std::string name, const void* handle, const std::bitset<kEntryCount>& missing)
      : name_{std::move(name)}, handle_{handle}, missing_{missing} {}

  std::string explain(Entry entry, CUresult /*code*/) const override {
    if (!missing_[index_of(entry)]) return {};
    const EntryInfo& facts = info(entry);
    return name_ + " has no symbol " + std::string{facts.symbol} + ", which needs a driver for CUDA " +
           std::to_string(facts.since / 1000) + "." + std::to_string(facts.since % 1000 / 10) + " or later";
  }

  const void* identity() const noexcept override { return handle_; }

 private:
  std::string name_;
  const void* handle_;
  std::bitset<kEntryCount> missing_;
};

Driver fill_table(const std::string& name, void* library) {
  auto table = std::make_shared<detail::Table>();
  std::bitset<kEntryCount> missing;
  for (const EntryInfo& entry : all_entries()) {
    const std::size_t index = index_of(entry.entry);
    void* symbol = dlsym(library, entry.symbol.data());
    missing[index] = symbol == nullptr;
    table->is_direct[index] = symbol != nullptr;
    table->slots[index] = {missing[index] ? call_missing_symbol : kSymbolCallers[index], symbol};
  }
  table->hooks = std::make_shared<LoadedLibrary>(name, library, missing);
  return Driver{std::move(table)};
}

std::optional<LoadError> initialize(const Driver& driver, const std::string& name) {
  using Reason = LoadError::Reason;
  int devices = 0;
  CUresult code = driver.cuInit(0);
  if (code == CUDA_SUCCESS) code = driver.cuDeviceGetCount(&devices);
  if (code == CUDA_ERROR_STUB_LIBRARY) {
    return LoadError{Reason::stub_library, name +
                                               " is the CUDA Toolkit's link-time stub, not a driver; "
                                               "take its folder off the library path"};
  }
  if (code == CUDA_ERROR_NO_DEVICE || (code == CUDA_SUCCESS && devices == 0)) {
    return LoadError{Reason::no_device,
                     name + " finds no CUDA device; check nvidia-smi and CUDA_VISIBLE_DEVICES"};
  }
  if (code != CUDA_SUCCESS) return LoadError{Reason::init_failed, name + " did not start: " + describe(code)};
  return std::nullopt;
}

}  // namespace

tl::expected<Driver, LoadError> load_driver(const LoadOptions& options) {
  using Reason = LoadError::Reason;
  const std::string& name = options.library;
  // dlopen takes an empty name to mean the program itself.
  if (name.empty())
    return tl::unexpected{LoadError{Reason::no_library, "the driver library's name is empty"}};

  // A driver is never closed: its threads and exit handlers outlive every table.
  void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    return tl::unexpected{LoadError{Reason::no_library, "no CUDA driver: " + std::string{dlerror()}}};
  }
  if (dlsym(library, "cuInit") == nullptr) {
    dlclose(library);
    return tl::unexpected{
        LoadError{Reason::not_a_driver, name + " has no symbol cuInit: it is no CUDA driver"}};
  }
  Driver driver = fill_table(name, library);
  if (options.initialize) {
    if (auto error = initialize(driver, name)) return tl::unexpected{std::move(*error)};
  }
  return driver;
}

}  // namespace misfire
