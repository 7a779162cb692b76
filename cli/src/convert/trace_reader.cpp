#include "convert/trace_reader.h"

#include "base/descriptor.h"
#include "base/failure.h"
#include "base/json_input.h"
#include "base/loose_text.h"

#include <fcntl.h>
#include <misfire/detail/quoting.h>
#include <misfire/detail/text.h>
#include <misfire/detail/trace_json.h>
#include <misfire/detail/units.h>
#include <misfire/detail/utf8.h>

#include <cstring>

namespace misfire::cli {
namespace {

constexpr std::size_t kLongestTraceLine = std::size_t{4} << 20;
constexpr std::string_view kCallStart = R"({"sequence":)";

/// Whether the text opens an object and stops before it is closed.
bool is_unfinished(std::string_view line) noexcept {
  int depth = 0;
  bool in_string = false;
  for (std::size_t index = 0; index < line.size(); ++index) {
    const char c = line[index];
    if (c == '\\') {
      ++index;
    } else if (c == '"') {
      in_string = !in_string;
    } else if (!in_string && (c == '{' || c == '[')) {
      if (++depth > kMaxJsonNesting) return false;
    } else if (!in_string && (c == '}' || c == ']') && --depth == 0) {
      return false;
    }
  }
  return line.starts_with('{');
}

const Json* member_of(const Json& object, std::string_view key) {
  if (!object.is_object()) return nullptr;
  for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) {
    if (name == key) return value.is_null() ? nullptr : &value;
  }
  return nullptr;
}

/// Other tools may have quoted it, or given it a decimal point.
std::optional<std::uint64_t> natural_of(const Json& value) {
  if (value.is_number_unsigned()) return value.get<std::uint64_t>();
  std::string digits = value.is_string() ? value.get<std::string>() : value.dump();
  if (digits.ends_with(".0")) digits.resize(digits.size() - 2);
  const auto natural = detail::parse_natural(digits);
  return natural ? std::optional{*natural} : std::nullopt;
}

class TraceReader {
 public:
  TraceReader(const std::string& path, const std::function<void(TracedCall, std::string_view)>& take)
      : path_{path}, take_{take} {}

  void feed(std::string_view piece) {
    while (!piece.empty()) {
      const std::size_t end = piece.find('\n');
      buffer_ += piece.substr(0, end);
      if (buffer_.size() > kLongestTraceLine)
        refuse("the line is over the limit of " + detail::size_text(kLongestTraceLine));
      if (end == std::string_view::npos) return;
      end_line();
      piece.remove_prefix(end + 1);
    }
  }

  TraceSummary finish() && {
    end_line();
    if (!on_fake_) throw Failure{path_ + " is empty, so it is not a trace"};
    if (cuts_ > 0) {
      summary_.warnings.push_back(path_ + ':' + std::to_string(first_cut_) +
                                  ": the trace is cut off in this line; left out " +
                                  text::counted(cuts_, "call"));
    }
    return std::move(summary_);
  }

 private:
  void end_line() {
    std::string_view line = buffer_;
    if (text::is_utf16(line)) refuse("this is UTF-16; save it as UTF-8");
    line = text::without_byte_order_mark(line);
    if (line = without_blanks(line); !line.empty()) read_line(line);
    buffer_.clear();
    ++line_;
  }

  void read_line(std::string_view line) {
    if (!on_fake_ && (!line.starts_with('{') || is_unfinished(line))) refuse_as_foreign();
    try {
      object_ = parse_json(line, path_, line_);
    } catch (const Failure&) {
      // Another process may have gone on writing where one was cut off.
      const std::size_t next = std::min(line.find(kCallStart, 1), line.size());
      if (!is_unfinished(line.substr(0, next))) throw;
      if (cuts_++ == 0) first_cut_ = line_;
      if (next == line.size()) return;
      line.remove_prefix(line.rfind(kCallStart));
      if (is_unfinished(line)) return;
      object_ = parse_json(line, path_, line_);
    }
    if (member_of(object_, "format") != nullptr) return read_header();
    if (!on_fake_) refuse_as_foreign();
    TracedCall call = read_call();
    if (call.result == CUDA_SUCCESS) learn_machine(call.name);
    take_(std::move(call), line);
  }

