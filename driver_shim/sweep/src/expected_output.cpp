#include "expected_output.h"

#include <misfire/detail/quoting.h>
#include <misfire/detail/text.h>
#include <misfire/detail/utf8.h>

#include <algorithm>
#include <unordered_map>

namespace misfire::detail {
namespace {

/// Each line is tried against every form, so their number has a limit. Further lines that vary are left out.
constexpr std::size_t kMostForms = 256;
/// How far ahead a line's partner in another run is looked for.
constexpr std::size_t kPartnerReach = 16;

/// A long line is shown from just before the place where it differs from the other.
std::string excerpt(std::string_view line, std::string_view other) {
  constexpr std::size_t kLongest = 60;
  constexpr std::size_t kBefore = 20;
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(line, other).in1 - line.begin());
  const std::size_t start =
      same > kLongest - kBefore && std::max(line.size(), other.size()) > kLongest ? same - kBefore : 0;
  return (start == 0 ? "\"" : "\"...") + text::printable(text::clipped(line.substr(start), kLongest)) + '"';
}

}  // namespace

ExpectedOutput::ExpectedOutput(std::string clean, bool is_ordered)
    : clean_{std::move(clean)}, is_ordered_{is_ordered}, lines_{keyed_lines(clean_)} {}

std::string ExpectedOutput::key_of(std::string_view line) const {
  std::vector<Word> words = words_of(line);
  const auto fits = [](const Part& part, const Word& word) {
    return part.is_noise || (part.text ? *part.text == word.text : word.has_digit());
  };
  for (const Form& form : forms_) {
    if (!std::ranges::equal(form, words, fits)) continue;
    for (std::size_t index = 0; index < words.size(); ++index) words[index].is_noise |= form[index].is_noise;
  }
  return without_noise(words);
}

std::vector<ExpectedOutput::Line> ExpectedOutput::keyed_lines(const std::string& output) const {
  std::vector<Line> lines;
  for (const std::string_view line : text::lines_of(output)) {
    if (std::string key = key_of(line); !key.empty()) lines.push_back({std::string{line}, std::move(key)});
  }
  return lines;
}

std::vector<std::size_t> ExpectedOutput::unmatched(const std::vector<Line>& lines,
                                                   const std::vector<Line>& others) {
  std::unordered_map<std::string_view, std::ptrdiff_t> left;
  for (const Line& other : others) ++left[other.key];
  std::vector<std::size_t> indexes;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    if (left[lines[index].key]-- <= 0) indexes.push_back(index);
  }
  return indexes;
}

std::size_t ExpectedOutput::first_missing(const std::vector<Line>& theirs) const {
  if (const std::vector<std::size_t> absent = unmatched(lines_, theirs); !absent.empty())
    return absent.front();
  if (!is_ordered_) return lines_.size();
  std::size_t matched = 0;
  for (const Line& line : theirs) {
    if (matched < lines_.size() && line.key == lines_[matched].key) ++matched;
  }
  return matched;
}

// A form holds for every line that looks the same, since some of those may have agreed by chance.
bool ExpectedOutput::learn_form(const Line& ours, const Line& theirs) {
  const std::vector<Word> our_words = words_of(ours.text);
  const std::vector<Word> their_words = words_of(theirs.text);
  if (our_words.size() != their_words.size() || forms_.size() == kMostForms) return false;
  Form form;
  std::size_t same = 0;
  std::size_t other_text = 0;
  for (std::size_t index = 0; index < our_words.size(); ++index) {
    const Word& word = our_words[index];
    const bool is_same = word.text == their_words[index].text;
    form.push_back({word.has_digit() ? std::nullopt : std::optional{std::string{word.text}}, !is_same});
    same += is_same ? 1U : 0U;
    other_text += !is_same && !(word.has_digit() && their_words[index].has_digit()) ? 1U : 0U;
  }
  // Otherwise it would fit lines that have nothing to do with these.
  if (same <= other_text) return false;
  forms_.push_back(std::move(form));
  return true;
}

bool ExpectedOutput::learn_from(const std::string& other) {
  std::vector<Line> theirs = keyed_lines(other);
  if (first_missing(theirs) == lines_.size()) return false;

  const std::vector<std::size_t> partners = unmatched(theirs, lines_);
  const std::vector<std::size_t> varying = unmatched(lines_, theirs);
  if (!varying.empty() && !varying_line_) varying_line_ = lines_[varying.front()].text;
  std::size_t next = 0;
  for (const std::size_t index : varying) {
    const std::string key = key_of(lines_[index].text);
    const std::size_t end = std::min(next + kPartnerReach, partners.size());
    // A form that has been learnt meanwhile may cover it.
    const bool is_covered = key != lines_[index].key;
    for (std::size_t partner = next; partner < end; ++partner) {
      const Line& candidate = theirs[partners[partner]];
      if (key_of(candidate.text) == key || (!is_covered && learn_form(lines_[index], candidate))) {
        next = partner + 1;
        break;
      }
    }
  }

  for (Line& line : lines_) line.key = key_of(line.text);
  theirs = keyed_lines(other);
  for (const std::size_t index : unmatched(lines_, theirs)) lines_[index].key.clear();
  std::erase_if(lines_, [](const Line& line) { return line.key.empty(); });
  if (first_missing(theirs) != lines_.size()) is_ordered_ = false;
  return true;
}

std::optional<std::string> ExpectedOutput::difference_in(const std::string& output) const {
  if (output == clean_) return std::nullopt;
  const std::vector<Line> theirs = keyed_lines(output);
  const std::size_t missing = first_missing(theirs);
  if (missing == lines_.size()) return std::nullopt;

  const std::string& wanted = lines_[missing].text;
  const Line* nearest = nullptr;
  std::ptrdiff_t longest_start = -1;
  for (const std::size_t index : unmatched(theirs, lines_)) {
    const std::ptrdiff_t start = std::ranges::mismatch(wanted, theirs[index].text).in1 - wanted.begin();
    if (start > longest_start) std::tie(nearest, longest_start) = std::pair{&theirs[index], start};
  }
  if (unmatched(lines_, theirs).empty()) return "printed " + excerpt(wanted, {}) + " out of order";
  if (nearest == nullptr) return "did not print " + excerpt(wanted, {});
  return "printed " + excerpt(nearest->text, wanted) + " in place of " + excerpt(wanted, nearest->text);
}

}  // namespace misfire::detail
