// A table on which GoogleMock sets expectations.
#pragma once

#include <gmock/gmock.h>
#include <misfire/detail/signature.h>
#include <misfire/driver.h>
#include <misfire/testing/printers.h>

#include <memory>
#include <optional>

namespace misfire {

/// What a mocked call gives: a `CUresult`, or by default whatever the next table says.
class MockAnswer {
 public:
  MockAnswer() = default;
  MockAnswer(CUresult code) noexcept : code_{code} {}

  [[nodiscard]] std::optional<CUresult> code() const noexcept { return code_; }

  friend void PrintTo(const MockAnswer& answer, std::ostream* stream) {
    *stream << (answer.code_ ? describe(*answer.code_) : "the next table's answer");
  }

 private:
  std::optional<CUresult> code_;
};

/// The action that passes a call on, for a chain such as `.WillOnce(PassOn()).WillOnce(Return(code))`.
[[nodiscard]] inline auto PassOn() { return testing::Return(MockAnswer{}); }

namespace detail {

class MockLayer;

struct MockedEntry {
  virtual ~MockedEntry() = default;
  virtual MockAnswer answer(const Call& call) = 0;
};

template <class Function>
struct TypedMockedEntry;

/// `FunctionMocker` is what MOCK_METHOD declares. Hundreds of those would take minutes to compile, so each is
/// instantiated only in a test that names it.
template <class... Arguments>
struct TypedMockedEntry<CUresult(Arguments...)> final : MockedEntry {
  MockAnswer answer(const Call& call) override {
    return Unpack<CUresult(Arguments...)>::apply(
        [this](Arguments... values) { return mocker.Invoke(values...); }, call);
  }

  auto with(const testing::Matcher<Arguments>&... matchers) { return mocker.With(matchers...); }
  auto with_anything() { return with(testing::A<Arguments>()...); }
  /// For EXPECT_CALL(mock, cuMemAlloc), with no argument list.
  auto with(const testing::internal::WithoutMatchers& /*tag*/, std::nullptr_t /*overload*/) {
    return with_anything();
  }

  testing::internal::FunctionMocker<MockAnswer(Arguments...)> mocker;
};

}  // namespace detail

/// EXPECT_CALL and ON_CALL work on every entry point:
///
///     MockDriver mock;
///     EXPECT_CALL(mock, cuMemAlloc(_, 64)).WillOnce(Return(CUDA_ERROR_OUT_OF_MEMORY));
///
/// A call with no action goes to the next table, and so does any call to an entry point that no EXPECT_CALL
/// or ON_CALL has named, even under StrictMock. The destructor verifies the expectations; copies of
/// `driver()` then go on working. Calls may come from any thread.
class MockDriver {
 public:
  /// A mock over a new fake.
  MockDriver();
  /// A mock over `next`, which it keeps alive.
  explicit MockDriver(Driver next);
  MockDriver(const MockDriver&) = delete;
  MockDriver& operator=(const MockDriver&) = delete;
  virtual ~MockDriver();

  /// The table to give to the code under test.
  [[nodiscard]] const Driver& driver() const noexcept { return driver_; }

#define MISFIRE_ENTRY(member, symbol, parameters, arguments)          \
  template <Entry entry = Entry::member, class... Matchers>           \
  auto gmock_##member(const Matchers&... matchers) {                  \
    return mocked<detail::Signature<entry>>(entry).with(matchers...); \
  }
#include <misfire/detail/entries.inc>
#undef MISFIRE_ENTRY

 private:
  template <class Function>
  detail::TypedMockedEntry<Function>& mocked(Entry entry) {
    using Typed = detail::TypedMockedEntry<Function>;
    auto& typed = static_cast<Typed&>(
        find_or_add(entry, [] { return std::shared_ptr<detail::MockedEntry>{std::make_shared<Typed>()}; }));
    typed.mocker.SetOwnerAndName(this, info(entry).symbol.data());
    typed.mocker.RegisterOwner(this);
    return typed;
  }

  detail::MockedEntry& find_or_add(Entry entry, std::shared_ptr<detail::MockedEntry> (*make)());

  std::shared_ptr<detail::MockLayer> layer_;
  Driver driver_;
};

}  // namespace misfire
