#include "text.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace misfire::text {
namespace {

constexpr std::size_t kLongestCitation = 64;
constexpr std::size_t kMostChoicesListed = 10;

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::string_view nearest(std::string_view word, std::span<const std::string_view> choices) {
  if (word.size() > kLongestCitation) return {};
  const std::string wanted = lower(word);
  std::string_view best;
  std::size_t best_distance = wanted.size() / 3 + 2;
  for (const std::string_view choice : choices) {
    // The distance is at least the difference in length.
    if (choice.size() >= wanted.size() + best_distance || wanted.size() >= choice.size() + best_distance)
      continue;
    const std::size_t distance = edit_distance(wanted, lower(choice));
    if (distance < best_distance && distance < choice.size()) {
      best = choice;
      best_distance = distance;
    }
  }
  return best;
}

}  // namespace

std::string_view trim(std::string_view text) noexcept {
  constexpr std::string_view kSpaces = " \t\r\n\v\f";
  const std::size_t first = text.find_first_not_of(kSpaces);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpaces) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result{text};
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

bool is_digits(std::string_view text) noexcept {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string keyword(std::string_view text, char joiner) {
  std::string word = lower(trim(text));
  std::ranges::replace(word, joiner == '-' ? '_' : '-', joiner);
  return word;
}

std::string escape(std::string_view text, std::string_view special) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  std::string result;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7f) {
      result += {'\\', 'x', kHexDigits[byte / 16], kHexDigits[byte % 16]};
      continue;
    }
    if (special.find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

std::string cite(std::string_view text) {
  if (text.size() <= kLongestCitation) return '\'' + escape(text, {}) + '\'';
  std::size_t length = kLongestCitation;
  // Cut between UTF-8 characters.
  while (length > 0 && (static_cast<unsigned char>(text[length]) & 0xc0) == 0x80) --length;
  return '\'' + escape(text.substr(0, length), {}) + "...'";
}

std::string unknown(std::string_view what, std::string_view word, std::span<const std::string_view> choices) {
  std::string message = "unknown " + std::string{what} + ' ' + cite(word);
  if (const std::string_view near = nearest(word, choices); !near.empty()) {
    return message + "; did you mean " + cite(near) + '?';
  }
  if (choices.size() > kMostChoicesListed) return message;
  for (std::size_t index = 0; index < choices.size(); ++index) {
    message += index == 0 ? "; use " : index + 1 == choices.size() ? " or " : ", ";
    message += choices[index];
  }
  return message;
}

bool is_glob(std::string_view text) noexcept { return text.find_first_of("*?") != std::string_view::npos; }

bool glob_matches(std::string_view glob, std::string_view text) noexcept {
  // Only the latest star is ever retried: whatever an earlier one could take, it can take as well.
  std::size_t star = std::string_view::npos;
  std::size_t taken_to = 0;
  std::size_t g = 0;
  for (std::size_t t = 0; t < text.size();) {
    if (g < glob.size() && glob[g] == '*') {
      star = g++;
      taken_to = t;
    } else if (g < glob.size() && (glob[g] == '?' || glob[g] == text[t])) {
      ++g;
      ++t;
    } else if (star != std::string_view::npos) {
      g = star + 1;
      t = ++taken_to;
    } else {
      return false;
    }
  }
  return glob.find_first_not_of('*', g) == std::string_view::npos;
}

}  // namespace misfire::text
