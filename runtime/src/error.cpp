#include <misfire/result_code.h>
#include <misfire/runtime/error.h>
#include <misfire/runtime/try.h>

#include <array>
#include <new>
#include <ostream>

namespace misfire {

struct Error::Details {
  std::string text;
  std::optional<Error> primary;
  std::optional<Error> secondary;
};

std::string_view to_string(ErrorKind kind) noexcept {
  static constexpr std::array<std::string_view, 11> kNames{
      "Unavailable",          "Driver",        "InvalidArgument",   "OutputTooSmall", "LengthTooLarge",
      "HostAllocationFailed", "StatePoisoned", "InternalInvariant", "KernelStatus",   "CompletionFailed",
      "ResourceReleaseFailed"};
  return kNames[static_cast<std::size_t>(kind)];
}

[[gnu::cold, gnu::noinline]] Error::Error(ErrorKind kind, std::string_view text) noexcept : kind_{kind} {
  if (text.empty()) return;
  try {
    details_ = std::make_shared<const Details>(Details{std::string{text}});
  } catch (const std::bad_alloc&) {
    // The kind and the code matter more than the words.
  }
}

std::optional<Error> Error::linking(ErrorKind kind, const Error& primary, const Error* secondary) noexcept {
  try {
    Error error{kind};
    error.details_ = std::make_shared<const Details>(
        Details{{}, primary, secondary == nullptr ? std::nullopt : std::optional{*secondary}});
    return error;
  } catch (const std::bad_alloc&) {
    return std::nullopt;
  }
}

Error Error::unavailable(std::string_view why) noexcept { return Error{ErrorKind::unavailable, why}; }

Error Error::unavailable(Entry call, CUresult code, std::string_view why) noexcept {
  Error error = driver(call, code, why);
  error.kind_ = ErrorKind::unavailable;
  return error;
}

Error Error::driver(Entry call, CUresult code, std::string_view explanation) noexcept {
  Error error{ErrorKind::driver, explanation};
  error.call_ = call;
  error.code_ = code;
  return error;
}

Error Error::invalid_argument(std::string_view why) noexcept {
  return Error{ErrorKind::invalid_argument, why};
}

Error Error::output_too_small(std::size_t needed, std::size_t available) noexcept {
  Error error{ErrorKind::output_too_small};
  error.first_number_ = needed;
  error.second_number_ = available;
  return error;
}

Error Error::length_too_large(std::size_t count, std::size_t element_bytes) noexcept {
  Error error{ErrorKind::length_too_large};
  error.first_number_ = count;
  error.second_number_ = element_bytes;
  return error;
}

Error Error::host_allocation_failed() noexcept { return Error{ErrorKind::host_allocation_failed}; }

Error Error::state_poisoned(const Error& cause) noexcept {
  return linking(ErrorKind::state_poisoned, cause, nullptr).value_or(cause);
}

Error Error::internal_invariant(std::string_view why) noexcept {
  return Error{ErrorKind::internal_invariant, why};
}

Error Error::kernel_status(std::string_view kernel, std::uint32_t status) noexcept {
  Error error{ErrorKind::kernel_status, kernel};
  error.first_number_ = status;
  return error;
}

Error Error::completion_failed(const Error& primary, const Error& wait) noexcept {
  return linking(ErrorKind::completion_failed, primary, &wait).value_or(primary);
}

Error Error::resource_release_failed(const Error& primary, const Error& release) noexcept {
  return linking(ErrorKind::resource_release_failed, primary, &release).value_or(primary);
}

std::string_view Error::call() const noexcept { return code_ == CUDA_SUCCESS ? "" : info(call_).name; }

std::uint32_t Error::status() const noexcept {
  return kind_ == ErrorKind::kernel_status ? static_cast<std::uint32_t>(first_number_) : 0;
}

const Error* Error::primary() const noexcept {
  return details_ && details_->primary ? &*details_->primary : nullptr;
}

const Error* Error::secondary() const noexcept {
  return details_ && details_->secondary ? &*details_->secondary : nullptr;
}

const Error& Error::root() const noexcept {
  const Error* error = this;
  while (const Error* earlier = error->primary()) error = earlier;
  return *error;
}

std::string_view Error::text() const noexcept { return details_ ? details_->text : std::string_view{}; }

std::string Error::message() const {
  std::string inside;
  const auto add = [&inside](std::string_view separator, std::string_view part) {
    if (!inside.empty() && !part.empty()) inside += separator;
    inside += part;
  };
  if (code_ != CUDA_SUCCESS) inside = std::string{call()} + " returned " + describe(code_);
  add(": ", text());
  if (const Error* first = primary()) add("", first->message());
  if (const Error* second = secondary()) add(", then ", second->message());

  const std::string first = std::to_string(first_number_);
  const std::string second = std::to_string(second_number_);
  if (kind_ == ErrorKind::output_too_small) inside = first + " bytes do not fit in " + second;
  if (kind_ == ErrorKind::length_too_large) inside = first + " elements of " + second + " bytes";
  if (kind_ == ErrorKind::kernel_status) add(" ", "reported status " + first);
  return std::string{to_string(kind_)} + (inside.empty() ? "" : "(" + inside + ")");
}

bool operator==(const Error& a, const Error& b) noexcept {
  const auto same = [](const Error* x, const Error* y) { return x == y || (x && y && *x == *y); };
  const auto own_parts = [](const Error& e) {
    return std::tuple{e.kind_, e.call(), e.code_, e.first_number_, e.second_number_, e.text()};
  };
  return own_parts(a) == own_parts(b) && same(a.primary(), b.primary()) && same(a.secondary(), b.secondary());
}

std::ostream& operator<<(std::ostream& out, const Error& error) { return out << error.message(); }

Error select_uncertain_completion(const Error& primary, const std::optional<Error>& wait) noexcept {
  if (wait) return Error::completion_failed(primary, *wait);
  switch (primary.kind()) {
    // These already tell the caller that the device is in trouble.
    case ErrorKind::driver:
    case ErrorKind::state_poisoned:
    case ErrorKind::completion_failed:
    case ErrorKind::resource_release_failed: return primary;
    default: return Error::state_poisoned(primary);
  }
}

void detail::throw_error(Error error) { throw ErrorException{std::move(error)}; }

Result<std::size_t> checked_bytes(std::size_t count, std::size_t element_bytes) noexcept {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, element_bytes, &bytes)) {
    return fail(Error::length_too_large(count, element_bytes));
  }
  return bytes;
}

}  // namespace misfire

tl::bad_expected_access<misfire::Error>::bad_expected_access(misfire::Error error) noexcept
    : error_{std::move(error)} {
  try {
    message_ = std::make_shared<const std::string>(error_.message());
  } catch (const std::bad_alloc&) {
    // `what` then gives the kind alone.
  }
}

const char* tl::bad_expected_access<misfire::Error>::what() const noexcept {
  // Every kind's name is a string literal, so it ends with a NUL.
  return message_ ? message_->c_str() : misfire::to_string(error_.kind()).data();
}
