#include "loading/checks/scopes.h"

#include "loading/literal.h"

#include <algorithm>

namespace misfire::ptx {

Meaning Meaning::of(const Variable& variable, Kind kind) noexcept {
  return {kind,          variable.space, variable.type, variable.vector, variable.is_array,
          variable.size, variable.count};
}

void Scopes::open() { starts_.push_back({entries_.size(), expected_.size()}); }

void Scopes::close() {
  const Start start = starts_.back();
  const auto has_come = [this](const Expected& label) {
    const Meaning* meaning = find(label.name);
    return meaning != nullptr && meaning->kind == Meaning::Kind::label;
  };
  const auto own = expected_.begin() + static_cast<std::ptrdiff_t>(start.expected);
  expected_.erase(std::remove_if(own, expected_.end(), has_come), expected_.end());
  starts_.pop_back();
  if (starts_.empty() && !expected_.empty())
    refuse(expected_.front().line, quoted(expected_.front().name) + " is not declared");

  for (; entries_.size() > start.entries; entries_.pop_back()) {
    const Entry& entry = entries_.back();
    if (entry.hidden == nullptr) {
      index_for(entry.meaning).erase(entry.name);
    } else {
      index_for(entry.meaning)[entry.name] = entry.hidden;
    }
  }
}

void Scopes::declare(std::string_view name, const Meaning& meaning, std::uint32_t line) {
  const Entry* member = meaning.count == 0 ? find_entry(name) : nullptr;
  Entry*& innermost = index_for(meaning)[name];
  for (const Entry* known : {member, static_cast<const Entry*>(innermost)}) {
    if (known != nullptr && known->depth == starts_.size()) refuse(line, quoted(name) + " is declared twice");
  }
  innermost = &entries_.emplace_back(Entry{name, meaning, starts_.size(), innermost});
}

Meaning* Scopes::find(std::string_view name) {
  Entry* entry = find_entry(name);
  return entry == nullptr ? nullptr : &entry->meaning;
}

Scopes::Entry* Scopes::find_entry(std::string_view name) {
  std::size_t digits = name.size();
  while (digits > 0 && name[digits - 1] >= '0' && name[digits - 1] <= '9') --digits;
  Entry* run = nullptr;
  if (const std::optional<std::uint64_t> number = whole_number(name.substr(digits))) {
    if (const auto found = runs_.find(name.substr(0, digits)); found != runs_.end()) run = found->second;
    while (run != nullptr && *number >= run->meaning.count) run = run->hidden;
  }
  if (run != nullptr && run->depth == starts_.size()) return run;
  const auto named = names_.find(name);
  return named != names_.end() && (run == nullptr || named->second->depth >= run->depth) ? named->second
                                                                                         : run;
}

}  // namespace misfire::ptx
