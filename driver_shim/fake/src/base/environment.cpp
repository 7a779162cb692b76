#include "base/environment.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

namespace misfire::fake {
namespace {

/// As nvidia-smi prints it.
std::string uuid_text(int board) {
  std::string text = "GPU";
  for (std::size_t index = 0; const char byte : uuid_of_board(board).bytes) {
    const bool starts_group = index == 0 || (index >= 4 && index <= 10 && index % 2 == 0);
    char digits[4];
    std::snprintf(digits, sizeof digits, starts_group ? "-%02x" : "%02x", static_cast<unsigned char>(byte));
    text += digits;
    ++index;
  }
  return text;
}

std::optional<int> board_named(const std::string& word, int boards) {
  if (word.starts_with("GPU-")) {
    std::vector<int> matches;
    for (int board = 0; board < boards; ++board) {
      if (uuid_text(board).starts_with(word)) matches.push_back(board);
    }
    return matches.size() == 1 ? std::optional{matches.front()} : std::nullopt;
  }
  char* end = nullptr;
  const long number = std::strtol(word.c_str(), &end, 10);
  return end != word.c_str() && number >= 0 && number < boards ? std::optional{static_cast<int>(number)}
                                                               : std::nullopt;
}

}  // namespace

CUuuid uuid_of_board(int board) noexcept {
  constexpr std::string_view kPrefix = "misfire-fake";
  CUuuid uuid{};
  kPrefix.copy(uuid.bytes, kPrefix.size());
  std::memcpy(uuid.bytes + kPrefix.size(), &board, sizeof board);
  return uuid;
}

std::optional<std::vector<int>> visible_boards(std::string_view list, int boards) {
  std::vector<int> visible;
  while (!list.empty()) {
    const std::string word{list.substr(0, list.find(','))};
    list.remove_prefix(std::min(list.size(), word.size() + 1));
    const std::optional<int> board = board_named(word, boards);
    if (!board) break;
    if (std::ranges::count(visible, *board) != 0) return std::nullopt;
    visible.push_back(*board);
  }
  return visible;
}

}  // namespace misfire::fake
