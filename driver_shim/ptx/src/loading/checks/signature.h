// What an instruction's modifiers say about its operands.
#pragma once

#include <misfire/ptx/outline.h>

#include "loading/checks/word.h"

namespace misfire::ptx {

struct OperandRule {
  enum class Kind : std::uint8_t { any, value, address, label };

  Kind kind = Kind::any;
  Type type = Type::b32;
  unsigned elements = 1;
  bool is_written = false;
  bool may_be_wider = false;
  bool may_be_variable = false;
  bool may_be_special = false;
};

struct Signature {
  /// False for an instruction whose forms are not in the table. It may have any operands.
  bool is_known = false;
  std::vector<OperandRule> operands;
  std::size_t fewest_operands = 0;
  Space space = Space::generic;
};

/// Nothing if the instruction has no form with these modifiers.
[[nodiscard]] std::optional<Signature> signature_of(const Word& word);

}  // namespace misfire::ptx
