#include "report/suppressions.h"

#include "base/failure.h"
#include "base/files.h"
#include "report/grid.h"
#include "report/wording.h"

#include <misfire/detail/glob.h>
#include <misfire/detail/quoting.h>
#include <misfire/detail/runtime_entries.h>
#include <misfire/detail/text.h>
#include <misfire/detail/utf8.h>
#include <misfire/plan.h>

#include <algorithm>
#include <set>
#include <utility>

namespace misfire::cli {
namespace {

using SuppressionPattern = Suppressions::Pattern;

bool fits_glob(std::string_view glob, const std::string& text) {
  return text::Glob{glob, text::Glob::Case::ignored}.matches(text);
}

/// The scopes of a function and the folders of a file may be left out.
bool fits_end(const std::string& glob, const std::string& text, const char* separator) {
  return !text.empty() && (fits_glob(glob, text) || fits_glob('*' + (separator + glob), text));
}

std::string hyphenated(std::string word) {
  std::ranges::replace_if(
      word, [](char c) { return c == '_' || c == ' '; }, '-');
  return word;
}

class SuppressionLine {
 public:
  SuppressionLine(std::string_view text, std::string_view path, std::size_t number)
      : rest_{text}, path_{path}, number_{number} {}

  std::optional<SuppressionPattern> read() && {
    // On any line, since files get concatenated.
    rest_ = text::without_byte_order_mark(rest_);
    if (rest_.find('\0') != std::string_view::npos)
      refuse("the file is UTF-16 or binary; save it as UTF-8 text");
    if (is_at_end()) return std::nullopt;
    SuppressionPattern pattern{number_, take_kind()};
    while (!is_at_end()) {
      const std::string key = take_word(" \t=");
      if (is_at_end() || !rest_.starts_with('=')) refuse("expected '=' after " + text::cite(key));
      rest_.remove_prefix(1);
      const std::string value = is_at_end() ? "" : take_word(" \t");
      if (value.empty()) refuse(text::cite(key) + " has no value");
      set(pattern, key, value);
    }
    return pattern;
  }

 private:
  bool is_at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
    return rest_.empty() || rest_.starts_with('#');
  }

  std::string take_word(std::string_view ends) {
    if (!rest_.starts_with('"') && !rest_.starts_with('\'')) {
      std::string word{rest_.substr(0, rest_.find_first_of(ends))};
      rest_.remove_prefix(word.size());
      return word;
    }
    const std::size_t close = rest_.find(rest_.front(), 1);
    if (close == std::string_view::npos) refuse("the quote in " + text::cite(rest_) + " is not closed");
    std::string word{rest_.substr(1, close - 1)};
    rest_.remove_prefix(close + 1);
    return word;
  }

  std::string take_kind() {
    const std::string written = take_word(" \t:#");
    // As it is in a report.
    if (!is_at_end() && rest_.starts_with(':')) rest_.remove_prefix(1);
    std::string kinds;
    for (std::size_t index = 0; index < kFindingKindCount; ++index) {
      const std::string kind{to_string(static_cast<FindingKind>(index))};
      if (fits_glob(hyphenated(written), kind)) return hyphenated(written);
      kinds += kind + ", ";
    }
    refuse("unknown kind of finding " + text::cite(written) + "; use " + kinds + "or * for any");
  }

  void set(SuppressionPattern& pattern, const std::string& key, const std::string& value) const {
    const auto is = [&](std::string_view name) { return fits_glob(name, key); };
    if (is("injected") || is("call")) {
      std::optional<Rule>& calls = is("call") ? pattern.call : pattern.injected;
      if (calls) refuse(text::cite(key) + " is given twice");
      if (value.find(':') != std::string::npos)
        refuse(text::cite(key) + " takes names of calls, not a whole rule");
      auto rule = parse_rule(value);
      if (!rule) refuse(rule.error().cause);
      calls = std::move(*rule);
      return;
    }
    std::string* glob = is("role")       ? &pattern.role
                        : is("site")     ? &pattern.site
                        : is("function") ? &pattern.function
                        : is("file")     ? &pattern.file
                                         : nullptr;
    if (glob == nullptr)
      refuse("unknown key " + text::cite(key) + "; use injected, role, call, site, function or file");
    if (!glob->empty()) refuse(text::cite(key) + " is given twice");
    *glob = value;
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw Failure{std::string{path_} + ':' + std::to_string(number_) + ": " + cause};
  }

