#include <fcntl.h>
#include <misfire/detail/journal_writer.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstring>

namespace misfire::detail {
namespace {

constexpr std::size_t kFirstSize = std::size_t{32} << 10;
constexpr std::size_t kLargestSize = std::size_t{1} << 30;
/// A rule can fire for as long as a program runs.
constexpr std::size_t kFaultsWithContext = 1000;
constexpr std::size_t kMostRemarks = 1000;

template <class Plain>
void encode(std::string& record, const Plain& value) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  record.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void encode(std::string& record, const std::string& text) {
  encode(record, static_cast<std::uint32_t>(text.size()));
  record += text;
}

void encode(std::string& record, const Finding::Step& step);

template <class Item>
void encode(std::string& record, const std::vector<Item>& items) {
  encode(record, static_cast<std::uint32_t>(items.size()));
  for (const Item& item : items) encode(record, item);
}

void encode(std::string& record, const Finding::Step& step) {
  for (const std::string* text : {&step.role, &step.call, &step.site, &step.detail}) encode(record, *text);
  encode(record, step.callers);
  encode(record, step.via);
}

std::string journal_name() {
  const std::string time = std::to_string(std::chrono::steady_clock::now().time_since_epoch().count());
  return kJournalPrefix + std::string(20 - time.size(), '0') + time + "-" + std::to_string(getpid());
}

}  // namespace

JournalWriter::JournalWriter(const std::string& folder, Orders::Calls calls, ProcessNames process)
    : whole_record_path_{folder.empty() ? "" : folder + "/" + kWholeRecordFile},
      path_{folder.empty() ? "" : folder + "/" + journal_name()},
      calls_{calls},
      process_{std::move(process)} {
  static_assert(sizeof(JournalHeader) < kFirstSize);
  const MutexLock lock{mutex_};
  if (make_room(0)) header_ = new (data_) JournalHeader;
  write(Record::process, process_.number, process_.name);
}

bool JournalWriter::make_room(std::size_t bytes) {
  if (path_.empty() || is_full_) return false;
  const std::size_t needed = header_->end + bytes;
  if (needed <= size_) return true;

  const std::size_t size = std::max(kFirstSize, std::bit_ceil(needed));
  void* mapped = MAP_FAILED;
  if (const int file = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600); file >= 0) {
    // Blocks that were not set aside would turn a full disk into a signal.
    if (size <= kLargestSize && posix_fallocate(file, 0, static_cast<off_t>(size)) == 0) {
      mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    }
    close(file);
  }
  if (mapped == MAP_FAILED) {
    is_full_ = true;
    note_loss();
    return false;
  }
  if (size_ != 0 && data_ != static_cast<void*>(header_)) munmap(data_, size_);
  data_ = static_cast<char*>(mapped);
  size_ = size;
  return true;
}

void JournalWriter::move_to(const std::string& folder) {
  const MutexLock lock{mutex_};
  whole_record_path_ = folder + "/" + kWholeRecordFile;
  path_ = folder + "/" + journal_name();
  // The old mappings stay, since they are the snapshot's.
  const char* const old = data_;
  spare_header_ = *header_;
  header_ = &spare_header_;
  size_ = 0;
  if (old != nullptr && make_room(0)) {
    std::memcpy(data_, old, header_->end);
    header_ = reinterpret_cast<JournalHeader*>(data_);
  } else {
    note_loss();
  }
}

void JournalWriter::note_loss() const noexcept { unlink(whole_record_path_.c_str()); }

template <class... Fields>
void JournalWriter::write(Record record, const Fields&... fields) {
  record_.assign(1, static_cast<char>(record));
  (encode(record_, fields), ...);
  if (!make_room(record_.size())) return;
  std::memcpy(data_ + header_->end, record_.data(), record_.size());
  std::atomic_ref{header_->end}.store(header_->end + record_.size(), std::memory_order_release);
}

void JournalWriter::write_recent_calls() {
  header_->recent.for_each([&](const JournalCall& call)
                               MISFIRE_UNDER_CALLERS_LOCK { write(Record::call, call); });
  header_->recent.count = 0;
}

