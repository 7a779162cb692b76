// Which call of the program did something.
#pragma once

#include <misfire/call.h>
#include <misfire/detail/history.h>

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

namespace misfire::fake {

using hazards::Actor;

/// The name by which the program knows the call: that of the runtime call, for one made on its behalf.
[[nodiscard]] std::string_view name_for_program(const Call& call) noexcept;

/// Makes a call the one that this thread is serving.
class Serving {
 public:
  explicit Serving(const Call& call) noexcept;
  Serving(const Serving&) = delete;
  Serving& operator=(const Serving&) = delete;
  ~Serving();

  /// Whether this thread is serving a call.
  [[nodiscard]] static bool is_under_way() noexcept;
  /// An address on the stack just below the frame of the program that made that call.
  [[nodiscard]] static const void* entrance() noexcept;

 private:
  const Call* outer_;
};

/// What an `Actor` stands for. The site has no name yet, since naming it takes the dynamic linker's lock.
struct Caller {
  std::string_view call;
  CallSite site;
  std::string detail;
};

/// Gives each call at each site a number, which is cheap to keep with whatever the call did. The calls that a
/// layer will report as failed have a number apart, so that excusing them excuses no others.
class Callers {
 public:
  /// The call that this thread is serving; unknown if there is none.
  [[nodiscard]] Actor current(std::string_view detail = {});
  [[nodiscard]] Actor intern(std::string_view call, const CallSite& site, std::string_view detail = {},
                             bool will_be_failed = false);
  /// The actor is not unknown.
  [[nodiscard]] const Caller& describe(Actor actor) const {
    return callers_[static_cast<std::size_t>(actor) - 1];
  }

  /// The program was told that this call failed, so it may take what it released for alive.
  void excuse(Actor release) { excused_.insert(release); }
  [[nodiscard]] bool is_excused(Actor release) const { return excused_.contains(release); }

 private:
  using Key = std::tuple<const void*, unsigned, const char*, std::string, bool>;

  std::map<Key, Actor> actors_;
  std::vector<Caller> callers_;
  std::set<Actor> excused_;
};

}  // namespace misfire::fake