  std::string_view rest_;
  std::string_view path_;
  std::size_t number_;
};

bool names_call(const std::optional<Rule>& calls, const std::string& call) {
  return !calls || std::ranges::any_of(detail::entries_of_both_apis(), [&](const EntryInfo& entry) {
    return entry.name == call && calls->covers(entry.entry);
  });
}

SourcePlace place_of_site(const Report& report, const std::string& site) {
  const auto found = report.places.find(site);
  return found == report.places.end() ? SourcePlace{} : found->second;
}

bool matches_frame(const SuppressionPattern& pattern, const SourcePlace& frame, const std::string& site) {
  const std::string position = frame.file + ':' + std::to_string(frame.line);
  const auto is_in_file = [&](const std::string& glob) {
    return fits_end(glob, frame.file, "/") || (!frame.file.empty() && fits_end(glob, position, "/"));
  };
  const auto is_in_function = [&](const std::string& glob) {
    return fits_end(glob, frame.function, "::") || fits_end(glob + "<*>", frame.function, "::");
  };
  // Any of the things that a rule's site= takes.
  const auto is_at = [&](const std::string& glob) {
    return fits_glob(glob, site) || fits_glob(glob + "+0x*", site) || is_in_file(glob) ||
           is_in_function(glob);
  };
  return (pattern.site.empty() || is_at(pattern.site)) &&
         (pattern.file.empty() || is_in_file(pattern.file)) &&
         (pattern.function.empty() || is_in_function(pattern.function));
}

bool matches_step(const SuppressionPattern& pattern, const Finding::Step& step, const Report& report) {
  if (!pattern.role.empty() && !fits_glob(hyphenated(pattern.role), hyphenated(step.role))) return false;
  const auto matches = [&](const std::string& frame) {
    return std::ranges::any_of(flattened(place_of_site(report, frame)), [&](const SourcePlace& place) {
      return matches_frame(pattern, place, frame);
    });
  };
  return (matches(step.site) || (!step.via.empty() && matches(step.via)) ||
          std::ranges::any_of(step.callers, matches)) &&
         names_call(pattern.call, step.call);
}

bool matches_finding(const SuppressionPattern& pattern, const Finding& finding, const Report& report) {
  if (!fits_glob(pattern.kind, std::string{to_string(finding.kind)})) return false;
  const auto matches = [&](const Finding::Step& step) { return matches_step(pattern, step, report); };
  // A pattern for one caller of a helper must not hide the others.
  const auto is_left_out = [&](Finding::Step step) {
    return std::exchange(step.role, Finding::kInjectedRole) == Finding::kLikewiseRole && !matches(step);
  };
  if (finding.kind == FindingKind::swallowed_error && std::ranges::any_of(finding.steps, is_left_out))
    return false;
  return (finding.steps.empty() ? matches({}) : std::ranges::any_of(finding.steps, matches)) &&
         names_call(pattern.injected, finding.injected_call);
}

/// What a line cannot hold is left to a glob.
std::string suppression_term(const char* key, std::string value) {
  if (value.empty()) return {};
  const bool is_printable = text::printable(value) == value;
  std::ranges::replace_if(
      value, [&](char c) { return c == '"' || (!is_printable && (c < ' ' || c > '~')); }, '?');
  const bool is_bare = value.find_first_of(" '#") == std::string::npos;
  return std::string{' '} + key + '=' + (is_bare ? value : '"' + value + '"');
}

/// It names no line and no offset where it can name a function or a file, so that it outlasts a rebuild.
std::string suppression_for(const Finding& finding, const ShownFrames& frames) {
  std::string line{to_string(finding.kind)};
  const Finding::Step* step = telling_step_of(finding);
  if (step == nullptr) return line;
  line += suppression_term("role", hyphenated(step->role));
  if (parse_rule(step->call)) line += suppression_term("call", step->call);
  // Naming a helper would cover a new mistake of any of its callers, so that is done only if the helper is at
  // fault.
  const std::string frame = frames.blamed_frame(finding, *step);
  const SourcePlace place = own_places(frames.report(), frame).front();
  if (place.function.empty() && place.line == 0) return line + suppression_term("site", frame);
  return line + suppression_term("function", place.function) +
         suppression_term("file", place.line == 0 ? "" : std::string{text::file_name_in(place.file)});
}

}  // namespace

Suppressions::Suppressions(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    File& file = files_.emplace_back(File{path});
    const std::string text = read_file(path, kMaxPlanBytes);
    std::size_t number = 0;
    for (const std::string_view line : text::lines_of(text)) {
      if (auto pattern = SuppressionLine{line, path, ++number}.read())
        file.patterns.push_back(std::move(*pattern));
      if (file.patterns.size() > kMaxPlanRules)
        throw Failure{path + " has more than the limit of 10,000 suppressions"};
    }
  }
}

void Suppressions::apply(Report& report) const {
  std::set<const Pattern*> used;
  const auto is_known = [&](const Finding& finding) {
    bool is_matched = false;
    for (const File& file : files_) {
      for (const Pattern& pattern : file.patterns) {
        if (!matches_finding(pattern, finding, report)) continue;
        used.insert(&pattern);
        is_matched = true;
      }
    }
    return is_matched;
  };
  std::ranges::for_each(report.suppressed, is_known);
  for (std::vector<Finding>* findings : {&report.results.findings, &report.results.unconfirmed}) {
    for (Finding& finding : std::exchange(*findings, {}))
      (is_known(finding) ? report.suppressed : *findings).push_back(std::move(finding));
  }

  // The finding may be in the part of the sweep that the report does not cover.
  if (report.shards.size() < report.shard_count || !shortfall_of(report).empty()) return;
  for (const File& file : files_) {
    std::string unused;
    for (const Pattern& pattern : file.patterns) {
      if (!used.contains(&pattern))
        unused += (unused.empty() ? file.path + ':' : ", ") + std::to_string(pattern.line_number);
    }
    if (!unused.empty()) report.results.notes.push_back("suppressions that matched nothing: " + unused);
  }
}

std::string suppressions_text(const Report& report) {
  std::string text = "# Known findings. Delete a line when its finding is fixed.\n";
  const ShownFrames frames{report};
  std::set<std::string> lines;
  for (const auto* findings : {&report.results.findings, &report.results.unconfirmed, &report.suppressed}) {
    for (const Finding& finding : *findings) {
      const auto [line, is_new] = lines.insert(suppression_for(finding, frames));
      if (is_new) text += "\n# " + text::printable(finding.message) + '\n' + *line + '\n';
    }
  }
  return text;
}

}  // namespace misfire::cli