  void read_header() {
    if (const std::uint64_t format = number("format"); format != detail::kTraceFormat) {
      refuse("the trace has format " + std::to_string(format) + ", and this misfire reads format " +
             std::to_string(detail::kTraceFormat));
    }
    if (member_of(object_, "findings") != nullptr) refuse("this is a report, not a trace");
    on_fake_ = folded_word(words("driver")) == "fake";
  }

  [[nodiscard]] TracedCall read_call() const {
    const Json* injected = member_of(object_, "injected");
    if (injected != nullptr && !injected->is_boolean()) refuse("'injected' is neither true nor false");
    if (words("call").empty()) refuse("'call' is missing");
    return {.line = line_,
            .process = number("process"),
            .sequence = number("sequence"),
            .thread = number("thread"),
            .name = std::string{without_blanks(words("call"))},
            .result = code("code"),
            .deferred = member_of(object_, "deferred") == nullptr ? CUDA_SUCCESS : code("deferred"),
            .injected = injected != nullptr && injected->get<bool>(),
            .on_fake = on_fake_ == true,
            .site = std::string{words("site")},
            .function = std::string{words("function")},
            .kernel = std::string{words("kernel")},
            .start_ns = number("start_ns"),
            .duration_ns = number("duration_ns")};
  }

  void learn_machine(std::string_view call) {
    const auto learn = [&](std::optional<std::uint64_t>& fact, std::string_view argument) {
      const Json* arguments = member_of(object_, "arguments");
      const Json* value = arguments == nullptr ? nullptr : member_of(*arguments, argument);
      if (const auto known = value == nullptr ? std::nullopt : natural_of(*value))
        fact = std::max(fact, known);
    };
    MachineFacts& machine = summary_.machine;
    if (call == "cuDeviceGetCount" || call == "cudaGetDeviceCount") learn(machine.devices, "count");
    if (call == "cuDeviceTotalMem") learn(machine.device_memory, "bytes");
    if (call == "cuMemGetInfo" || call == "cudaMemGetInfo") learn(machine.device_memory, "total");
    if (call == "cuDriverGetVersion" || call == "cudaDriverGetVersion")
      learn(machine.driver_version, "driverVersion");
  }

  [[nodiscard]] std::uint64_t number(std::string_view key) const {
    const Json* value = member_of(object_, key);
    if (value == nullptr) refuse(text::cite(key) + " is missing");
    const std::optional<std::uint64_t> natural = natural_of(*value);
    if (!natural) refuse(text::cite(key) + " is not a whole number from 0 up");
    return *natural;
  }

  [[nodiscard]] CUresult code(std::string_view key) const {
    const std::uint64_t value = number(key);
    if (value > CUDA_ERROR_UNKNOWN) refuse(text::cite(key) + " is not a CUresult: they end at 999");
    return static_cast<CUresult>(value);
  }

  /// Empty if the member is missing.
  [[nodiscard]] std::string_view words(std::string_view key) const {
    const Json* value = member_of(object_, key);
    if (value == nullptr) return {};
    if (!value->is_string()) refuse(text::cite(key) + " is not a string");
    return value->get_ref<const std::string&>();
  }

  [[noreturn]] void refuse_as_foreign() const {
    refuse(R"(this is not a trace: one from 'misfire run --trace' starts with a line such as {"format":1})");
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw Failure{path_ + ':' + std::to_string(line_) + ": " + cause};
  }

  const std::string& path_;
  const std::function<void(TracedCall, std::string_view)>& take_;
  std::string buffer_;
  std::uint64_t line_ = 1;
  Json object_;
  /// Set by the header.
  std::optional<bool> on_fake_;
  std::uint64_t cuts_ = 0;
  std::uint64_t first_cut_ = 0;
  TraceSummary summary_;
};

}  // namespace

TraceSummary read_trace(const std::string& path,
                        const std::function<void(TracedCall, std::string_view)>& take) {
  TraceReader reader{path, take};
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file || !file.read_all([&](std::string_view piece) { reader.feed(piece); }))
    throw Failure{"cannot read " + path + ": " + std::strerror(errno)};
  return std::move(reader).finish();
}

}  // namespace misfire::cli
