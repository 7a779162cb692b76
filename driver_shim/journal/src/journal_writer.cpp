#include <fcntl.h>
#include <link.h>
#include <misfire/detail/journal_writer.h>
#include <misfire/site.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <chrono>
#include <cstring>
#include <filesystem>

namespace misfire::detail {
namespace {

constexpr std::size_t kFirstSize = std::size_t{16} << 10;
constexpr std::size_t kLargestSize = std::size_t{1} << 30;
/// A rule can fire for as long as a program runs.
constexpr std::size_t kFaultsWithContext = 1000;
constexpr std::size_t kMostMessages = 1000;

template <class Plain>
void encode(std::string& record, const Plain& value) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  record.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void encode(std::string& record, const std::string& text) {
  encode(record, static_cast<std::uint32_t>(text.size()));
  record += text;
}

void encode(std::string& record, const Finding::Step& step) {
  for (const std::string* text : {&step.role, &step.call, &step.site, &step.detail}) encode(record, *text);
}

template <class Item>
void encode(std::string& record, const std::vector<Item>& items) {
  encode(record, static_cast<std::uint32_t>(items.size()));
  for (const Item& item : items) encode(record, item);
}

std::vector<JournalWriter::Object> loaded_objects() {
  std::vector<JournalWriter::Object> objects;
  const auto add = [](dl_phdr_info* object, std::size_t /*size*/, void* list) {
    static_cast<std::vector<JournalWriter::Object>*>(list)->push_back({object->dlpi_name, object->dlpi_name});
    return 0;
  };
  dl_iterate_phdr(add, &objects);
  // dladdr, and so `site_name`, knows the program by the name that it was started with.
  std::error_code ignored;
  objects.front() = {program_invocation_name, std::filesystem::read_symlink("/proc/self/exe", ignored)};
  return objects;
}

std::string journal_name() {
  const std::string time = std::to_string(std::chrono::steady_clock::now().time_since_epoch().count());
  return kJournalPrefix + std::string(20 - time.size(), '0') + time + "-" + std::to_string(getpid());
}

}  // namespace

JournalWriter::JournalWriter(const std::string& folder, Orders::Calls calls)
    : path_{folder.empty() ? "" : folder + "/" + journal_name()}, calls_{calls} {
  if (make_room(0)) new (data_) JournalHeader;
}

bool JournalWriter::make_room(std::size_t bytes) {
  const std::size_t needed = header().end + bytes;
  if (needed <= size_) return true;
  if (path_.empty() || header().is_cut_short) return false;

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
    header().is_cut_short = true;
    return false;
  }
  if (size_ != 0) munmap(data_, size_);
  data_ = static_cast<char*>(mapped);
  size_ = size;
  return true;
}

template <class... Fields>
void JournalWriter::write(Record record, const Fields&... fields) {
  record_.assign(1, static_cast<char>(record));
  (encode(record_, fields), ...);
  if (header().is_cut_short || !make_room(record_.size())) return;
  std::memcpy(data_ + header().end, record_.data(), record_.size());
  std::atomic_ref{header().end}.store(header().end + record_.size(), std::memory_order_release);
}

void JournalWriter::write_recent_calls() {
  // A copy, since writing may move the header.
  const JournalHeader before = header();
  before.for_each_recent([&](const JournalCall& call)
                             MISFIRE_UNDER_CALLERS_LOCK { write(Record::call, call); });
  header().recent_count = 0;
}

void JournalWriter::write_objects(const std::vector<Object>& objects) {
  for (const auto& [name, path] : objects) {
    const auto [file_name, is_new] = objects_.insert(name.substr(name.rfind('/') + 1));
    std::error_code ignored;
    if (is_new) write(Record::object, *file_name, std::filesystem::absolute(path, ignored).string());
  }
}

std::uint32_t JournalWriter::number_new_site(const CallSite& site) {
  // `site_name` and `loaded_objects` take the dynamic linker's lock, under which a library's constructor may
  // be calling the driver. So neither runs under ours.
  const std::string name = site_name(site);
  MutexLock lock{mutex_};
  if (!objects_.contains(name.substr(0, name.rfind('+')))) {
    lock.unlock();
    const std::vector<Object> objects = loaded_objects();
    lock.lock();
    write_objects(objects);
  }
  const auto [place, is_new] = sites_.try_emplace(site.address, static_cast<std::uint32_t>(sites_.size()));
  if (is_new) write(Record::site, name);
  return place->second;
}

void JournalWriter::add_call(const CallEvent& event, const CallSite& site) {
  MutexLock lock{mutex_};
  JournalCall call{event};
  if (const auto known = sites_.find(site.address); known != sites_.end()) {
    call.site = known->second;
  } else {
    lock.unlock();
    call.site = number_new_site(site);
    lock.lock();
  }
  if (calls_ == Orders::Calls::all) return write(Record::call, call);
  header().recent[header().recent_count % JournalHeader::kRecentCalls] = call;
  ++header().recent_count;
  if (event.injected != CUDA_SUCCESS && ++faults_ <= kFaultsWithContext) write_recent_calls();
}

void JournalWriter::add_failed_wait(const BusyObjects& busy) {
  const MutexLock lock{mutex_};
  if (calls_ == Orders::Calls::all)
    write(Record::failed_wait, busy.has_value(), busy.value_or(std::vector<std::uint64_t>{}));
}

void JournalWriter::add_finding(const Finding& finding) {
  // Its steps may name sites that no recorded call has.
  const std::vector<Object> objects = loaded_objects();
  const MutexLock lock{mutex_};
  write_objects(objects);
  write_recent_calls();
  write(Record::finding, finding.kind, finding.message, finding.steps);
}

void JournalWriter::add_firing(std::size_t rule) {
  const MutexLock lock{mutex_};
  if (fired_.insert(rule).second) write(Record::rule_fired, static_cast<std::uint32_t>(rule));
}

bool JournalWriter::add_message(std::string_view text) {
  const MutexLock lock{mutex_};
  if (messages_.size() == kMostMessages || !messages_.emplace(text).second) return false;
  write(Record::message, std::string{text});
  return true;
}

void JournalWriter::add_skipped_kernel(std::string_view name) {
  const MutexLock lock{mutex_};
  write(Record::skipped_kernel, std::string{name});
}

void JournalWriter::add_fatal_loop() {
  const MutexLock lock{mutex_};
  write_recent_calls();
  write(Record::fatal_loop);
}

void JournalWriter::note_exit() {
  const MutexLock lock{mutex_};
  header().has_exited = true;
}

}  // namespace misfire::detail
