#include <misfire/detail/call_stack.h>
#include <misfire/detail/quoting.h>
#include <misfire/detail/result_words.h>
#include <misfire/detail/trace_json.h>
#include <misfire/site.h>

#include <algorithm>

#include "real_digits.h"

namespace misfire::detail {
namespace {

class JsonObject {
 public:
  /// The key needs no escapes, and the value is JSON already.
  void add(std::string_view key, std::string_view value) {
    text_.append(text_.size() == 1 ? "\"" : ",\"").append(key).append("\":").append(value);
  }

  void add_unless_empty(std::string_view key, std::string_view text) {
    if (!text.empty()) add(key, text::json_string(text));
  }

  [[nodiscard]] std::string close() && { return std::move(text_) + '}'; }

 private:
  std::string text_{'{'};
};

std::string hex_json(std::uint64_t bits) { return '"' + text::hex(bits) + '"'; }

/// Many readers keep numbers as doubles, which would lose the low bits of a large one.
std::string natural_json(std::uint64_t value) {
  return value < std::uint64_t{1} << 53 ? text::digits_of(value) : hex_json(value);
}

std::string scalar_json(Parameter::Kind kind, std::uint64_t bits) {
  if (kind == Parameter::Kind::integer) return text::digits_of(static_cast<std::int64_t>(bits));
  return kind == Parameter::Kind::natural ? natural_json(bits) : hex_json(bits);
}

std::string argument_json(const Parameter& parameter, const TraceArgument& argument) {
  if (!argument.fields.empty()) {
    JsonObject structure;
    for (const TraceField& field : argument.fields)
      structure.add(field.name, scalar_json(field.kind, field.bits));
    return std::move(structure).close();
  }
  if (!argument.bits) return "null";
  if (parameter.kind == Parameter::Kind::text) {
    return *argument.bits == 0 ? "null"
                               : text::json_string(argument.text + (argument.truncated ? "..." : ""));
  }
  if (parameter.kind != Parameter::Kind::real) return scalar_json(parameter.kind, *argument.bits);
  const std::string digits = real_digits(*argument.bits, parameter.size);
  return digits.ends_with("inf") || digits.ends_with("nan") ? text::json_string(digits) : digits;
}

std::string arguments_json(const TraceRecord& record) {
  const std::span<const Parameter> parameters = info(record.entry).parameters;
  JsonObject arguments;
  for (std::size_t index = 0; index < std::min(parameters.size(), record.arguments.size()); ++index) {
    arguments.add(parameters[index].name, argument_json(parameters[index], record.arguments[index]));
  }
  return std::move(arguments).close();
}

/// Such as ["put (upload.cpp:12)","main (upload.cpp:41)"].
std::string stack_json(const CallStack& stack) {
  std::string list;
  for (const SourcePlace& place : stack.places()) {
    list.append(list.empty() ? "" : ",").append(text::json_string(to_string(place)));
  }
  return '[' + list + ']';
}

}  // namespace

std::string trace_header_line(std::string_view driver) {
  JsonObject header;
  header.add("format", text::digits_of(kTraceFormat));
  header.add("driver", text::json_string(driver));
  return std::move(header).close() + '\n';
}

std::string trace_json_line(const TraceRecord& record, std::string_view site, int process) {
  const EntryInfo& entry = info(record.entry);
  const std::string_view result = result_name(api_of(record.entry), record.result);
  JsonObject line;
  line.add("sequence", text::digits_of(record.sequence));
  line.add("process", text::digits_of(process));
  line.add("thread", text::digits_of(record.thread));
  line.add("call", text::json_string(entry.name));
  line.add("symbol", text::json_string(entry.symbol));
  line.add("arguments", arguments_json(record));
  line.add("result", result.empty() ? "null" : text::json_string(result));
  line.add("code", text::digits_of(static_cast<int>(record.result)));
  line.add("injected", record.injected == CUDA_SUCCESS ? "false" : "true");
  if (record.injected != CUDA_SUCCESS && record.result == CUDA_SUCCESS) {
    line.add("deferred", text::digits_of(static_cast<int>(record.injected)));
  }
  line.add_unless_empty("site", site);
  line.add_unless_empty("function", site_function(record.site));
  if (record.site.stack != nullptr) line.add("stack", stack_json(stack_of(record.site)));
  line.add("start_ns", text::digits_of(std::chrono::nanoseconds{record.start.time_since_epoch()}.count()));
  line.add("duration_ns", text::digits_of(record.duration.count()));
  line.add_unless_empty("kernel", record.kernel);
  if (record.bytes) line.add("bytes", natural_json(*record.bytes));
  if (record.stream) line.add("stream", hex_json(reinterpret_cast<std::uintptr_t>(*record.stream)));
  return std::move(line).close() + '\n';
}

}  // namespace misfire::detail
