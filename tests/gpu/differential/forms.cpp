#include "forms.h"

#include "operand_values.h"

#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <map>
#include <memory>
#include <stdexcept>

namespace misfire::differential {
namespace {

constexpr unsigned kExactRows = 704;
constexpr unsigned kApproximateRows = 64;
constexpr unsigned kFormBlock = 64;

constexpr const char* kFormKernel = R"(.version 8.2
.target sm_90
.address_size 64
.visible .entry form(.param .u64 input, .param .u64 output) {{
.reg .b32 %row, %block, %word;
.reg .b64 %in, %out;
mov.u32 %row, %tid.x;
mov.u32 %block, %ctaid.x;
mad.lo.u32 %row, %block, {}, %row;
ld.param.u64 %in, [input];
ld.param.u64 %out, [output];
mad.wide.u32 %in, %row, {}, %in;
mad.wide.u32 %out, %row, {}, %out;
{}{};
{}ret;
}}
)";

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

void expand(const std::string& pattern, std::vector<std::string>& forms) {
  const std::size_t open = pattern.find('<');
  if (open == std::string::npos) return forms.push_back(pattern);
  const std::size_t close = pattern.find('>', open);
  for (const std::string& choice : split(pattern.substr(open + 1, close - open - 1), ',')) {
    expand(pattern.substr(0, open) + choice + pattern.substr(close + 1), forms);
  }
}

ValueKind kind_in(const std::string& form, const std::string& name) {
  const ValueKind* kind = value_kind_named(name);
  for (const std::string& modifier : split(form.substr(0, form.find(' ')), '.')) {
    const ValueKind* named = value_kind_named(modifier);
    if (named != nullptr && (name == "T" || (name == "F" && kind == nullptr))) kind = named;
  }
  if (kind == nullptr) throw std::invalid_argument{fmt::format("{} has no type {}", form, name)};
  return *kind;
}

/// A thread reads 8 bytes for each source, and writes one or two words for each result.
struct FormKernel {
  explicit FormKernel(const std::string& form) {
    for (std::size_t at = 0; at < form.size();) {
      if (form[at] != '$' && form[at] != '=') {
        body += form[at++];
        continue;
      }
      const std::size_t end = std::min(form.find_first_of(",;.| ", at), form.size());
      const std::string type = form.substr(at + 1, end - at - 1);
      add_operand(kind_in(form, type), form[at] == '=');
      at = end;
    }
  }

  void add_operand(const ValueKind& kind, bool is_result) {
    const std::string name = fmt::format("%v{}", sources.size() + result_words);
    const bool is_predicate = kind.sort == ValueKind::Sort::predicate;
    const std::string type = is_predicate ? "pred" : fmt::format("b{}", kind.register_bits());
    const std::string carrier = is_predicate ? "%word" : name;
    body += name;
    before += fmt::format(".reg .{} {};\n", type, name);
    if (is_result) {
      if (is_predicate) after += fmt::format("selp.b32 %word, 1, 0, {};\n", name);
      after += fmt::format("st.global.b{} [%out+{}], {};\n", kind.register_bits(), result_words * 4, carrier);
      result_words += kind.bits == 64 ? 2 : 1;
      result = kind;
    } else {
      before +=
          fmt::format("ld.global.b{} {}, [%in+{}];\n", kind.register_bits(), carrier, sources.size() * 8);
      if (is_predicate) before += fmt::format("setp.ne.b32 {}, %word, 0;\n", name);
      sources.push_back(kind);
    }
  }

  [[nodiscard]] std::string text() const {
    return fmt::format(fmt::runtime(kFormKernel), kFormBlock, sources.size() * 8, result_words * 4, before,
                       body, after);
  }

  std::string before, body, after;
  std::vector<ValueKind> sources;
  ValueKind result;
  std::size_t result_words = 0;
};

bool is_within(Tolerance tolerance, const ValueKind& kind, std::uint64_t expected, std::uint64_t actual) {
  const std::uint64_t magnitude = ~std::uint64_t{0} >> (65 - kind.bits);
  const std::uint64_t infinity = magnitude >> kind.fraction_bits << kind.fraction_bits;
  if ((expected & magnitude) >= infinity || (actual & magnitude) >= infinity) return expected == actual;
  if (std::max(expected, actual) - std::min(expected, actual) <= tolerance.ulps) return true;
  const auto value = [](std::uint64_t bits) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  };
  return std::abs(value(expected) - value(actual)) < tolerance.absolute;
}

auto closeness(Tolerance tolerance, ValueKind kind) {
  return [=](const Words& expected, const Words& actual, std::size_t index) {
    const auto close = [&](auto pick) { return is_within(tolerance, kind, pick(expected), pick(actual)); };
    if (kind.bits == 32) return close([&](const Words& words) { return words[index]; });
    if (kind.bits == 64) {
      return close(
          [&](const Words& words) { return std::uint64_t{words[index | 1]} << 32 | words[index / 2 * 2]; });
    }
    return close([&](const Words& words) { return words[index] & 0xffff; }) &&
           close([&](const Words& words) { return words[index] >> 16; });
  };
}

using SharedValues = std::shared_ptr<const std::vector<std::uint64_t>>;

Case case_of(const std::string& form, Tolerance tolerance,
             std::map<std::string, SharedValues>& known_values) {
  const FormKernel kernel{form};
  const unsigned rows = tolerance.ulps == 0 ? kExactRows : kApproximateRows;
  std::string key = std::to_string(rows);
  for (const ValueKind& kind : kernel.sources) {
    key += fmt::format(" {}.{}.{}.{}", static_cast<int>(kind.sort), kind.bits, kind.fraction_bits,
                       kind.elements);
  }
  SharedValues& values = known_values[key];
  if (!values) values = std::make_shared<std::vector<std::uint64_t>>(operand_values(kernel.sources, rows));

  Case made{.name = form,
            .ptx = kernel.text(),
            .kernel = "form",
            .grid = {rows / kFormBlock, 1, 1},
            .block = {kFormBlock, 1, 1},
            .output_bytes = rows * kernel.result_words * 4};
  made.input = [values] {
    Words words(values->size() * 2);
    std::memcpy(words.data(), values->data(), words.size() * 4);
    return words;
  };
  made.origin = [values, count = kernel.sources.size(), words = kernel.result_words](std::size_t index) {
    const std::span row{values->data() + index / words * count, count};
    return fmt::format("word {} for ({:#x})", index % words, fmt::join(row, ", "));
  };
  if (tolerance.ulps != 0) made.is_close = closeness(tolerance, kernel.result);
  return made;
}

}  // namespace

std::vector<Case> cases_of(std::span<const Forms> table) {
  std::map<std::string, SharedValues> known_values;
  std::vector<Case> cases;
  for (const auto& [pattern, tolerance] : table) {
    std::vector<std::string> forms;
    expand(std::string{pattern}, forms);
    for (const std::string& form : forms) cases.push_back(case_of(form, tolerance, known_values));
  }
  return cases;
}

}  // namespace misfire::differential
