// The entry points of cuda.h, and what is known about each.
#pragma once

#include <cuda.h>
#include <misfire/version.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace misfire {

/// One exported symbol of the driver. cuda.h's macros apply, so `Entry::cuMemAlloc` is `cuMemAlloc_v2`.
/// The old symbol that such a macro hides is spelled with `_v1`. Store names, not these numbers.
enum class Entry : std::uint16_t {
#define MISFIRE_ENTRY(member, symbol, parameters, arguments) member,
#include <misfire/detail/entries.inc>
#undef MISFIRE_ENTRY
};

inline constexpr std::size_t kEntryCount = std::size({
#define MISFIRE_ENTRY(member, symbol, parameters, arguments) Entry::member,
#include <misfire/detail/entries.inc>
#undef MISFIRE_ENTRY
});

/// The entry point's place in `all_entries()`.
[[nodiscard]] constexpr std::size_t index_of(Entry entry) noexcept { return static_cast<std::size_t>(entry); }

/// What a call is for: the `@class` of a fault rule.
enum class CallClass : std::uint8_t { alloc, release, create, launch, copy, wait, query, context, module };

/// The class's name in a rule, such as "alloc".
[[nodiscard]] std::string_view to_string(CallClass call_class) noexcept;

/// One parameter of an entry point.
struct Parameter {
  enum class Kind : std::uint8_t { integer, natural, real, address, handle, text, pointer, record };
  enum class Role : std::uint8_t {
    input,
    output,         ///< the driver writes one value through the pointer, if it succeeds
    cleared_output  ///< as `output`, and the driver writes zero if it fails
  };

  /// For an output, `type`, `kind` and `size` describe the value pointed to.
  std::string_view name;
  std::string_view type;
  Kind kind;
  Role role;
  std::uint8_t size;
};

/// What is known about one entry point. These records and all that they point to are constants, so they are
/// valid for the whole process and safe to read from any thread.
struct EntryInfo {
  Entry entry;
  std::string_view symbol;  ///< as exported, such as "cuMemcpyHtoD_v2_ptds"; ends in a NUL
  std::string_view name;    ///< without ABI version and stream suffix, such as "cuMemcpyHtoD"
  int since;                ///< the CUDA release that introduced the symbol, such as 7000
  CallClass call_class;
  bool per_thread;      ///< a null stream means the calling thread's own default stream
  bool survives_fault;  ///< still works after a sticky device fault
  bool observes_work;   ///< waits for or polls queued work, and so meets that work's faults
  bool queues_work;     ///< hands the device something to run
  /// The codes that a correct call can meet. The first is the most plausible, and is never sticky.
  std::span<const CUresult> errors;
  std::span<const Parameter> parameters;
};

/// Every entry point, in the order of `Entry`: by name, then per-thread last, then by ABI version.
[[nodiscard]] std::span<const EntryInfo> all_entries() noexcept;
/// The record of one entry point.
[[nodiscard]] const EntryInfo& info(Entry entry) noexcept;
/// The entry point that is exported under exactly this symbol, such as "cuMemAlloc_v2". Empty if there is
/// none.
[[nodiscard]] std::optional<Entry> find_entry(std::string_view symbol) noexcept;

}  // namespace misfire
