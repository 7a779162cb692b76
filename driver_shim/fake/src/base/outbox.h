// Keeps what there is to tell until the lock can be released, so that the program's listeners may use the
// fake.
#pragma once

#include "base/finding_log.h"
#include "base/shared_state.h"

#include <functional>

namespace misfire::fake {

class Outbox {
 public:
  Outbox(const FakeOptions& options, FindingLog& findings) noexcept
      : options_{options}, findings_{findings} {}

  /// For `on_message`, or else for standard error.
  void say(std::string message);
  /// For one of the options' listeners that take a text, if it is set.
  void tell(const std::function<void(std::string_view)>& listener, std::string text) {
    if (listener) when_unlocked([&listener, text = std::move(text)] { listener(text); });
  }
  /// For a call of any other listener. An exception from it is dropped.
  void when_unlocked(std::function<void()> tell) { waiting_.push_back(std::move(tell)); }

  /// Also names and gives out the pending findings.
  void deliver(Lock& lock) noexcept {
    if (findings_.has_pending() || !waiting_.empty()) deliver_all(lock);
  }

 private:
  void deliver_all(Lock& lock) noexcept;

  const FakeOptions& options_;
  FindingLog& findings_;
  std::vector<std::function<void()>> waiting_;
};

}  // namespace misfire::fake
