// The driver table: the one seam between a program and CUDA.
#pragma once

#include <misfire/call.h>
#include <misfire/entry.h>
#include <misfire/hooks.h>

#include <array>
#include <memory>
#include <utility>

namespace misfire {

namespace detail {

struct Slot {
  CUresult (*function)(void* state, Call& call);
  void* state;
};

/// What ends the way of a Runtime API call through the layers.
CUresult perform_runtime_call(void* state, Call& call);

struct Table {
  std::array<Slot, kEntryCount> slots;
  /// All of the Runtime API's entry points share it.
  Slot runtime_slot{perform_runtime_call, nullptr};
  /// Whether a slot's state is the driver's own function, with no layer before it.
  std::array<bool, kEntryCount> is_direct{};
  /// Also keeps alive whatever the slots point to.
  std::shared_ptr<Hooks> hooks;
};

}  // namespace detail

/// A function-pointer table with a member for every function in cuda.h:
///
///     driver.cuMemAlloc(&pointer, 1024);
///
/// Each member takes the arguments of its namesake and returns its code. None throws, unless a layer of yours
/// does.
///
/// Get a table from `load_driver` or a `FakeDriver`, and wrap it in layers. Copies are cheap. They share the
/// table, and keep its layers and its back end alive. Safe to use from any thread.
class Driver {
 public:
  explicit Driver(std::shared_ptr<const detail::Table> table) noexcept : table_{std::move(table)} {}

#define MISFIRE_WITH_SITE(...) (__VA_ARGS__ __VA_OPT__(, ) CallSite site = CallSite::current())
#define MISFIRE_AFTER_SITE(...) site __VA_OPT__(, ) __VA_ARGS__
#define MISFIRE_ENTRY(member, symbol, parameters, arguments)         \
  [[nodiscard]] CUresult member MISFIRE_WITH_SITE parameters const { \
    return pack(Entry::member, MISFIRE_AFTER_SITE arguments);        \
  }
#include <misfire/detail/entries.inc>
#undef MISFIRE_ENTRY
#undef MISFIRE_AFTER_SITE
#undef MISFIRE_WITH_SITE

  /// Makes a call whose arguments are already packed. This is how a layer passes one on.
  [[nodiscard]] CUresult invoke(Call& call) const {
    const std::size_t index = index_of(call.entry);
    const detail::Slot& slot = index < kEntryCount ? table_->slots[index] : table_->runtime_slot;
    return slot.function(slot.state, call);
  }

  /// What the table offers besides the entry points. The reference is valid while any copy of the table
  /// lives.
  [[nodiscard]] Hooks& hooks() const noexcept { return *table_->hooks; }

 private:
  friend class Layer;

  template <class... Arguments>
  CUresult pack(Entry entry, const CallSite& site, Arguments&... arguments) const {
    if (table_->is_direct[index_of(entry)]) [[likely]] {
      return reinterpret_cast<CUresult (*)(Arguments...)>(table_->slots[index_of(entry)].state)(arguments...);
    }
    return pack_copies(entry, site, arguments...);
  }

  /// Takes copies, so that a direct call need not put its own arguments in memory.
  template <class... Arguments>
  CUresult pack_copies(Entry entry, const CallSite& site, Arguments... arguments) const {
    void* const pointers[] = {&arguments..., nullptr};
    Call call{.entry = entry, .arguments = pointers, .site = site, .frame = __builtin_frame_address(0)};
    return invoke(call);
  }

  std::shared_ptr<const detail::Table> table_;
};

}  // namespace misfire
