#include "exports.h"

#include "process.h"
#include "switchboard.h"

#include <misfire/detail/cudart.h>
#include <misfire/pool_annotations.h>

namespace misfire::dropin {
namespace {

CUresult enter(Entry entry, const void* return_address, void* const* arguments) noexcept {
  // Given an initialiser list, GCC clears all of it with a string instruction, which costs more than the
  // call.
  Call call;
  call.entry = entry;
  call.arguments = arguments;
  call.site.address = return_address;
  try {
    return entrance().invoke(call);
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  } catch (const std::exception&) {
    return CUDA_ERROR_OPERATING_SYSTEM;
  }
}

template <class... Arguments>
CUresult pack(Entry entry, const void* return_address, Arguments&... arguments) noexcept {
  void* const pointers[] = {&arguments..., nullptr};
  return enter(entry, return_address, pointers);
}

}  // namespace

// cuda.h declares most of these symbols, and renames some, so each has a name of its own in C++.
#define MISFIRE_FORWARDED(...) __builtin_return_address(0) __VA_OPT__(, ) __VA_ARGS__
#define MISFIRE_ENTRY(member, symbol, parameters, arguments)                      \
  [[gnu::visibility("default")]] CUresult export_##member parameters asm(symbol); \
  CUresult export_##member parameters { return pack(Entry::member, MISFIRE_FORWARDED arguments); }
#include <misfire/detail/entries.inc>
#undef MISFIRE_ENTRY
#undef MISFIRE_FORWARDED

/// What pool_annotations.h looks for.
extern "C" [[gnu::visibility("default")]] void cuMisfirePoolEvent(int event, unsigned long long address,
                                                                  std::size_t bytes, void* stream) {
  const Driver* driver = entrance_if_open();
  if (driver == nullptr) return;
  PoolBlock block{.address = address, .bytes = bytes, .site = {.address = __builtin_return_address(0)}};
  if (event == MISFIRE_BLOCK_RETURNED_IN_ORDER) block.ordered_by = static_cast<CUstream>(stream);
  event == MISFIRE_BLOCK_TAKEN ? driver->hooks().block_taken(block) : driver->hooks().block_returned(block);
}

/// What the library of refusals looks for.
extern "C" [[gnu::visibility("default")]] void cuMisfireRefused(const char* name) {
  (void)start_driver();
  tell_of_refusal(std::string{name} + ": the fake driver does not model graphics or profilers");
}

/// What libcudart.so looks for.
extern "C" [[gnu::visibility("default")]] const detail::CudartLinkage* cuMisfireCudart() {
  static constexpr cudart::Host kHost{switchboard, capture_site,
                                      [](std::string_view message) { tell_of_refusal(message); }};
  return &cudart::linkage(kHost);
}

void* exported_function(Entry entry) noexcept {
  static void* const kFunctions[] = {
#define MISFIRE_ENTRY(member, symbol, parameters, arguments) reinterpret_cast<void*>(export_##member),
#include <misfire/detail/entries.inc>
#undef MISFIRE_ENTRY
  };
  return kFunctions[index_of(entry)];
}

}  // namespace misfire::dropin
