#include <misfire/detail/journal_format.h>
#include <misfire/detail/journal_reader.h>

#include <algorithm>
#include <fstream>

namespace misfire::detail {
namespace {

class JournalReader {
 public:
  JournalReader(const std::filesystem::path& path, Journals& journals)
      : file_{path, std::ios::binary},
        journals_{journals},
        process_{static_cast<std::uint32_t>(journals.processes++)} {}

  void read() {
    try {
      const auto header = take<JournalHeader>();
      journals_.is_cut_short |= header.is_cut_short;
      journals_.has_sudden_end |= !header.has_exited;
      left_ = std::max(header.end, sizeof header) - sizeof header;
      while (left_ != 0) read_record();
      header.for_each_recent([&](const JournalCall& call) { add(call); });
    } catch (const Damaged&) {
      journals_.is_cut_short = true;
    }
  }

 private:
  struct Damaged {};

  void take_bytes(void* to, std::size_t bytes) {
    if (bytes > left_ || !file_.read(static_cast<char*>(to), static_cast<std::streamsize>(bytes)))
      throw Damaged{};
    left_ -= bytes;
  }

  template <class Plain>
  Plain take() {
    Plain value;
    take_bytes(&value, sizeof value);
    return value;
  }

  std::size_t take_count() {
    const auto count = take<std::uint32_t>();
    if (count > left_) throw Damaged{};
    return count;
  }

  std::string take_text() {
    std::string text(take_count(), '\0');
    take_bytes(text.data(), text.size());
    return text;
  }

  void add(JournalCall call) {
    if (call.site >= sites_.size() || index_of(call.event.entry) >= kEntryCount) throw Damaged{};
    call.event.process = process_;
    journals_.log.add(call.event, sites_[call.site]);
  }

  void read_failed_wait() {
    const bool is_known = take<std::uint8_t>() != 0;
    std::vector<std::uint64_t> objects(take_count());
    take_bytes(objects.data(), objects.size() * sizeof(std::uint64_t));
    journals_.log.excuse(process_, is_known ? std::optional{objects} : std::nullopt);
  }

  void read_finding() {
    Finding finding{take<FindingKind>(), take_text()};
    if (static_cast<std::size_t>(finding.kind) >= kFindingKindCount) throw Damaged{};
    for (std::size_t steps = take_count(); steps > 0; --steps)
      finding.steps.push_back({take_text(), take_text(), take_text(), take_text()});
    journals_.log.add(std::move(finding));
  }

  void read_record() {
    switch (take<Record>()) {
      case Record::object: journals_.objects.insert({take_text(), take_text()}); return;
      case Record::site: return sites_.push_back(take_text());
      case Record::call: return add(take<JournalCall>());
      case Record::failed_wait: return read_failed_wait();
      case Record::finding: return read_finding();
      case Record::rule_fired: journals_.fired_rules.insert(take<std::uint32_t>()); return;
      case Record::message: return journals_.messages.push_back(take_text());
      case Record::skipped_kernel: journals_.skipped_kernels.insert(take_text()); return;
      case Record::fatal_loop: journals_.has_looped = true; return;
    }
    throw Damaged{};
  }

  std::ifstream file_;
  Journals& journals_;
  std::uint32_t process_;
  std::uint64_t left_ = sizeof(JournalHeader);
  std::vector<std::string> sites_;
};

}  // namespace

Journals read_journals(const std::filesystem::path& folder, std::size_t per_site) {
  std::set<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator{folder}) {
    if (entry.path().filename().string().starts_with(kJournalPrefix)) paths.insert(entry.path());
  }
  Journals journals{.log = RunLog{per_site}};
  for (const std::filesystem::path& path : paths) JournalReader{path, journals}.read();
  return journals;
}

}  // namespace misfire::detail
