#include "lookup.h"

#include "exports.h"
#include "private_interface.h"

#include <dlfcn.h>
#include <misfire/detail/entry_facts.h>
#include <misfire/detail/run_folder.h>
#include <misfire/layer.h>

#include <atomic>
#include <tuple>

namespace misfire::dropin {
namespace {

/// The arguments of either form of cuGetProcAddress.
struct Query {
  explicit Query(const Call& call)
      : name{call.argument<const char*>(0)},
        function{call.argument<void**>(1)},
        version{call.argument<int>(2)},
        flags{call.argument<cuuint64_t>(3)},
        status{call.entry == Entry::cuGetProcAddress_v1 ? nullptr
                                                        : call.argument<CUdriverProcAddressQueryResult*>(4)} {
  }

  const char* name;
  void** function;
  int version;
  cuuint64_t flags;
  CUdriverProcAddressQueryResult* status;
};

bool is_lookup(const EntryInfo& entry) { return detail::facts_of(entry.entry).looks_up_symbol; }

/// Keeps the form of an entry point that best fits a query.
class Choice {
 public:
  explicit Choice(const Query& query) : query_{query} {}

  template <class Find>
  void offer(std::string_view name, int since, bool per_thread, Find find) {
    if (name != query_.name) return;
    is_known_ = true;
    const bool wants_per_thread = query_.flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    const std::tuple rank{per_thread, since};
    if (since > query_.version || (per_thread && !wants_per_thread) || rank < rank_) return;
    rank_ = rank;
    function_ = find();
  }

  [[nodiscard]] void* function() const noexcept { return function_; }
  [[nodiscard]] CUdriverProcAddressQueryResult status() const noexcept {
    if (function_ != nullptr) return CU_GET_PROC_ADDRESS_SUCCESS;
    return is_known_ ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  }

 private:
  const Query& query_;
  bool is_known_ = false;
  std::tuple<bool, int> rank_;
  void* function_ = nullptr;
};

struct FallbackEntry {
  const char* name;
  const char* symbol;
  int since;
  bool per_thread;
};

constexpr FallbackEntry kFallbackEntries[] = {
#define MISFIRE_FALLBACK(name, suffix, since, per_thread, answer) {#name, #name #suffix, since, per_thread},
#include "fallback.inc"
#undef MISFIRE_FALLBACK
};

class FakeLookup final : public Layer {
 public:
  FakeLookup(Driver next, int version) : Layer{std::move(next)}, version_{version} {}

  bool wants(const EntryInfo& entry) const override {
    return entry.since <= version_ && (is_lookup(entry) || entry.entry == Entry::cuGetExportTable);
  }

  CUresult handle(Call& call) override {
    return call.entry == Entry::cuGetExportTable ? refuse_table(call) : look_up(call);
  }

 private:
  CUresult refuse_table(const Call& call) const {
    refuse_private_interface(call, has_given_out_table_);
    if (const void** table = call.argument<const void**>(0)) *table = nullptr;
    return CUDA_ERROR_NOT_SUPPORTED;
  }

  CUresult look_up(const Call& call) {
    const Query query{call};
    if (query.name == nullptr || query.function == nullptr || query.version > version_ ||
        query.flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    Choice choice{query};
    for (const EntryInfo& entry : all_entries()) {
      if (entry.since <= version_)
        choice.offer(entry.name, entry.since, entry.per_thread,
                     [&] { return exported_function(entry.entry); });
    }
    for (const FallbackEntry& entry : kFallbackEntries)
      choice.offer(entry.name, entry.since, entry.per_thread, [&] { return dlsym(fallback_, entry.symbol); });
    *query.function = choice.function();
    if (choice.function() == exported_function(Entry::cuGetExportTable)) has_given_out_table_ = true;
    if (query.status != nullptr) *query.status = choice.status();
    // The first form has no other way to say so.
    return choice.function() == nullptr && call.entry == Entry::cuGetProcAddress_v1 ? CUDA_ERROR_NOT_FOUND
                                                                                    : CUDA_SUCCESS;
  }

  int version_;
  std::atomic<bool> has_given_out_table_{false};
  void* fallback_ = dlopen(detail::kFallbackLibrary, RTLD_LAZY | RTLD_NOLOAD);
};

class RealLookup final : public Layer {
 public:
  RealLookup(Driver next, const char* library, std::optional<int> version)
      : Layer{std::move(next)},
        library_{dlopen(library, RTLD_LAZY | RTLD_NOLOAD)},
        version_{version.value_or(INT_MAX)} {}

  bool wants(const EntryInfo& entry) const override {
    return is_lookup(entry) || entry.entry == Entry::cuDriverGetVersion || entry.since > version_;
  }

  CUresult handle(Call& call) override {
    if (info(call.entry).since > version_) return CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER;
    if (call.entry != Entry::cuDriverGetVersion) return look_up(call);
    const CUresult result = next().invoke(call);
    if (int* version = call.argument<int*>(0); result == CUDA_SUCCESS)
      *version = std::min(*version, version_);
    return result;
  }

 private:
  /// The driver gives out its own exports, so the address says which form it chose. What is not known here
  /// goes to the program as it is.
  CUresult look_up(Call& call) const {
    const Query query{call};
    if (query.version > version_) return CUDA_ERROR_INVALID_VALUE;
    const CUresult result = next().invoke(call);
    if (result != CUDA_SUCCESS || *query.function == nullptr) return result;
    for (const EntryInfo& entry : all_entries()) {
      if (entry.name == query.name && dlsym(library_, entry.symbol.data()) == *query.function) {
        *query.function = exported_function(entry.entry);
        break;
      }
    }
    return result;
  }

  void* library_;
  int version_;
};

}  // namespace

Driver with_fake_lookup(Driver fake, int driver_version) {
  return Layer::stack(std::make_shared<FakeLookup>(std::move(fake), driver_version));
}

Driver with_real_lookup(Driver real, const char* library, std::optional<int> driver_version) {
  return Layer::stack(std::make_shared<RealLookup>(std::move(real), library, driver_version));
}

}  // namespace misfire::dropin
