#include "call_globs.h"

#include <array>
#include <vector>

#include "text.h"

namespace misfire::detail {
namespace {

/// For each name, a set of places in it: bit N stands before character N. No name is as long as 64.
using Places = std::vector<std::uint64_t>;

struct NameIndex {
  NameIndex() {
    for (const EntryInfo& entry : all_entries()) {
      if (names.empty() || names.back() != entry.name) names.push_back(entry.name);
      name_of[index_of(entry.entry)] = names.size() - 1;
    }
    for (std::size_t name = 0; name < names.size(); ++name) {
      const std::string lower = text::lower(names[name]);
      for (std::size_t place = 0; place < lower.size(); ++place) {
        for (const char c : {lower[place], '?'}) {
          Places& places = places_of[static_cast<unsigned char>(c)];
          places.resize(names.size());
          places[name] |= std::uint64_t{1} << place;
        }
      }
    }
  }

  std::vector<std::string_view> names;
  std::array<std::size_t, kEntryCount> name_of{};
  /// By character. Empty for one that is in no name.
  std::array<Places, 256> places_of;
};

}  // namespace

EntryBits entries_matching(std::string_view glob) {
  // Never destroyed, since a program may parse a rule while statics are being destroyed.
  static const auto* const index = new NameIndex;
  // Where the part of the glob so far can end.
  Places ends(index->names.size(), 1);
  for (const char c : glob) {
    if (c == '*') {
      // Sets every bit above the lowest.
      for (std::uint64_t& end : ends) end |= -end;
      continue;
    }
    const Places& places = index->places_of[static_cast<unsigned char>(c)];
    if (places.empty()) return {};
    for (std::size_t name = 0; name < ends.size(); ++name) ends[name] = (ends[name] & places[name]) << 1;
  }
  EntryBits entries;
  for (std::size_t entry = 0; entry < kEntryCount; ++entry) {
    const std::size_t name = index->name_of[entry];
    if ((ends[name] >> index->names[name].size() & 1) != 0) entries[entry] = true;
  }
  return entries;
}

}  // namespace misfire::detail
