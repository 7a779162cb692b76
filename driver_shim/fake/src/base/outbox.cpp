#include "base/outbox.h"

#include <cstdio>

namespace misfire::fake {

void Outbox::say(std::string message) {
  when_unlocked([&listener = options_.on_message, message = std::move(message)] {
    try {
      if (listener) return listener(message);
    } catch (...) {
      // The message goes the default way.
    }
    std::fprintf(stderr, "misfire: %s\n", message.c_str());
  });
}

void Outbox::deliver_all(Lock& lock) noexcept {
  const auto waiting = std::exchange(waiting_, {});
  const std::vector<PendingFinding> pending = findings_.take_pending();
  const auto quietly = [](const auto& tell) {
    try {
      tell();
    } catch (...) {
      // Nothing may leave a driver call.
    }
  };
  const Unlocked unlocked{lock};
  for (const PendingFinding& unnamed : pending) {
    quietly([&] {
      const Finding finding = unnamed.named();
      {
        const std::scoped_lock again{lock};
        findings_.keep(finding);
      }
      if (options_.on_finding) options_.on_finding(finding);
    });
  }
  for (const auto& tell : waiting) quietly(tell);
}

}  // namespace misfire::fake
