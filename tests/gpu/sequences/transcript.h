// Makes calls, and writes each down as a line of C++ with the driver's answer.
#pragma once

#include <misfire/driver.h>

#include <array>
#include <concepts>
#include <cstdint>
#include <deque>
#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

namespace misfire::sequences {

/// An argument or an output, with the expression that stands for it in a conformance case.
struct Value {
  Value() = default;
  Value(std::uint64_t raw, std::string expression) : bits{raw}, text{std::move(expression)} {}
  // NOLINTBEGIN(google-explicit-constructor): a list of arguments should read like a call
  Value(std::nullptr_t) : text{"nullptr"} {}
  template <std::integral Number>
  Value(Number number) : bits{static_cast<std::uint64_t>(number)}, text{std::to_string(number)} {}
  // NOLINTEND(google-explicit-constructor)

  template <class Pointer>
  [[nodiscard]] static Value of(Pointer pointer, std::string expression) {
    return {reinterpret_cast<std::uintptr_t>(pointer), std::move(expression)};
  }
  template <class Pointer>
  [[nodiscard]] Pointer as() const {
    return reinterpret_cast<Pointer>(bits);
  }
  [[nodiscard]] Value plus(unsigned offset) const;
  [[nodiscard]] Value as_pointer() const;

  std::uint64_t bits = 0;
  std::string text;
};

/// An enumerator or a constant as an argument, under its own name.
#define NAMED(constant) (::misfire::sequences::Value{static_cast<std::uint64_t>(constant), #constant})

/// As an argument, asks for a new variable to take that output. If it is a number, drivers must agree on it.
[[nodiscard]] inline Value output() { return {}; }

struct Answer {
  /// In the place of a question, these say why a driver's answers end.
  static constexpr std::uint8_t kCrashed = 253;
  static constexpr std::uint8_t kCleanUpFailed = 254;
  static constexpr std::uint8_t kFinished = 255;

  /// A hash of the question, below `kCrashed`, which shows when a recording answers another one.
  std::uint8_t question = 0;
  std::int64_t value = 0;

  friend bool operator==(const Answer&, const Answer&) = default;
};

/// The answers to a sequence, and last of all why they end.
using Answers = std::vector<Answer>;

struct Question {
  /// The statements that must come before it.
  std::string preparation;
  std::string expression;
  /// The call that it makes, or whose output it looks at.
  Entry entry;
  bool is_call;
};

struct Reply {
  [[nodiscard]] explicit operator bool() const noexcept { return code == CUDA_SUCCESS; }

  CUresult code;
  std::vector<Value> outputs;
};

class Transcript {
 public:
  /// `on_answer` hears each answer at once, so that a crash loses none.
  explicit Transcript(Driver driver, std::function<void(Answer)> on_answer = {});

  Reply call(Entry entry, std::initializer_list<Value> arguments);
  /// Makes the value an answer that drivers must agree on.
  void observe(const Value& value);

  /// Declares a variable that holds `contents` until the transcript ends, and gives its address.
  template <class Plain>
  [[nodiscard]] Value declare(std::string_view type, const std::string& initializer, const Plain& contents) {
    static_assert(sizeof contents <= sizeof(Storage));
    return declare_bytes(type, initializer, &contents, sizeof contents);
  }
  /// What the variable at an address from `declare` now holds.
  [[nodiscard]] static Value contents(const Value& address);
  /// Adds a statement to the case, for something that the caller has done.
  void note(const std::string& statement) { preparation_ += "  " + statement + "\n"; }

  [[nodiscard]] std::size_t failure_count() const noexcept { return failure_count_; }
  [[nodiscard]] const std::vector<Question>& questions() const noexcept { return questions_; }
  [[nodiscard]] const std::vector<Answer>& answers() const noexcept { return answers_; }

 private:
  using Storage = std::array<std::uint64_t, 32>;

  Value declare_bytes(std::string_view type, const std::string& initializer, const void* bytes,
                      std::size_t size);
  void add(std::string expression, Entry entry, bool is_call, std::int64_t value);

  Driver driver_;
  std::function<void(Answer)> on_answer_;
  std::deque<Storage> variables_;
  std::string preparation_;
  std::vector<Question> questions_;
  std::vector<Answer> answers_;
  std::size_t failure_count_ = 0;
};

}  // namespace misfire::sequences