void JournalWriter::write_new_frames() {
  for (const Frame* frame : frames_after(frames_)) {
    write(Record::frame, frame->name, frame->path, frame->offset, frame->line, frame->function);
    ++frames_;
  }
}

std::uint32_t JournalWriter::number_of(const CallStack& stack) {
  const auto [known, is_new] = sites_.try_emplace(&stack, static_cast<std::uint32_t>(sites_.size()));
  if (is_new) {
    write_new_frames();
    const Site site = stack.site();
    write(Record::site, site.via, site.frames, site.id, site.is_exiting);
  }
  return known->second;
}

/// Its place, or else a free one, or null.
OpenCall* JournalWriter::open_call_of(std::uint32_t thread) {
  auto& calls = header_->open_calls;
  auto* place = std::ranges::find(calls, thread, &OpenCall::thread);
  if (place == calls.end()) place = std::ranges::find(calls, 0U, &OpenCall::depth);
  return place != calls.end() ? place : nullptr;
}

void JournalWriter::begin_call(std::uint32_t thread, Entry entry, const CallStack& stack) {
  const MutexLock lock{mutex_};
  const std::uint32_t site = number_of(stack);
  if (OpenCall* call = open_call_of(thread); call != nullptr && call->depth++ == 0)
    *call = {thread, 1, entry, site};
}

void JournalWriter::end_call(std::uint32_t thread) {
  const MutexLock lock{mutex_};
  if (OpenCall* call = open_call_of(thread); call != nullptr && call->depth != 0) --call->depth;
}

void JournalWriter::add_call(const CallEvent& event, const CallStack& stack) {
  // A handler of the program's own must have jumped out of it.
  if (!stack.is_exiting && std::atomic_ref{header_->fatal_signal}.load() != 0 && crashed_thread_ == gettid())
    withdraw_crash();
  const MutexLock lock{mutex_};
  const JournalCall call{event, number_of(stack)};
  if (calls_ == Orders::Calls::all) return write(Record::call, call);
  header_->recent.calls[header_->recent.count % RecentCalls::kRoom] = call;
  ++header_->recent.count;
  if (event.injected != CUDA_SUCCESS && ++faults_ <= kFaultsWithContext) write_recent_calls();
}

void JournalWriter::add_failed_wait(const BusyObjects& busy) {
  const MutexLock lock{mutex_};
  if (calls_ == Orders::Calls::all)
    write(Record::failed_wait, busy.has_value(), busy.value_or(std::vector<std::uint64_t>{}));
}

void JournalWriter::add_finding(const Finding& finding) {
  const MutexLock lock{mutex_};
  // Its steps may name frames that no recorded call has.
  write_new_frames();
  write_recent_calls();
  write(Record::finding, finding.kind, finding.message, finding.steps);
}

void JournalWriter::add_firing(std::size_t rule) {
  const MutexLock lock{mutex_};
  if (fired_.insert(rule).second) write(Record::rule_fired, static_cast<std::uint32_t>(rule));
}

bool JournalWriter::add_remark(Remark kind, std::string_view text) {
  const MutexLock lock{mutex_};
  auto& known = remarks_[static_cast<std::size_t>(kind)];
  if (known.size() == kMostRemarks || !known.emplace(text).second) return false;
  write(Record::remark, kind, std::string{text});
  return true;
}

void JournalWriter::add_fatal_loop() {
  const MutexLock lock{mutex_};
  write_recent_calls();
  write(Record::fatal_loop);
}

void JournalWriter::note_exit(int status) noexcept {
  header_->exit_status = status;
  header_->has_exited = true;
  if (status == 0) withdraw_crash();
}

bool JournalWriter::note_crash(int signal) noexcept {
  int none = 0;
  if (!std::atomic_ref{header_->fatal_signal}.compare_exchange_strong(none, signal)) return false;
  crashed_thread_ = gettid();
  header_->crash.record();
  return true;
}

void JournalWriter::withdraw_crash() noexcept { std::atomic_ref{header_->fatal_signal}.store(0); }

}  // namespace misfire::detail
