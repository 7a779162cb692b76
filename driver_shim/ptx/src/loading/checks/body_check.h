// Checks the statements of functions.
#pragma once

#include "loading/checks/scopes.h"
#include "loading/checks/signature.h"
#include "loading/tokens.h"

namespace misfire::ptx {

/// What a function takes of the spaces that have limits.
struct Usage {
  /// Of the variables that it declares.
  std::size_t shared_bytes = 0;
  std::size_t constant_bytes = 0;
  /// The functions and the module's shared variables that it names, each as often as it does.
  std::vector<Meaning> used;
};

/// Throws `Error` for a declaration that is wrong wherever it stands.
void check_variable(const Outline& outline, const Variable& variable);

/// Serves all the functions of one text, which share most of their instructions.
class BodyCheck {
 public:
  BodyCheck(const Outline& outline, Scopes& scopes) noexcept : outline_{outline}, scopes_{scopes} {}

  /// Throws `Error`, after which neither this object nor the scopes can be used.
  [[nodiscard]] Usage check(const Function& function);

 private:
  void declare(const Variable& variable, Meaning::Kind kind);
  void check_statement();
  void check_directive();
  void check_label(const Token& label);
  void check_instruction(Token word, std::string_view guard);
  [[nodiscard]] const Signature& signature_for(const Token& word);

  const Outline& outline_;
  Scopes& scopes_;
  std::unordered_map<std::string_view, Signature> signatures_;
  std::deque<std::string> joined_words_;
  Tokens tokens_{""};
  Usage usage_;
};

}  // namespace misfire::ptx
