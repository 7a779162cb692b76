// Compares one instruction's operands with what it takes.
#pragma once

#include "loading/checks/scopes.h"
#include "loading/checks/signature.h"
#include "loading/operand.h"

#include <span>

namespace misfire::ptx {

/// Every member may throw `Error`.
class OperandCheck {
 public:
  /// `used` gets the functions and the module's shared variables that the operands name.
  OperandCheck(const Outline& outline, Scopes& scopes, const Token& word, std::vector<Meaning>& used) noexcept
      : outline_{outline}, scopes_{scopes}, word_{word}, used_{used} {}

  void check_guard(std::string_view name);
  void check_operands(std::span<const Operand> operands, const Signature& signature);
  void check_call(std::span<const Operand> operands);

 private:
  [[noreturn]] void fail(const std::string& why) const;
  /// Null for a special register. Refuses a name that is neither that nor declared.
  const Meaning* resolve(std::string_view name);
  void check_names(const Operand& operand);
  void check_label(const Operand& operand);
  void check_address(const Operand& operand, Space space);
  const Meaning* check_element(const Operand& operand);
  void check_value(const Operand& operand, const OperandRule& rule);
  void check_vector(const Operand& operand, const OperandRule& rule);
  void check_named_value(const Operand& operand, const OperandRule& rule);
  void check_arguments(std::span<const Operand> given, std::span<const Variable> declared, const char* noun);

  const Outline& outline_;
  Scopes& scopes_;
  Token word_;
  std::vector<Meaning>& used_;
};

}  // namespace misfire::ptx
