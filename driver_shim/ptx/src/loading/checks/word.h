// An instruction's first token, such as "ld.global.u32", taken apart.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace misfire::ptx {

/// Removes from `list` its first item and the separator after it.
inline std::string_view take_item(std::string_view& list, char separator) noexcept {
  const std::string_view item = list.substr(0, list.find(separator));
  list.remove_prefix(std::min(item.size() + 1, list.size()));
  return item;
}

[[nodiscard]] inline bool has_item(std::string_view list, char separator, std::string_view item) noexcept {
  while (!list.empty()) {
    if (take_item(list, separator) == item) return true;
  }
  return false;
}

struct Word {
  explicit Word(std::string_view text) : opcode{take_item(text, '.')} {
    while (!text.empty()) modifiers.push_back(take_item(text, '.'));
  }

  [[nodiscard]] bool has(std::string_view modifier) const noexcept {
    return std::find(modifiers.begin(), modifiers.end(), modifier) != modifiers.end();
  }

  std::string_view opcode;
  /// Without their dots. Types count.
  std::vector<std::string_view> modifiers;
};

}  // namespace misfire::ptx
