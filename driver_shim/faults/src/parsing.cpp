#include "parsing.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace misfire::text {
namespace {

constexpr std::size_t kMostChoicesListed = 12;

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

std::string keyword(std::string_view text, char joiner) {
  std::string word = lower(trim(text));
  std::ranges::replace(word, joiner == '-' ? '_' : '-', joiner);
  return word;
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

}  // namespace misfire::text
