// SARIF 2.1.0, from which code hosts annotate a pull request. docs/reports.md says what goes where.
#include "base/json_input.h"
#include "report/grid.h"
#include "report/output.h"
#include "report/wording.h"

#include <fmt/core.h>
#include <misfire/detail/quoting.h>
#include <misfire/detail/text.h>
#include <misfire/version.h>

#include <algorithm>
#include <cctype>
#include <set>

namespace misfire::cli {
namespace {

constexpr const char* kRootName = "SRCROOT";

std::string uri_path(const std::string& path) {
  std::string uri;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain = std::isalnum(byte) != 0 || std::string_view{"/-._~"}.find(c) != std::string::npos;
    uri += is_plain ? std::string{c} : fmt::format("%{:02X}", byte);
  }
  return uri;
}

/// In a message, braces mark an argument, and "[text](target)" is a link.
Json sarif_message(std::string_view text) {
  const std::string doubled =
      text::replaced(text::replaced(text::printable(text, "\n"), "{", "{{"), "}", "}}");
  return {{"text", text::replaced(doubled, "](", "\\](")}};
}

class SarifReport {
 public:
  SarifReport(const Report& report, std::filesystem::path root)
      : report_{report},
        frames_{report},
        root_{std::move(root)},
        program_{text::shell_words(report.command)} {}

  std::string text() const {
    std::set<FindingKind> kinds;
    Json results = Json::array();
    for (const ListedFinding& listed : Grid{report_}.findings) {
      kinds.insert(listed.finding->kind);
      results.push_back(result_of(listed));
    }
    Json rules = Json::array();
    for (const FindingKind kind : kinds) {
      const Json meaning = sarif_message(meaning_of(kind));
      rules.push_back({{"id", to_string(kind)},
                       {"shortDescription", meaning},
                       {"fullDescription", meaning},
                       {"help", meaning}});
    }
    Json run{
        {"tool", {{"driver", {{"name", "Misfire"}, {"version", MISFIRE_VERSION_STRING}, {"rules", rules}}}}},
        {"invocations", Json::array({invocation()})},
        {"originalUriBaseIds", {{kRootName, {{"uri", "file://" + uri_path(root_ / "")}}}}},
        {"results", std::move(results)}};
    return Json{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                {"version", "2.1.0"},
                {"runs", Json::array({std::move(run)})}}
               .dump(1) +
           '\n';
  }

 private:
  Json invocation() const {
    Json notifications = Json::array();
    const std::string shortfall = shortfall_of(report_);
    if (!shortfall.empty())
      notifications.push_back({{"level", "error"}, {"message", sarif_message(shortfall)}});
    for (const std::string& note : report_.results.notes)
      notifications.push_back({{"level", "note"}, {"message", sarif_message(note)}});
    return {{"executionSuccessful", shortfall.empty()},
            {"toolExecutionNotifications", std::move(notifications)}};
  }

  /// The path from the root, or an empty one for a file that is elsewhere.
  std::filesystem::path within_root(const std::string& file) const {
    std::filesystem::path way = resolved(file).lexically_relative(root_);
    return way.empty() || *way.begin() == ".." ? std::filesystem::path{} : way;
  }

  const std::filesystem::path& resolved(const std::string& file) const {
    const auto [known, is_new] = resolved_.try_emplace(file);
    if (std::error_code error; is_new) {
      known->second = std::filesystem::weakly_canonical(std::filesystem::absolute(file, error), error);
      if (error) known->second = file;
    }
    return known->second;
  }

  Json artifact(const std::string& file) const {
    const std::filesystem::path way = within_root(file);
    if (way.empty()) return {{"uri", "file://" + uri_path(resolved(file))}};
    return {{"uri", uri_path(way)}, {"uriBaseId", kRootName}};
  }

  Json location_of(const SourcePlace& place) const {
    Json location = Json::object();
    if (place.line != 0)
      location["physicalLocation"] = {{"artifactLocation", artifact(place.file)},
                                      {"region", {{"startLine", place.line}}}};
    if (const std::string& name = place.line == 0 && place.function.empty() ? place.file : place.function;
        !name.empty())
      location["logicalLocations"] = Json::array({{{"fullyQualifiedName", text::printable(name)}}});
    return location;
  }

  /// Innermost first, from the frame named `first` on.
  std::vector<SourcePlace> places_of(const Finding::Step& step, const std::string& first) const {
    const ShownFrames::Stack stack{step};
    std::vector<SourcePlace> places;
    for (auto frame = std::ranges::find(stack.frames, first); frame != stack.frames.end(); ++frame)
      std::ranges::move(own_places(report_, *frame), std::back_inserter(places));
    return places;
  }

  /// A host shows a result only at a file, and best at one of the project's. Without source lines, that is
  /// the program.
  Json best_location(const std::vector<SourcePlace>& places) const {
    auto best = std::ranges::find_if(places, [&](const SourcePlace& place) {
      return place.line != 0 && !detail::is_installed_source(place.file) && !within_root(place.file).empty();
    });
    if (best == places.end())
      best = std::ranges::find_if(places, [](const SourcePlace& place) { return place.line != 0; });
    if (best != places.end()) return location_of(*best);
    Json location = location_of(places.empty() ? SourcePlace{} : places.front());
    if (!report_.command.empty())
      location["physicalLocation"] = {{"artifactLocation", artifact(report_.command.front())}};
    return location;
  }

  Json result_of(const ListedFinding& listed) const {
    using Standing = ListedFinding::Standing;
    const Finding& finding = *listed.finding;
    const Finding::Step* telling = telling_step_of(finding);
    const std::string heading = listed.standing == Standing::unconfirmed ? "seen once only: " : "";
    Json result{
        {"ruleId", to_string(finding.kind)},
        {"level", listed.standing == Standing::confirmed ? "error" : "note"},
        {"message",
         sarif_message(heading + title_of(finding) + '\n' + finding_lines(frames_, finding, program_))},
        {"locations",
         Json::array({best_location(telling == nullptr
                                        ? std::vector<SourcePlace>{}
                                        : places_of(*telling, frames_.blamed_frame(finding, *telling)))})},
        {"properties", {{"again", again_command(report_, finding, program_)}}}};
    if (listed.standing == Standing::suppressed)
      result["suppressions"] = Json::array({{{"kind", "external"}}});

    std::set<std::string> seen;
    for (const Finding::Step& step : finding.steps) {
      const std::vector<SourcePlace> places = places_of(step, step.site);
      Json stack{{"message", sarif_message(step.role + ' ' + action_of(step))}, {"frames", Json::array()}};
      for (const SourcePlace& place : places) stack["frames"].push_back({{"location", location_of(place)}});
      // The schema allows no stack twice.
      if (!seen.insert(stack.dump()).second) continue;
      if (&step != telling) {
        Json& related = result["relatedLocations"].emplace_back(best_location(places));
        related["id"] = seen.size();
        related["message"] = stack["message"];
      }
      result["stacks"].push_back(std::move(stack));
    }
    return result;
  }

  const Report& report_;
  ShownFrames frames_;
  std::filesystem::path root_;
  std::string program_;
  mutable std::map<std::string, std::filesystem::path> resolved_;
};

}  // namespace

std::string sarif_text(const Report& report, const std::filesystem::path& root) {
  return SarifReport{report, root}.text();
}

}  // namespace misfire::cli
