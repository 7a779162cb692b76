// Who made and released what, and what the program has done wrong.
#pragma once

#include "storage.h"

#include <misfire/call.h>
#include <misfire/detail/history.h>
#include <misfire/finding.h>

#include <list>
#include <map>
#include <memory>
#include <set>
#include <tuple>
#include <utility>

namespace misfire::fake {

using hazards::Actor;

/// Makes a call the one that this thread is serving.
class Serving {
 public:
  explicit Serving(const Call& call) noexcept;
  Serving(const Serving&) = delete;
  Serving& operator=(const Serving&) = delete;
  ~Serving();

 private:
  const Call* outer_;
};

/// Memory, or a handle, that has been released. A handle counts as one byte.
struct Grave {
  std::uint64_t address = 0;
  std::size_t bytes = 1;
  Actor created = Actor::unknown;
  Actor released = Actor::unknown;
  /// It was not released itself, but ended with its context.
  bool went_with_context = false;
  /// Keeps a host address from being used again.
  std::shared_ptr<Storage> storage;
};

/// A finding whose sites have no names yet, since naming them takes the dynamic linker's lock.
struct Incident {
  struct Part {
    const char* role;
    std::string_view call;
    CallSite site;
    std::string detail;
  };

  [[nodiscard]] Finding named() const;

  FindingKind kind;
  std::string message;
  std::vector<Part> parts;
};

/// What it keeps is bounded, however long the program runs. Needs the system's mutex.
class Chronicle {
 public:
  using Role = std::pair<const char*, Actor>;

  /// The call that this thread is serving; unknown if there is none.
  [[nodiscard]] Actor caller(std::string_view detail = {});
  [[nodiscard]] Actor actor(std::string_view call, const CallSite& site, std::string_view detail = {});

  /// The program was told that this call failed, so it may take what it released for alive.
  void excuse(Actor release) { excused_.insert(release); }
  [[nodiscard]] bool is_excused(Actor release) const { return excused_.contains(release); }

  void bury(Grave grave);
  /// The addresses are in use again.
  void exhume(std::uint64_t address, std::size_t bytes);
  /// Null if it was never released, or too long ago.
  [[nodiscard]] const Grave* grave_at(std::uint64_t address) const;

  /// Leaves out unknown actors, and a finding that has been made before by the same ones.
  void report(FindingKind kind, std::string message, std::initializer_list<Role> roles);
  [[nodiscard]] bool has_incidents() const noexcept { return !incidents_.empty(); }
  [[nodiscard]] std::vector<Incident> take_incidents() noexcept { return std::exchange(incidents_, {}); }

  /// What is buried while this lives goes with its context.
  class EndingContext {
   public:
    explicit EndingContext(Chronicle& chronicle) noexcept : flag_{chronicle.is_ending_context_ = true} {}
    EndingContext(const EndingContext&) = delete;
    EndingContext& operator=(const EndingContext&) = delete;
    ~EndingContext() { flag_ = false; }

   private:
    bool& flag_;
  };

 private:
  using Key = std::tuple<const void*, unsigned, const char*, std::string>;

  std::map<Key, Actor> actors_;
  /// By actor, from 1.
  std::vector<Incident::Part> parts_;
  std::set<Actor> excused_;

  std::map<std::uint64_t, Grave> graves_;
  /// Oldest first. Those of host memory have a list of their own, since they cost more to keep.
  std::list<std::uint64_t> buried_;
  std::list<std::pair<std::uint64_t, std::size_t>> buried_on_host_;
  std::size_t host_bytes_ = 0;
  bool is_ending_context_ = false;

  std::set<std::pair<FindingKind, std::vector<Actor>>> reported_;
  std::vector<Incident> incidents_;
};

}  // namespace misfire::fake
