// What a sweep remembers of one run. It grows with the sites and the objects, and not with the calls.
#pragma once

#include <misfire/detail/entry_facts.h>
#include <misfire/detail/frame.h>
#include <misfire/detail/observer.h>
#include <misfire/detail/result_words.h>
#include <misfire/finding.h>

#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

namespace misfire::detail {

[[nodiscard]] Finding::Step step_at(const Site& site, std::string_view role, std::string_view call,
                                    std::string detail = {});

/// The start of one of a run's calls.
struct Moment {
  std::uint64_t call = 0;  ///< its number among all that the log has, from 1
  std::chrono::nanoseconds time{};
};

/// Not thread-safe.
class RunLog {
 public:
  /// Means something only to the log that gave it.
  enum class SiteId : std::uint32_t {};

  /// One successful call, by what `when=` would say without and with `site=`.
  struct Occurrence {
    std::uint64_t of_name = 0;
    std::uint64_t of_site = 0;
    Moment moment{};
  };

  /// A time is a call's number among all that the log has, from 1.
  struct Created {
    std::uint64_t bytes = 0;
    std::uint32_t thread = 0;
    std::uint64_t created_at = 0;
    /// Or at least tried. 0 if it never was.
    std::uint64_t released_at = 0;
    bool excused = false;  ///< it had work pending when a wait failed
    bool after_fault = false;
  };

  /// One entry point's calls from one site in one process.
  struct Calls {
    Entry entry{};
    SiteId site{};
    std::uint32_t process = 0;
    std::uint64_t first_at = 0;
    std::uint64_t count = 0;
    /// Of those, the ones that met a dead device.
    std::uint64_t fatal_count = 0;
    /// The first few and the latest. In a run with a fault, only those since the fault.
    std::vector<Occurrence> occurrences;
    std::vector<Created> created;
    /// For a push: the thread of each that has had no attempt at its pop.
    std::multiset<std::uint32_t> open_pushes;
  };

  struct Process {
    /// As `process=` takes it.
    std::string name;
    /// Empty unless it is known to have called exit, or returned from main.
    std::optional<int> status;
    std::uint32_t first_thread = 0;
    std::map<std::string_view, std::uint64_t> counts_by_name;
  };

  /// What one thread did after the run's last fault, exit handlers aside.
  struct Aftermath {
    /// Whether any call succeeded, other than to name an error.
    bool went_on = false;
    /// When the oldest of the objects that it released was created, or 0. Contexts do not count.
    std::uint64_t oldest_released = 0;
    /// Where it created, released or queued something, as indexes of `calls`. Contexts do not count.
    std::set<std::size_t> acted_at;
  };

  /// Keeps `per_site` occurrences at each site, and the last.
  explicit RunLog(std::size_t per_site) : per_site_{per_site} {}
  RunLog() = default;

  /// Gives the process's number for `CallEvent::process`. A log that is told of none has one, with no name.
  std::uint32_t add_process(std::string name, std::optional<int> status);
  /// Sites with the same id are the same.
  [[nodiscard]] SiteId add_site(Site site);
  void add(const CallEvent& event, SiteId site);
  /// For a call that had not returned when the run was stopped.
  void add_open_call(std::uint32_t thread, Entry entry, SiteId site);
  void excuse(std::uint32_t process, const BusyObjects& busy);
  /// Gives the finding the faults and the calls that came before it.
  void add(Finding finding);

  /// In order of first use.
  [[nodiscard]] const std::vector<Calls>& calls() const noexcept { return calls_; }
  [[nodiscard]] const Site& site(SiteId id) const { return sites_[static_cast<std::size_t>(id)]; }
  [[nodiscard]] const std::vector<Process>& processes() const noexcept { return processes_; }
  /// This log's calls at the place of some of another log's, or null.
  [[nodiscard]] const Calls* find(const RunLog& other, const Calls& theirs) const;
  [[nodiscard]] Finding::Step step_for(const Calls& calls, std::string_view role) const;

  [[nodiscard]] const std::vector<Finding>& findings() const noexcept { return findings_; }
  [[nodiscard]] const std::vector<Finding::Step>& open_calls() const noexcept { return open_calls_; }
  [[nodiscard]] std::uint64_t call_count() const noexcept { return call_count_; }
  [[nodiscard]] Moment first_call() const noexcept { return first_call_; }
  [[nodiscard]] bool is_threaded() const noexcept { return is_threaded_; }
  [[nodiscard]] bool uses_both_apis() const noexcept { return apis_.size() > 1; }
  [[nodiscard]] bool met_sticky_fault() const noexcept { return met_sticky_fault_; }
  /// Null if no fault fired.
  [[nodiscard]] const CallEvent* last_fault() const noexcept {
    return faults_.empty() ? nullptr : &faults_.back().event;
  }
  [[nodiscard]] std::uint64_t last_fault_at() const noexcept { return last_fault_at_; }
  /// The first read of the last-error slot that gave the last fault's code, with the times of both.
  struct Echo {
    std::size_t calls = 0;  ///< an index of `calls`
    std::uint64_t fault_at = 0;
    std::uint64_t read_at = 0;
  };
  [[nodiscard]] const std::optional<Echo>& echo_of_fault() const noexcept { return echo_; }
  /// For a thread of the process that had the last fault.
  [[nodiscard]] Aftermath aftermath_of(std::uint32_t thread) const;

  enum class Focus { last_calls, last_fault };
  /// Adds the run's faults to the finding, and the calls at the focus.
  void give_context(Finding& finding, Focus focus) const;
  [[nodiscard]] std::optional<Finding::Step> last_call(std::string_view role) const;
  /// The call that met a dead device most often. Other threads and processes may have made later ones.
  [[nodiscard]] std::optional<Finding::Step> looping_call() const;

 private:
  struct LoggedCall {
    CallEvent event;
    std::size_t calls = 0;
  };
  using ObjectKey = std::tuple<std::uint32_t, ObjectKind, std::uint64_t>;
  /// An index of `calls_`, and a place among what those created.
  using Origin = std::pair<std::size_t, std::size_t>;

  void count(const CallEvent& event, Calls& calls);
  /// Gives the object that the call released, or null.
  const Created* track_object(const CallEvent& event, std::size_t calls);
  void track_push(const CallEvent& event, std::size_t calls);
  void track_aftermath(const CallEvent& event, std::size_t calls, const Created* released);
  void track_echo(const CallEvent& event, std::size_t calls);
  void remember(const LoggedCall& call);

  std::size_t per_site_ = 0;
  std::uint64_t call_count_ = 0;
  Moment first_call_;
  std::vector<Process> processes_;
  std::map<std::string, std::uint32_t> process_by_name_;
  std::vector<Site> sites_;
  std::map<std::string, SiteId> site_by_id_;
  std::vector<Calls> calls_;
  std::map<std::tuple<SiteId, std::uint32_t, std::string_view>, std::size_t> calls_by_place_;
  /// A primary context can be held more than once.
  std::multimap<ObjectKey, Origin> live_;
  /// By process and thread.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::size_t>> pushes_;

  std::vector<LoggedCall> faults_;
  std::map<std::uint32_t, Aftermath> aftermaths_;
  std::deque<LoggedCall> last_calls_;
  std::deque<LoggedCall> around_fault_;
  std::size_t wanted_after_fault_ = 0;
  std::vector<Finding> findings_;
  std::vector<Finding::Step> open_calls_;
  std::uint64_t last_fault_at_ = 0;
  std::optional<Echo> echo_;
  std::set<Api> apis_;
  bool is_threaded_ = false;
  bool met_sticky_fault_ = false;
};

}  // namespace misfire::detail
