// The JSON report: each reader beside its writer. docs/formats.md describes it.
#include "base/failure.h"

#include <misfire/detail/quoting.h>
#include <misfire/detail/utf8.h>
#include "base/json_input.h"
#include "report/output.h"
#include "report/wording.h"

#include <algorithm>
#include <set>

namespace misfire::cli {
namespace {

constexpr unsigned kReportFormat = 1;

/// JSON is Unicode, but arguments and output are bytes. A byte that is not UTF-8 goes as the private-use
/// character U+EF00 plus its value, and so does each byte of such a character.
bool stands_for_a_byte(std::string_view text) {
  return text.starts_with("\xee\xbe") || text.starts_with("\xee\xbf");
}

std::string as_unicode(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const auto character = text::first_character(bytes);
    const std::size_t length = character && !stands_for_a_byte(bytes) ? character->length : 0;
    const auto byte = static_cast<unsigned char>(bytes.front());
    if (length == 0)
      text += {'\xee', static_cast<char>(0xbc | byte >> 6), static_cast<char>(0x80 | (byte & 0x3f))};
    text += bytes.substr(0, length);
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

std::string as_bytes(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const bool is_byte = stands_for_a_byte(text);
    bytes += is_byte ? static_cast<char>((text[1] & 3) << 6 | (text[2] & 0x3f)) : text.front();
    text.remove_prefix(is_byte ? 3 : 1);
  }
  return bytes;
}

/// A value in a report that is being read, with the way to it for messages. A missing or null one reads as
/// empty.
class ReportField {
 public:
  ReportField(const Json* value, std::string_view source, std::string path = {})
      : value_{value != nullptr && value->is_null() ? nullptr : value},
        source_{source},
        path_{std::move(path)} {}

  explicit operator bool() const { return value_ != nullptr; }

  ReportField operator[](const char* key) const {
    const bool has_key = is(Json::value_t::object, "an object") && value_->contains(key);
    return {has_key ? &value_->at(key) : nullptr, source_, path_ + '.' + key};
  }

  ReportField required(const char* key) const {
    ReportField field = (*this)[key];
    if (!field) field.refuse("is missing");
    return field;
  }

  std::string text() const {
    return is(Json::value_t::string, "a string") ? as_bytes(value_->get_ref<const std::string&>()) : "";
  }
  bool flag(bool otherwise = false) const {
    return is(Json::value_t::boolean, "true or false") ? value_->get<bool>() : otherwise;
  }
  std::uint64_t count(std::uint64_t otherwise = 0) const {
    return is(Json::value_t::number_unsigned, "a whole number") ? value_->get<std::uint64_t>() : otherwise;
  }
  double number() const {
    if (value_ != nullptr && !value_->is_number()) refuse("must be a number");
    return value_ == nullptr ? 0 : value_->get<double>();
  }
  int code() const {
    if (value_ != nullptr && !value_->is_number_integer()) refuse("must be a whole number");
    return value_ == nullptr ? 0 : value_->get<int>();
  }

  template <class Enum>
  Enum name_up_to(Enum last) const {
    const std::string name = text();
    for (auto value = Enum{}; value <= last; value = static_cast<Enum>(static_cast<int>(value) + 1)) {
      if (to_string(value) == name) return value;
    }
    refuse("is " + text::cite(name) + ", which this release does not know");
  }

  template <class Read>
  auto list(Read read) const {
    std::vector<std::invoke_result_t<Read, ReportField>> items;
    for (std::size_t index = 0; is(Json::value_t::array, "a list") && index < value_->size(); ++index)
      items.push_back(std::invoke(
          read, ReportField{&(*value_)[index], source_, path_ + '[' + std::to_string(index) + ']'}));
    return items;
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw Failure{std::string{source_} + ": " + path_.substr(1) + ' ' + cause};
  }

 private:
  bool is(Json::value_t type, const char* description) const {
    if (value_ != nullptr && value_->type() != type) refuse(std::string{"must be "} + description);
    return value_ != nullptr;
  }

