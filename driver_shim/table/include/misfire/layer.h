// A layer takes a table and gives a table.
#pragma once

#include <misfire/driver.h>

#include <functional>
#include <memory>
#include <string>

namespace misfire {

/// Derive from this to see, change or answer calls. The hooks pass through to the next table unless you
/// override them. A layer keeps its next table alive. Calls can arrive on several threads at once, so a layer
/// must guard its own state.
class Layer : public Hooks {
 public:
  explicit Layer(Driver next) noexcept : next_{std::move(next)} {}

  /// The table with `layer`, which must not be null, on top of its next one. The table keeps the layer alive.
  [[nodiscard]] static Driver stack(std::shared_ptr<Layer> layer);

  /// Asked once for each entry point, by `stack`. Calls that a layer does not want skip it at no cost.
  [[nodiscard]] virtual bool wants(const EntryInfo& /*entry*/) const { return true; }

  /// Whether the layer also gets the calls of the Runtime API, whose entries come after `all_entries()`. It
  /// must pass on the same `Call`, and not a copy. Either way it gets the driver calls that are made for
  /// them.
  [[nodiscard]] virtual bool wants_runtime_calls() const { return false; }

  /// Serves one call, on the caller's thread, and gives the code that the caller gets. Pass the call on with
  /// `next().invoke(call)`. An exception goes to the caller.
  [[nodiscard]] virtual CUresult handle(Call& call) = 0;

  void block_taken(const PoolBlock& block) noexcept override { next_.hooks().block_taken(block); }
  void block_returned(const PoolBlock& block) noexcept override { next_.hooks().block_returned(block); }
  void call_failed(const Call& call, bool took_effect) noexcept override {
    next_.hooks().call_failed(call, took_effect);
  }
  void stale_error_read(const Call& failed, const Call& check) noexcept override {
    next_.hooks().stale_error_read(failed, check);
  }
  void fault_device(CUresult code) noexcept override { next_.hooks().fault_device(code); }
  [[nodiscard]] std::string explain(Entry entry, CUresult code) const override {
    return next_.hooks().explain(entry, code);
  }
  [[nodiscard]] std::optional<std::vector<std::uint64_t>> busy_objects() const override {
    return next_.hooks().busy_objects();
  }
  [[nodiscard]] const void* identity() const noexcept override { return next_.hooks().identity(); }

 protected:
  [[nodiscard]] const Driver& next() const noexcept { return next_; }

 private:
  Driver next_;
};

/// A layer made of one function, which gets every call and the table to pass it on to. The result owns the
/// handler, and runs it on each caller's thread.
[[nodiscard]] Driver intercept(Driver next, std::function<CUresult(Call& call, const Driver& next)> handler);

}  // namespace misfire
