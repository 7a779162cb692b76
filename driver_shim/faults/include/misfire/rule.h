// A fault rule: which calls fail, when and how. docs/rules.md is the reference.
#pragma once

#include <misfire/detail/call_set.h>
#include <misfire/entry.h>
#include <misfire/plan_error.h>

#include <chrono>
#include <cstdint>
#include <iosfwd>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <tl/expected.hpp>

namespace misfire {

/// What becomes of a call on which a rule fires.
enum class Effect : std::uint8_t {
  before,   ///< the call does nothing and fails
  after,    ///< the call takes effect, then fails
  deferred  ///< the call succeeds, and the device faults when its work runs
};

[[nodiscard]] std::string_view to_string(Effect effect) noexcept;

/// Which of a rule's matching calls it fires on, counting from 1. The default is all of them.
struct Occurrences {
  static constexpr std::uint64_t kEndless = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t first = 1;
  std::uint64_t last = kEndless;
  std::uint64_t step = 1;

  [[nodiscard]] constexpr bool contains(std::uint64_t count) const noexcept {
    return count >= first && count <= last && (count - first) % step == 0;
  }

  friend bool operator==(const Occurrences&, const Occurrences&) = default;
};

/// A value. Each builder function gives a changed copy:
///
///     Rule{Entry::cuMemAlloc}.error(CUDA_ERROR_OUT_OF_MEMORY).when(3)
///
/// Every Rule makes sense. An argument that makes none, as in `when(0)`, is a mistake in the calling code and
/// throws std::invalid_argument. Give text from users to `parse_rule`, which returns its errors.
class Rule {
 public:
  static constexpr std::chrono::nanoseconds kForever = std::chrono::nanoseconds::max();

  /// What the rule says after its calls. The defaults stand for keys that are not given.
  struct Terms {
    std::optional<CUresult> error;
    Effect effect = Effect::before;
    std::optional<bool> sticky;
    Occurrences when;
    double probability = 1;
    std::optional<std::uint64_t> times;
    std::optional<std::uint64_t> min_bytes;
    std::string kernel;
    std::string site;
    std::optional<std::chrono::nanoseconds> delay;
    std::string process;

    friend bool operator==(const Terms&, const Terms&) = default;
  };

  /// Covers every ABI version and per-thread form of the entry point.
  explicit Rule(Entry entry) : calls_{entry} {}
  explicit Rule(CallClass call_class) : calls_{call_class} {}
  /// Covers every entry point.
  [[nodiscard]] static Rule any_call();

  /// Covers more calls, which share the rule's one count.
  [[nodiscard]] Rule also(Entry entry) const;
  [[nodiscard]] Rule also(CallClass call_class) const;
  /// Covers fewer calls. At least one must be left.
  [[nodiscard]] Rule except(Entry entry) const;
  [[nodiscard]] Rule except(CallClass call_class) const;

  /// `error=`: the code that the call gives, from 1 to 999. By default it is the call's most plausible one.
  [[nodiscard]] Rule error(CUresult code) const;
  /// `effect=`: whether the call fails before it takes effect, after, or when its work runs.
  [[nodiscard]] Rule effect(Effect effect) const;
  /// `sticky=`: whether the device stays faulted afterwards. By default the code decides.
  [[nodiscard]] Rule sticky(bool sticky = true) const;
  /// `when=N`, `when=N..M` and `when=N..M+STEP`.
  [[nodiscard]] Rule when(std::uint64_t count) const;
  [[nodiscard]] Rule when(std::uint64_t first, std::uint64_t last, std::uint64_t step = 1) const;
  /// `when=N+` and `when=N+STEP`.
  [[nodiscard]] Rule when_from(std::uint64_t first, std::uint64_t step = 1) const;
  /// `p=`: fires on this share of its occurrences. The plan's seed chooses which.
  [[nodiscard]] Rule probability(double probability) const;
  /// Fires at most this often.
  [[nodiscard]] Rule times(std::uint64_t count) const;
  /// `min-bytes=`: matches only calls that allocate, copy or fill at least this much.
  [[nodiscard]] Rule min_bytes(std::uint64_t bytes) const;
  /// `kernel=`: matches only calls for a kernel whose name fits the glob.
  [[nodiscard]] Rule kernel(std::string_view pattern) const;
  /// `site=`: matches only calls whose stack has a frame that fits the glob. `site_name` gives the pattern
  /// for a known site.
  [[nodiscard]] Rule site(std::string_view pattern) const;
  /// `process=`: under the command, matches only calls from a process whose number or name fits the glob.
  /// Elsewhere the one process has the number 1.
  [[nodiscard]] Rule process(std::string_view pattern) const;
  /// `delay=`: holds the call up for a duration, or for `kForever`.
  [[nodiscard]] Rule delay(std::chrono::nanoseconds duration) const;

  [[nodiscard]] const Terms& terms() const noexcept { return terms_; }
  /// Whether the entry point is among the rule's calls, whatever its other terms say.
  [[nodiscard]] bool covers(Entry entry) const noexcept { return calls_.entries()[index_of(entry)]; }
  /// The code that the rule gives this entry point. CUDA_SUCCESS if it only delays.
  [[nodiscard]] CUresult code_for(Entry entry) const noexcept;

  friend bool operator==(const Rule&, const Rule&) = default;

 private:
  friend class Rulebook;
  friend tl::expected<Rule, PlanError> parse_rule(std::string_view text);
  friend std::string to_string(const Rule& rule);

  explicit Rule(detail::CallSet calls) : calls_{std::move(calls)} {}

  template <class Field, class Value>
  [[nodiscard]] Rule with(Field Terms::*field, Value value) const;
  [[nodiscard]] Rule without(const detail::CallSet& calls) const;

  detail::CallSet calls_;
  Terms terms_;
};

/// One rule, such as "cuMemAlloc:error=out_of_memory:when=3". The error has no source or line.
[[nodiscard]] tl::expected<Rule, PlanError> parse_rule(std::string_view text);

/// The canonical text, on one line. It parses back to an equal rule.
[[nodiscard]] std::string to_string(const Rule& rule);
std::ostream& operator<<(std::ostream& stream, const Rule& rule);

}  // namespace misfire