  const Json* value_;
  std::string_view source_;
  std::string path_;
};

template <class Item, class Write>
Json json_list(const std::vector<Item>& items, Write write) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(write(item));
  return list;
}

Json text_or_null(const std::string& text) { return text.empty() ? Json{} : Json(as_unicode(text)); }

void add_unless_empty(Json& json, const char* key, const std::vector<std::string>& texts) {
  if (!texts.empty()) json[key] = json_list(texts, as_unicode);
}

Json write_step(const Finding::Step& step) {
  Json json;
  json["role"] = as_unicode(step.role);
  json["call"] = as_unicode(step.call);
  json["site"] = text_or_null(step.site);
  json["detail"] = text_or_null(step.detail);
  add_unless_empty(json, "callers", step.callers);
  if (!step.via.empty()) json["via"] = as_unicode(step.via);
  return json;
}

Finding::Step read_step(const ReportField& json) {
  return {json["role"].text(),
          json["call"].text(),
          json["site"].text(),
          json["detail"].text(),
          json["callers"].list(&ReportField::text),
          json["via"].text()};
}

Json write_nearby_call(const Finding::NearbyCall& call) {
  Json json;
  json["call"] = as_unicode(call.call);
  json["site"] = text_or_null(call.site);
  json["stream"] = call.stream ? Json(*call.stream) : Json{};
  json["result"] = call.result;
  json["injected"] = call.injected;
  return json;
}

Finding::NearbyCall read_nearby_call(const ReportField& json) {
  return {json["call"].text(), json["site"].text(),
          json["stream"] ? std::optional{json["stream"].count()} : std::nullopt, json["result"].code(),
          json["injected"].flag()};
}

Json write_finding(const Finding& finding, const Report& report) {
  Json json;
  json["kind"] = std::string{to_string(finding.kind)};
  json["message"] = as_unicode(finding.message);
  json["injected_call"] = text_or_null(finding.injected_call);
  json["plan"] = as_unicode(finding.plan);
  json["again"] = again_command(report, finding, text::shell_words(report.command));
  json["runs"] = finding.runs;
  json["seen_with"] = json_list(finding.seen_with, [](const std::string& plan) { return as_unicode(plan); });
  json["steps"] = json_list(finding.steps, write_step);
  json["timeline"] = json_list(finding.timeline, write_nearby_call);
  json["stderr"] = as_unicode(finding.output);
  return json;
}

Finding read_finding(const ReportField& json) {
  return {.kind = json.required("kind").name_up_to(static_cast<FindingKind>(kFindingKindCount - 1)),
          .message = json["message"].text(),
          .steps = json["steps"].list(read_step),
          .injected_call = json["injected_call"].text(),
          .plan = json["plan"].text(),
          .runs = json["runs"].count(1),
          .timeline = json["timeline"].list(read_nearby_call),
          .output = json["stderr"].text(),
          .seen_with = json["seen_with"].list([](const ReportField& plan) { return plan.text(); })};
}

Json write_faulted_run(const SweepRun& run) {
  Json json;
  json["call"] = as_unicode(run.call);
  json["site"] = text_or_null(run.site);
  add_unless_empty(json, "callers", run.callers);
  json["fault"] = as_unicode(run.fault);
  json["plan"] = as_unicode(run.plan);
  json["outcome"] = std::string{to_string(run.outcome)};
  return json;
}

SweepRun read_faulted_run(const ReportField& json) {
  return {json["call"].text(),
          json["site"].text(),
          json["fault"].text(),
          json["plan"].text(),
          json.required("outcome").name_up_to(SweepRun::Outcome::not_fired),
          json["callers"].list(&ReportField::text)};
}

Json write_place(const SourcePlace& place, Json json) {
  json["function"] = text_or_null(place.function);
  json["file"] = text_or_null(place.file);
  json["line"] = place.line == 0 ? Json{} : Json(place.line);
  for (const SourcePlace& caller : place.inlined_into)
    json["inlined_into"].push_back(write_place(caller, {}));
  return json;
}

SourcePlace read_place(const ReportField& json) {
  return {json["function"].text(), json["file"].text(), static_cast<unsigned>(json["line"].count()),
          json["inlined_into"].list(read_place)};
}

void read_shards(const ReportField& json, Report& report) {
  report.shard_count = json["shard_count"].count(1);
  if (json["shards"])
    report.shards = json["shards"].list([](const ReportField& shard) { return shard.count(); });
  const std::set distinct(report.shards.begin(), report.shards.end());
  if (distinct.empty() || distinct.size() != report.shards.size() || *distinct.begin() == 0 ||
      *distinct.rbegin() > report.shard_count) {
    json["shards"].refuse("must be different numbers from 1 to shard_count");
  }
  report.awaits_shards = json["awaits_shards"].flag() && distinct.size() < report.shard_count;
}

}  // namespace

