#include <misfire/detail/call_set.h>
#include <misfire/detail/glob.h>
#include <misfire/detail/mutex.h>
#include <misfire/detail/runtime_entries.h>

#include <algorithm>
#include <map>
#include <vector>

#include "parsing.h"

namespace misfire::detail {
namespace {

static_assert(kEntryCount + kRuntimeEntryCount <= EntryBits{}.size());

/// Finds the entry points whose base name matches a glob in lower case. Safe to use from any thread.
class NameMatcher {
 public:
  NameMatcher() {
    for (const EntryInfo& entry : entries_of_both_apis())
      by_name_[text::lower(entry.name)].set(index_of(entry.entry));
  }

  EntryBits entries_matching(const std::string& pattern) {
    constexpr std::size_t kMostRemembered = 4096;
    const MutexLock lock{mutex_};
    if (const auto known = by_glob_.find(pattern); known != by_glob_.end()) return known->second;
    const text::Glob glob{pattern};
    EntryBits matching;
    for (const auto& [name, entries] : by_name_) {
      if (glob.matches(name)) matching |= entries;
    }
    if (by_glob_.size() < kMostRemembered) by_glob_.emplace(pattern, matching);
    return matching;
  }

 private:
  std::map<std::string, EntryBits> by_name_;
  Mutex mutex_;
  /// A plan may repeat a glob 250,000 times, and each costs a pass over all names.
  std::map<std::string, EntryBits> by_glob_ MISFIRE_GUARDED_BY(mutex_);
};

EntryBits entries_matching(std::string_view glob) {
  // Never destroyed, since a program may parse a rule while statics are being destroyed.
  static auto* const matcher = new NameMatcher;
  return matcher->entries_matching(std::string{glob});
}

/// Every base name and symbol, in lower case.
const std::map<std::string, Entry, std::less<>>& entries_by_spelling() {
  // Never destroyed, since a program may parse a rule while statics are being destroyed.
  static const auto* const spellings = [] {
    auto* map = new std::map<std::string, Entry, std::less<>>;
    for (const EntryInfo& entry : entries_of_both_apis()) {
      map->emplace(text::lower(entry.name), entry.entry);
      map->emplace(text::lower(entry.symbol), entry.entry);
    }
    return map;
  }();
  return *spellings;
}

/// The forms of one name are neighbours in the list.
void set_all_forms(EntryBits& bits, Entry entry) {
  const std::span<const EntryInfo> entries = entries_of_both_apis();
  const std::string_view name = info(entry).name;
  std::size_t index = index_of(entry);
  while (index > 0 && entries[index - 1].name == name) --index;
  for (; index < entries.size() && entries[index].name == name; ++index) bits.set(index);
}

text::Parsed<CallClass> parse_class(std::string_view word) {
  const std::string wanted = text::lower(text::trim(word));
  std::vector<std::string_view> names;
  for (int value = 0; value <= static_cast<int>(CallClass::module); ++value) {
    names.push_back(to_string(static_cast<CallClass>(value)));
    if (names.back() == wanted) return static_cast<CallClass>(value);
  }
  return text::refuse(text::unknown("class", word, names));
}

std::string unknown_call(std::string_view word) {
  if (const auto call_class = parse_class(word)) {
    return "unknown call " + text::cite(word) + "; did you mean '@" + std::string{to_string(*call_class)} +
           "'?";
  }
  std::vector<std::string_view> names;
  for (const EntryInfo& entry : entries_of_both_apis()) names.push_back(entry.name);
  return text::unknown("call", word, names);
}

/// Gives a lower-case glob the letter case of a name that it matches, so that it has one spelling.
std::string cased_like(std::string glob, std::string_view name) {
  const std::string lower_name = text::lower(name);
  std::size_t position = 0;
  for (std::size_t start = glob.find_first_not_of("*?"); start != std::string::npos;) {
    const std::size_t length = std::min(glob.find_first_of("*?", start), glob.size()) - start;
    position = lower_name.find(glob.substr(start, length), position);
    glob.replace(start, length, name.substr(position, length));
    position += length;
    start = glob.find_first_not_of("*?", start + length);
  }
  return glob;
}

}  // namespace

CallSet::CallSet(Entry entry) : text_{info(entry).name} { set_all_forms(entries_, entry); }

CallSet::CallSet(CallClass call_class) : text_{'@' + std::string{to_string(call_class)}} {
  for (const EntryInfo& entry : entries_of_both_apis()) {
    if (entry.call_class == call_class) entries_.set(index_of(entry.entry));
  }
}

CallSet CallSet::all() {
  CallSet set;
  set.entries_.set() >>= set.entries_.size() - entries_of_both_apis().size();
  set.text_ = '*';
  return set;
}

bool CallSet::has_driver_calls() const noexcept {
  return (entries_ << (entries_.size() - kEntryCount)).any();
}

void CallSet::add(const CallSet& other) {
  if ((other.entries_ & ~entries_).none()) return;
  entries_ |= other.entries_;
  if (!text_.empty()) text_ += ',';
  text_ += other.text_;
}

void CallSet::remove(const CallSet& other) {
  if ((other.entries_ & entries_).none()) return;
  entries_ &= ~other.entries_;
  text_.append(",!").append(other.text_);
}

tl::expected<CallSet, std::string> CallSet::parse(std::string_view text) {
  CallSet set;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    const std::string_view word = text::trim(text.substr(start, end - start));
    const bool excludes = word.starts_with('!');
    auto one = parse_one(excludes ? text::trim(word.substr(1)) : word);
    if (!one) return one;
    if (!excludes) {
      set.add(*one);
    } else if (start == 0) {
      return text::refuse("'!' takes calls out of those before it; write '*,!" + one->text_ + '\'');
    } else {
      set.remove(*one);
      if (set.entries_.none()) return text::refuse(text::cite(word) + " leaves no call");
    }
    start = end + 1;
  }
  return set;
}

tl::expected<CallSet, std::string> CallSet::parse_one(std::string_view word) {
  if (word.empty()) return text::refuse("a call is missing: expected a name, a glob or a @class");
  if (word.front() == '@') return parse_class(word.substr(1)).map([](CallClass c) { return CallSet{c}; });
  if (text::is_glob(word)) return parse_glob(word);
  const auto found = entries_by_spelling().find(text::lower(word));
  if (found == entries_by_spelling().end()) return text::refuse(unknown_call(word));
  return CallSet{found->second};
}

tl::expected<CallSet, std::string> CallSet::parse_glob(std::string_view glob) {
  std::string pattern = text::lower(glob);
  pattern.erase(
      std::unique(pattern.begin(), pattern.end(), [](char a, char b) { return a == '*' && b == '*'; }),
      pattern.end());
  if (pattern == "*") return all();
  CallSet set;
  set.entries_ = entries_matching(pattern);
  if (set.entries_.none()) return text::refuse("the glob " + text::cite(glob) + " matches no call");
  std::size_t first = 0;
  while (!set.entries_[first]) ++first;
  set.text_ = cased_like(pattern, entries_of_both_apis()[first].name);
  return set;
}

}  // namespace misfire::detail
