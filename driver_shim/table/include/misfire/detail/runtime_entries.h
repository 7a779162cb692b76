// The entry points of the Runtime API, as the table carries them.
//
// Their `Entry` values follow the driver's, and `info` and `facts_of` know them. Only a layer that asks for
// them sees them. driver_shim/cudart makes the calls, and serves each by calls to the driver.
#pragma once

#include <misfire/call.h>

#include <string>

namespace misfire::detail {

/// A symbol without "cuda". One that ends in `_of_12` is only in the library for CUDA 12.
enum class RuntimeEntry : std::uint16_t {
  last_of_driver = kEntryCount - 1,
#define MISFIRE_RUNTIME_ENTRY(member, ...) member,
#include <misfire/detail/runtime_entries.inc>
#undef MISFIRE_RUNTIME_ENTRY
  end
};

[[nodiscard]] constexpr Entry entry_of(RuntimeEntry entry) noexcept { return static_cast<Entry>(entry); }
[[nodiscard]] constexpr bool is_runtime(Entry entry) noexcept { return index_of(entry) >= kEntryCount; }

inline constexpr std::size_t kRuntimeEntryCount = index_of(entry_of(RuntimeEntry::end)) - kEntryCount;

/// `all_entries()`, and then the Runtime API's in the same order.
[[nodiscard]] std::span<const EntryInfo> entries_of_both_apis() noexcept;
[[nodiscard]] inline std::span<const EntryInfo> runtime_entries() noexcept {
  return entries_of_both_apis().subspan(kEntryCount);
}

/// The first form of a call of either API, such as "cuMemAlloc" or "cudaMalloc". Null if there is none.
[[nodiscard]] const EntryInfo* find_call(std::string_view name) noexcept;

/// The driver's entry point that does the work of a runtime one, and whose facts that has.
[[nodiscard]] Entry counterpart_of(Entry runtime_entry) noexcept;

/// Every `Call` of a runtime entry point is one of these.
class RuntimeCall : public Call {
 public:
  explicit RuntimeCall(const Call& call) noexcept : Call{call} {}
  RuntimeCall(const RuntimeCall&) = delete;
  RuntimeCall& operator=(const RuntimeCall&) = delete;

  /// Does what the call is for. The table calls this below its last layer.
  [[nodiscard]] virtual CUresult perform() = 0;

  // These stand behind the members of `Call`, which cannot read the Runtime API's types.
  [[nodiscard]] virtual std::optional<std::uint64_t> byte_count() const noexcept = 0;
  [[nodiscard]] virtual std::optional<CUstream> named_stream() const noexcept = 0;
  /// What the program gave for the kernel to launch: the address of its host function, or a handle.
  [[nodiscard]] virtual const void* launched() const noexcept = 0;
  /// Empty unless that is a host function.
  [[nodiscard]] virtual std::string launched_name() const = 0;

 protected:
  ~RuntimeCall() = default;
};

[[nodiscard]] inline bool reads_last_error(Entry entry) noexcept {
  return entry == entry_of(RuntimeEntry::GetLastError) || entry == entry_of(RuntimeEntry::PeekAtLastError);
}

}  // namespace misfire::detail