std::string json_text(const Report& report) {
  const SweepReport& results = report.results;
  const auto finding = [&](const Finding& each) { return write_finding(each, report); };
  Json json;
  json["format"] = kReportFormat;
  json["mode"] = report.mode == Report::Mode::run ? "run" : "sweep";
  json["command"] = json_list(report.command, as_unicode);
  json["run_options"] = json_list(report.run_options, as_unicode);
  json["sweep_options"] = json_list(report.sweep_options, as_unicode);
  add_unless_empty(json, "selection", report.selection);
  json["runs"] = results.runs.size() + 1;
  json["seconds"] = report.seconds;
  json["complete"] = results.complete;
  json["error"] = text_or_null(results.error);
  json["ending"] = text_or_null(report.ending);
  json["shards"] = report.shards;
  json["shard_count"] = report.shard_count;
  json["awaits_shards"] = report.awaits_shards;
  add_unless_empty(json, "unjudged", results.unjudged);
  json["notes"] = json_list(results.notes, as_unicode);
  json["findings"] = json_list(results.findings, finding);
  json["unconfirmed"] = json_list(results.unconfirmed, finding);
  json["suppressed"] = json_list(report.suppressed, finding);
  json["faulted_runs"] = json_list(results.runs, write_faulted_run);
  Json& places = json["places"] = Json::array();
  for (const auto& [site, place] : report.places)
    places.push_back(write_place(place, {{"site", as_unicode(site)}}));
  return json.dump(2) + '\n';
}

Report parse_report(std::string_view text, const std::string& source) {
  const Json root = parse_json(text, source);
  if (!root.contains("format")) throw Failure{source + " is not a Misfire report: it has no \"format\""};
  const ReportField json{&root, source};
  const std::uint64_t format = json.required("format").count();
  if (format == 0) json["format"].refuse("must be at least 1");
  if (format > kReportFormat) {
    throw Failure{source + " has format " + std::to_string(format) +
                  ", and this release reads up to format " + std::to_string(kReportFormat) +
                  "; use a newer Misfire"};
  }

  Report report;
  report.mode = json["mode"].text() == "run" ? Report::Mode::run : Report::Mode::sweep;
  report.command = json["command"].list(&ReportField::text);
  report.run_options = json["run_options"].list(&ReportField::text);
  report.sweep_options = json["sweep_options"].list(&ReportField::text);
  report.results.findings = json.required("findings").list(read_finding);
  report.results.unconfirmed = json["unconfirmed"].list(read_finding);
  report.results.runs = json["faulted_runs"].list(read_faulted_run);
  report.results.notes = json["notes"].list(&ReportField::text);
  report.results.unjudged = json["unjudged"].list(&ReportField::text);
  report.selection = json["selection"].list(&ReportField::text);
  report.results.error = json["error"].text();
  report.results.complete = json["complete"].flag(true);
  report.suppressed = json["suppressed"].list(read_finding);
  const auto places = json["places"].list([](const ReportField& place) {
    return std::pair{place.required("site").text(), read_place(place)};
  });
  report.places.insert(places.begin(), places.end());
  read_shards(json, report);
  report.ending = json["ending"].text();
  report.seconds = json["seconds"].number();
  return report;
}

}  // namespace misfire::cli
