// A fake that the program made through misfire/control.h, with its rules and what it has seen.
#pragma once

#include <misfire/detail/journal_format.h>
#include <misfire/detail/route.h>
#include <misfire/fake_driver.h>
#include <misfire/injector.h>

namespace misfire::dropin {

/// It has the process's calls for as long as it is the latest.
class Session {
 public:
  explicit Session(const Plan& plan);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  void arm(const Rule& rule) { injector_.add(rule); }
  [[nodiscard]] std::string report() const;
  void clear();
  void shut_down() const { fake_.shut_down(); }

  /// Keeps it for the next report of whichever session is asked. Safe to call from any thread.
  static void note(detail::Remark kind, std::string_view text);

 private:
  FakeDriver fake_;
  Injector injector_;
  detail::Route route_;
};

}  // namespace misfire::dropin
