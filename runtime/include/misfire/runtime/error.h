// The runtime's errors, and the rules that pick one when two things go wrong.
#pragma once

#include <misfire/entry.h>

#include <cstdint>
#include <exception>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tl/expected.hpp>

namespace misfire {

/// What went wrong. docs/runtime.md says when each kind occurs.
enum class ErrorKind : std::uint8_t {
  unavailable,  ///< no library, symbol or device
  driver,
  invalid_argument,
  output_too_small,
  length_too_large,
  host_allocation_failed,
  state_poisoned,  ///< `primary` is the cause
  internal_invariant,
  kernel_status,
  completion_failed,       ///< `primary` went wrong, and then the wait `secondary` failed
  resource_release_failed  ///< `primary` went wrong, and then the release `secondary` failed
};

/// The kind's name in the manual, such as "CompletionFailed".
[[nodiscard]] std::string_view to_string(ErrorKind kind) noexcept;

/// An immutable value, cheap to copy and safe to share between threads. Making one never throws: with no host
/// memory to be had, an error goes without its text, and a compound is its primary half alone.
class [[nodiscard]] Error {
 public:
  /// Each of these makes an error of the kind that it is named after, and copies its text.
  static Error unavailable(std::string_view why) noexcept;
  static Error unavailable(Entry call, CUresult code, std::string_view why) noexcept;
  static Error driver(Entry call, CUresult code, std::string_view explanation = {}) noexcept;
  static Error invalid_argument(std::string_view why) noexcept;
  static Error output_too_small(std::size_t needed, std::size_t available) noexcept;
  static Error length_too_large(std::size_t count, std::size_t element_bytes) noexcept;
  static Error host_allocation_failed() noexcept;
  static Error state_poisoned(const Error& cause) noexcept;
  static Error internal_invariant(std::string_view why) noexcept;
  static Error kernel_status(std::string_view kernel, std::uint32_t status) noexcept;
  static Error completion_failed(const Error& primary, const Error& wait) noexcept;
  static Error resource_release_failed(const Error& primary, const Error& release) noexcept;

  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }

  /// The driver call that failed and its code. Empty and CUDA_SUCCESS if this error is not itself from one.
  [[nodiscard]] std::string_view call() const noexcept;
  [[nodiscard]] CUresult code() const noexcept { return code_; }

  /// The word that the kernel reported, for `kernel_status`.
  [[nodiscard]] std::uint32_t status() const noexcept;

  /// The halves of a compound, or the cause of poisoning; otherwise null. They live as long as this error.
  [[nodiscard]] const Error* primary() const noexcept;
  [[nodiscard]] const Error* secondary() const noexcept;

  /// What went wrong first: the end of the chain of primaries.
  [[nodiscard]] const Error& root() const noexcept;

  /// One line that tells the whole story.
  [[nodiscard]] std::string message() const;

  /// Compares the whole structure.
  friend bool operator==(const Error& a, const Error& b) noexcept;

 private:
  struct Details;

  explicit Error(ErrorKind kind, std::string_view text = {}) noexcept;
  static std::optional<Error> linking(ErrorKind kind, const Error& primary, const Error* secondary) noexcept;
  [[nodiscard]] std::string_view text() const noexcept;

  ErrorKind kind_;
  Entry call_{};
  CUresult code_ = CUDA_SUCCESS;
  std::uint64_t first_number_ = 0;
  std::uint64_t second_number_ = 0;
  std::shared_ptr<const Details> details_;
};

std::ostream& operator<<(std::ostream& out, const Error& error);

}  // namespace misfire

/// The general form says only "Bad expected access".
template <>
class tl::bad_expected_access<misfire::Error> : public std::exception {
 public:
  explicit bad_expected_access(misfire::Error error) noexcept;

  [[nodiscard]] const char* what() const noexcept override;
  [[nodiscard]] const misfire::Error& error() const& noexcept { return error_; }
  [[nodiscard]] misfire::Error& error() & noexcept { return error_; }
  [[nodiscard]] misfire::Error&& error() && noexcept { return std::move(error_); }

 private:
  misfire::Error error_;
  /// Null if the host had no memory for it.
  std::shared_ptr<const std::string> message_;
};

namespace misfire {

/// What `Result::value` and `value_or_throw` throw. `error()` gives the Error, and `what()` its message.
using ErrorException = tl::bad_expected_access<Error>;

/// What every fallible call returns: a value, or the error that prevented it.
template <class T>
using Result = tl::expected<T, Error>;
using Status = Result<void>;

/// For `return fail(error);` from a function that returns any Result.
[[nodiscard]] inline tl::unexpected<Error> fail(Error error) noexcept {
  return tl::unexpected<Error>{std::move(error)};
}

/// The error to report when `primary` occurred and the device may still be running. `wait` is the wait that
/// failed, if one was tried. The result always holds `primary`.
Error select_uncertain_completion(const Error& primary, const std::optional<Error>& wait) noexcept;

/// `count * element_bytes`, or LengthTooLarge.
[[nodiscard]] Result<std::size_t> checked_bytes(std::size_t count, std::size_t element_bytes) noexcept;

}  // namespace misfire
