// Decodes a kernel together with all that it may call.
#pragma once

#include "running/code.h"

#include <map>

namespace misfire::ptx {

/// For one kernel. Every member may throw `Error`.
class CodeBuilder {
 public:
  explicit CodeBuilder(const Instance& instance) : instance_{instance} {}

  [[nodiscard]] std::shared_ptr<const Code> build(const Program::Symbol& kernel) &&;

  // These are for the builders of its routines.

  [[nodiscard]] const Instance& instance() const noexcept { return instance_; }
  /// It is filled in before `build` returns.
  const Routine& routine_of(const Program::Symbol& function);
  void note_indirect_call() noexcept { calls_indirectly_ = true; }

  /// Each gives an offset in shared memory. A variable of the module gets one place, whoever names it.
  [[nodiscard]] std::size_t place_shared(const Variable& variable);
  [[nodiscard]] std::size_t place_shared_once(const Variable& variable);
  void align_dynamic_shared(std::size_t alignment) noexcept;

  /// Refuses a device function that came from a cubin.
  void require_ptx(const Program::Symbol& function) const;

 private:
  void add_functions_with_addresses();
  void place_dynamic_shared();

  const Instance& instance_;
  std::shared_ptr<Code> code_ = std::make_shared<Code>();
  /// One for each routine.
  std::vector<Program::Symbol> symbols_;
  std::map<const Variable*, std::size_t> shared_offsets_;
  std::size_t dynamic_alignment_ = 16;
  bool calls_indirectly_ = false;
};

}  // namespace misfire::ptx
