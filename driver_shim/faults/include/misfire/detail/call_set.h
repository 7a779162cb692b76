// The CALLS part of a rule.
#pragma once

#include <misfire/entry.h>

#include <bitset>
#include <string>
#include <string_view>
#include <tl/expected.hpp>

namespace misfire::detail {

/// It has room for the entry points of both APIs.
using EntryBits = std::bitset<1152>;

/// One or more entry points, and the text that selects them. It holds all of a name's forms or none.
class CallSet {
 public:
  explicit CallSet(Entry entry);
  explicit CallSet(CallClass call_class);
  [[nodiscard]] static CallSet all();

  /// Names, globs and classes, separated by commas; a '!' takes one out. The error is the cause.
  [[nodiscard]] static tl::expected<CallSet, std::string> parse(std::string_view text);

  /// A set that adds no entry point leaves the text as it is.
  void add(const CallSet& other);
  /// Likewise. `other` is one name, glob or class. The caller must refuse a set that is left empty.
  void remove(const CallSet& other);

  [[nodiscard]] const EntryBits& entries() const noexcept { return entries_; }
  [[nodiscard]] bool has_driver_calls() const noexcept;
  [[nodiscard]] bool has_runtime_calls() const noexcept { return (entries_ >> kEntryCount).any(); }
  [[nodiscard]] const std::string& text() const noexcept { return text_; }

  friend bool operator==(const CallSet&, const CallSet&) = default;

 private:
  CallSet() = default;
  [[nodiscard]] static tl::expected<CallSet, std::string> parse_one(std::string_view word);
  [[nodiscard]] static tl::expected<CallSet, std::string> parse_glob(std::string_view glob);

  EntryBits entries_;
  std::string text_;
};

}  // namespace misfire::detail
