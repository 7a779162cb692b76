#include "outcome.h"

namespace misfire::model {
namespace {

Failure nest(ErrorKind kind, const std::string& inside) {
  return {kind, std::string{to_string(kind)} + '(' + inside + ')'};
}

[[noreturn]] void disagree(std::string_view what, const std::string& actual, const std::string& predicted) {
  throw Disagreement{std::string{what} + ": the runtime has " + actual + ", the model " + predicted};
}

}  // namespace

Failure plain_failure(ErrorKind kind) { return {kind, std::string{to_string(kind)}}; }

Failure driver_failure(std::string_view call, CUresult code) {
  return nest(ErrorKind::driver, std::string{call} + ", " + std::to_string(code));
}

Failure poisoned_by(const Failure& cause) { return nest(ErrorKind::state_poisoned, cause.shape); }

Failure completion_failure(const Failure& primary, const Failure& wait) {
  return nest(ErrorKind::completion_failed, primary.shape + ", " + wait.shape);
}

Failure select_without_wait(const Failure& primary) {
  using enum ErrorKind;
  for (const ErrorKind kind : {driver, state_poisoned, completion_failed, resource_release_failed}) {
    if (primary.kind == kind) return primary;
  }
  return poisoned_by(primary);
}

Outcome then_release(const Outcome& primary, const Outcome& release) {
  if (!primary || !release) return primary ? primary : release;
  return nest(ErrorKind::resource_release_failed, primary->shape + ", " + release->shape);
}

Failure observe(const Error& error) {
  if (error.kind() == ErrorKind::driver) return driver_failure(error.call(), error.code());
  if (error.primary() == nullptr) return plain_failure(error.kind());
  std::string inside = observe(*error.primary()).shape;
  if (error.secondary() != nullptr) inside += ", " + observe(*error.secondary()).shape;
  return nest(error.kind(), inside);
}

void agree(std::string_view what, const Outcome& actual, const Outcome& predicted) {
  if (actual && predicted ? actual->shape == predicted->shape : !actual && !predicted) return;
  disagree(what, actual ? actual->shape : "none", predicted ? predicted->shape : "none");
}

void agree(std::string_view what, std::uint64_t actual, std::uint64_t predicted) {
  if (actual != predicted) disagree(what, std::to_string(actual), std::to_string(predicted));
}

}  // namespace misfire::model
