// A table on which GoogleMock sets expectations.
#pragma once

#include <gmock/gmock.h>
#include <misfire/detail/signature.h>
#include <misfire/driver.h>
#include <misfire/testing/printers.h>
#include <misfire/testing/redirection.h>

#ifdef MISFIRE_REDIRECT
#include <cuda_runtime_api.h>
#include <misfire/detail/runtime_entries.h>
#endif

#include <memory>
#include <optional>

namespace misfire {

/// What a mocked call gives: a `CUresult`, or by default whatever the next table says.
class MockAnswer {
 public:
  MockAnswer() = default;
  MockAnswer(CUresult code) noexcept : code_{code} {}
#ifdef MISFIRE_REDIRECT
  MockAnswer(cudaError_t code) noexcept : code_{static_cast<CUresult>(code)} {}
#endif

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

/// Keeps a mocker from being instantiated until a test names it.
template <class Function, class...>
struct Delayed {
  using type = Function;
};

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
/// `driver()` then go on working. Calls may come from any thread. With misfire::redirect the mock also gets
/// the process's own calls, and has the entry points of the Runtime API too.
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

#ifdef MISFIRE_REDIRECT
// CUDA 12's own forms have types that these headers lack.
#define MISFIRE_MOCK_IF_0(...)
#define MISFIRE_MOCK_IF_1(member, parameters)                                                  \
  template <class... Matchers>                                                                 \
  auto gmock_cuda##member(const Matchers&... matchers) {                                       \
    using Function = typename detail::Delayed<CUresult parameters, Matchers...>::type;         \
    return mocked<Function>(detail::entry_of(detail::RuntimeEntry::member)).with(matchers...); \
  }
#define MISFIRE_RUNTIME_ENTRY(member, symbol, name, in_12, in_13, parameters, ...) \
  MISFIRE_MOCK_IF_##in_13(member, parameters)
#include <misfire/detail/runtime_entries.inc>
#undef MISFIRE_RUNTIME_ENTRY
#undef MISFIRE_MOCK_IF_0
#undef MISFIRE_MOCK_IF_1
#endif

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
  detail::Redirection redirection_;
};

}  // namespace misfire
