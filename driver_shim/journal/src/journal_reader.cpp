#include <misfire/detail/journal_reader.h>
#include <misfire/detail/run_folder.h>
#include <misfire/detail/runtime_entries.h>

#include <algorithm>
#include <fstream>

namespace misfire::detail {
namespace {

class JournalReader {
 public:
  JournalReader(const std::filesystem::path& path, bool numbers_processes, Journals& journals)
      : file_{path, std::ios::binary}, numbers_processes_{numbers_processes}, journals_{journals} {}

  void read() {
    ++journals_.processes;
    try {
      const auto header = take<JournalHeader>();
      journals_.has_sudden_end |= !header.has_exited;
      journals_.has_left_span |= header.has_left_span;
      journals_.has_passed_over_pages |= header.has_passed_over_pages;
      left_ = std::max(header.end, sizeof header) - sizeof header;
      read_process(header);
      while (left_ != 0) read_record();
      header.recent.for_each([&](const JournalCall& call) { add(call); });
      for (const OpenCall& call : header.open_calls) {
        if (call.depth == 0 || header.has_exited) continue;
        require_known(call.entry, call.site);
        journals_.log.add_open_call(call.thread, call.entry, sites_[call.site]);
      }
      if (header.fatal_signal != 0) add_crash(header);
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

  std::vector<std::string> take_texts() {
    std::vector<std::string> texts;
    for (std::size_t count = take_count(); count > 0; --count) texts.push_back(take_text());
    return texts;
  }

  void read_process(const JournalHeader& header) {
    if (take<Record>() != Record::process) throw Damaged{};
    const std::string number = take_text();
    const std::string name = take_text();
    process_ =
        journals_.log.add_process(numbers_processes_ ? number : name,
                                  header.has_exited ? std::optional{header.exit_status} : std::nullopt);
  }

  void add_crash(const JournalHeader& header) {
    RecordedCrash crash{header.fatal_signal, header.crash.is_deliberate, {}, context_of_crash(journals_.log)};
    for (Frame& frame : header.crash.own_frames()) {
      crash.site.frames.push_back(frame.name);
      journals_.frames.try_emplace(crash.site.frames.back(), std::move(frame));
    }
    journals_.crashes.push_back(std::move(crash));
  }

  void read_frame() {
    const Frame frame{take_text(), take_text(), take<std::uint64_t>(), take<unsigned>(), take_text()};
    journals_.frames.try_emplace(frame.name, frame);
  }

  void read_remark() {
    const std::size_t kind = take<std::uint8_t>();
    if (kind >= kRemarkCount) throw Damaged{};
    std::vector<std::string>& known = journals_.all_remarks[kind];
    if (std::string text = take_text(); std::ranges::find(known, text) == known.end())
      known.push_back(std::move(text));
  }

  void require_known(Entry entry, std::uint32_t site) const {
    if (site >= sites_.size() || index_of(entry) >= entries_of_both_apis().size()) throw Damaged{};
  }

  void add(JournalCall call) {
    require_known(call.event.entry, call.site);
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
      finding.steps.push_back(
          {take_text(), take_text(), take_text(), take_text(), take_texts(), take_text()});
    journals_.log.add(std::move(finding));
  }

  void read_record() {
    switch (take<Record>()) {
      case Record::process: break;
      case Record::frame: return read_frame();
      case Record::site:
        return sites_.push_back(
            journals_.log.add_site({take_text(), take_texts(), take_text(), take<std::uint8_t>() != 0}));
      case Record::call: return add(take<JournalCall>());
      case Record::failed_wait: return read_failed_wait();
      case Record::finding: return read_finding();
      case Record::rule_fired: journals_.fired_rules.insert(take<std::uint32_t>()); return;
      case Record::remark: return read_remark();
      case Record::fatal_loop: journals_.has_looped = true; return;
    }
    throw Damaged{};
  }

  std::ifstream file_;
  bool numbers_processes_;
  Journals& journals_;
  std::uint32_t process_ = 0;
  std::uint64_t left_ = sizeof(JournalHeader);
  std::vector<RunLog::SiteId> sites_;
};

}  // namespace

Finding context_of_crash(const RunLog& log) {
  Finding finding{FindingKind::crash};
  if (auto step = log.last_call("last call")) finding.steps.push_back(std::move(*step));
  log.give_context(finding, RunLog::Focus::last_calls);
  return finding;
}

Journals read_journals(const std::filesystem::path& folder, const Trial& trial) {
  std::set<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator{folder}) {
    if (entry.path().filename().string().starts_with(kJournalPrefix)) paths.insert(entry.path());
  }
  Journals journals{.log = RunLog{trial.per_site},
                    .is_cut_short = !std::filesystem::exists(folder / kWholeRecordFile)};
  for (const std::filesystem::path& path : paths)
    JournalReader{path, trial.numbers_processes, journals}.read();
  return journals;
}

}  // namespace misfire::detail
