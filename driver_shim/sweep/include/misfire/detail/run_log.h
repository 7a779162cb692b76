// What a sweep remembers of one run. It grows with the sites and the objects, and not with the calls.
#pragma once

#include <misfire/detail/entry_facts.h>
#include <misfire/detail/observer.h>
#include <misfire/finding.h>

#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

namespace misfire::detail {

/// Not thread-safe.
class RunLog {
 public:
  /// One successful call, by what `when=` would say without and with `site=`.
  struct Occurrence {
    std::uint64_t of_name = 0;
    std::uint64_t of_site = 0;

    friend auto operator<=>(const Occurrence&, const Occurrence&) = default;
  };

  struct Created {
    std::uint64_t bytes = 0;
    bool released = false;  ///< or at least tried
    bool excused = false;   ///< it had work pending when a wait failed
    bool after_fault = false;
  };

  /// One entry point's calls from one place.
  struct Site {
    Entry entry{};
    std::string name;
    std::uint64_t calls = 0;
    /// The first few and the latest. In a run with a fault, only those since the fault.
    std::vector<Occurrence> occurrences;
    std::vector<Created> created;
    /// For a push: how many have had no attempt at their pop.
    std::size_t open_pushes = 0;
  };

  struct LoggedCall {
    CallEvent event;
    std::size_t site = 0;
  };

  /// Keeps `per_site` occurrences at each site, and the last.
  explicit RunLog(std::size_t per_site) : per_site_{per_site} {}
  RunLog() = default;

  void add(const CallEvent& event, std::string_view site);
  void excuse(std::uint32_t process, const BusyObjects& busy);
  /// Gives the finding the faults and the calls that came before it.
  void add(Finding finding);

  /// In order of first use.
  [[nodiscard]] const std::vector<Site>& sites() const noexcept { return sites_; }
  [[nodiscard]] const Site* find(Entry entry, std::string_view site) const;
  [[nodiscard]] const std::vector<Finding>& findings() const noexcept { return findings_; }
  [[nodiscard]] std::uint64_t calls() const noexcept { return calls_; }
  [[nodiscard]] std::size_t faults() const noexcept { return faults_.size(); }
  [[nodiscard]] bool is_threaded() const noexcept { return is_threaded_; }
  [[nodiscard]] bool met_sticky_fault() const noexcept { return met_sticky_fault_; }
  /// Whether anything but a context was released after the last fault.
  [[nodiscard]] bool went_on_releasing() const noexcept { return went_on_releasing_; }

  /// Whether any call succeeded after the last fault, other than to name an error.
  [[nodiscard]] bool went_on() const noexcept { return went_on_; }

  enum class Focus { last_calls, last_fault };
  /// Adds the run's faults to the finding, and the calls at the focus.
  void give_context(Finding& finding, Focus focus) const;
  [[nodiscard]] std::optional<Finding::Step> last_call(std::string role) const;

 private:
  using ObjectKey = std::tuple<std::uint32_t, ObjectKind, std::uint64_t>;
  /// A site, and a place among what it created.
  using Origin = std::pair<std::size_t, std::size_t>;

  std::size_t site_index(Entry entry, std::string_view site);
  void count(const CallEvent& event, std::size_t site);
  void track_object(const CallEvent& event, std::size_t site);
  void track_push(const CallEvent& event, std::size_t site);
  void remember(const LoggedCall& call);

  std::size_t per_site_ = 0;
  std::uint64_t calls_ = 0;
  std::vector<Site> sites_;
  std::map<std::string_view, std::map<std::string, std::size_t, std::less<>>> site_by_call_;
  /// Each process has an injector of its own, and so counts of its own.
  std::map<std::pair<std::uint32_t, std::string_view>, std::uint64_t> name_counts_;
  std::map<std::pair<std::uint32_t, std::size_t>, std::uint64_t> site_counts_;
  std::map<std::uint32_t, std::uint32_t> first_threads_;
  /// A primary context can be held more than once.
  std::multimap<ObjectKey, Origin> live_;
  /// By process and thread.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::size_t>> pushes_;

  std::vector<LoggedCall> faults_;
  std::deque<LoggedCall> last_calls_;
  std::deque<LoggedCall> around_fault_;
  std::size_t wanted_after_fault_ = 0;
  std::vector<Finding> findings_;
  bool is_threaded_ = false;
  bool met_sticky_fault_ = false;
  bool went_on_releasing_ = false;
  bool went_on_ = false;
};

}  // namespace misfire::detail
