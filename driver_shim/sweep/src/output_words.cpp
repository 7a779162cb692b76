#include "output_words.h"

#include <misfire/detail/text.h>

#include <algorithm>
#include <span>

namespace misfire::detail {
namespace {

bool is_digit(char c) noexcept { return c >= '0' && c <= '9'; }

bool is_letter(char c) noexcept {
  return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || (c & 0x80) != 0;
}

std::size_t word_length(std::string_view rest) noexcept {
  if (rest.front() == '=') return std::min(rest.find_first_not_of('='), rest.size());
  const auto at = [&](std::size_t index) { return index < rest.size() ? rest[index] : ' '; };
  std::size_t length = 0;
  for (;; ++length) {
    const char c = at(length);
    // The point and the exponent's sign of a number.
    const bool is_inside_number = length > 0 && is_digit(rest.front()) && is_digit(at(length + 1)) &&
                                  (c == '.' || ((c == '-' || c == '+') && (at(length - 1) | 0x20) == 'e'));
    if (!is_digit(c) && !is_letter(c) && !is_inside_number) return std::max<std::size_t>(length, 1);
  }
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> known) {
  constexpr std::size_t kLongest = 16;
  return word.size() <= kLongest && std::ranges::find(known, text::lower(word)) != known.end();
}

bool is_unit_of_time(std::string_view word) {
  return is_one_of(
      word, {"ns", "us", "\u00b5s", "\u03bcs", "ms", "s", "nsec", "usec", "msec", "msecs", "sec", "secs",
             "second", "seconds", "milliseconds", "microseconds", "nanoseconds", "minutes"});
}

bool is_unit_of_speed(std::string_view word) {
  return is_one_of(word, {"fps", "flops", "mflops", "gflops", "tflops", "gops", "mbps", "gbps"});
}

bool names_a_measure(std::string_view word) {
  return is_one_of(word, {"time", "elapsed", "took", "taken", "duration", "latency", "runtime", "timestamp",
                          "bandwidth", "throughput", "speedup"});
}

/// Looks at the words around one that starts with a digit.
class Number {
 public:
  Number(std::span<const Word> words, std::size_t index) noexcept : words_{words}, index_{index} {}

  /// "12 ms", "1.5s", "0m1.2s", "40 GB/s", "3 ms/step" or "9 GFLOPS".
  [[nodiscard]] bool has_unit() const {
    const std::string_view number = at(0);
    const std::string_view suffix =
        number.substr(std::min(number.find_last_of("0123456789") + 1, number.size()));
    const std::string_view unit = suffix.empty() ? at(1) : suffix;
    const int after = suffix.empty() ? 2 : 1;
    return is_unit_of_time(unit) || is_unit_of_speed(unit) ||
           (at(after) == "/" && is_unit_of_time(at(after + 1)));
  }

  /// "time: 0.3", "elapsed=4", "Time (ms): 12", "avg_ms: 12", "GFLOPS: 9" or "frames/s: 30".
  [[nodiscard]] bool has_label() const {
    const int label = at(-1) == ":" || at(-1) == "=" ? -2 : -1;
    if (at(label) == ")" || at(label) == "]") {
      return is_unit_of_time(at(label - 1)) || is_unit_of_speed(at(label - 1));
    }
    const std::string_view name = at(label);
    const std::string_view last_part = name.substr(name.rfind('_') + 1);
    if (label == -1) return names_a_measure(last_part);
    // Alone, "s" or "ms" is as likely to be the name of a result.
    const bool is_unit = last_part != name || at(label - 1) == "/" || is_one_of(at(label - 1), {"per", "in"});
    return names_a_measure(last_part) || is_unit_of_speed(last_part) ||
           (is_unit && is_unit_of_time(last_part));
  }

  /// The first of the three numbers of "9:41:07" or "2026-01-31".
  [[nodiscard]] bool starts_clock_or_date() const {
    const auto is_two_digits = [](std::string_view word) {
      return word.size() >= 2 && text::is_digits(word.substr(0, 2)) &&
             (word.size() == 2 || !is_digit(word[2]));
    };
    const bool is_year = at(0).size() == 4 && at(0).starts_with("20");
    const bool has_separators =
        at(1) == at(3) && (at(1) == ":" || (is_year && (at(1) == "-" || at(1) == "/")));
    return has_separators && is_two_digits(at(2)) && is_two_digits(at(4));
  }

 private:
  [[nodiscard]] std::string_view at(int offset) const noexcept {
    const std::size_t index = index_ + static_cast<std::size_t>(offset);
    return index < words_.size() ? words_[index].text : std::string_view{};
  }

  std::span<const Word> words_;
  std::size_t index_;
};

/// A warning changes pytest's last line to "2 passed, 1 warning in 0.1s".
void drop_count_of_warnings(std::vector<Word>& words) {
  for (auto word = words.begin(); words.end() - word > 3; ++word) {
    if (word[0].text == "," && text::is_digits(word[1].text) && word[2].text.starts_with("warning") &&
        word[3].text == "in") {
      words.erase(word, word + 3);
      return;
    }
  }
}

}  // namespace

std::vector<Word> words_of(std::string_view line) {
  std::vector<Word> words;
  for (std::size_t start = 0; (start = line.find_first_not_of(" \t")) != std::string_view::npos;) {
    const std::size_t length = word_length(line.substr(start));
    words.push_back({line.substr(0, start), line.substr(start, length)});
    line.remove_prefix(start + length);
  }
  drop_count_of_warnings(words);
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (!is_digit(words[index].text.front())) continue;
    const Number number{words, index};
    if (number.starts_clock_or_date()) {
      for (const std::size_t part : {0U, 2U, 4U}) words[index + part].is_noise = true;
    } else if (number.has_unit() || number.has_label()) {
      words[index].is_noise = true;
    }
  }
  return words;
}

std::string without_noise(const std::vector<Word>& words) {
  const bool has_noise = std::ranges::any_of(words, &Word::is_noise);
  std::string line;
  bool follows_noise = false;
  for (const Word& word : words) {
    if (!word.is_noise && !follows_noise) line += word.space_before;
    // A rule of '=' is often as long as the rest of the line leaves room for.
    line += word.is_noise ? "\n" : has_noise && word.text.front() == '=' ? "=" : word.text;
    follows_noise = word.is_noise;
  }
  return line;
}

}  // namespace misfire::detail
