// Writes this process's journal.
#pragma once

#include <misfire/detail/journal_format.h>
#include <misfire/detail/mutex.h>
#include <misfire/detail/run_folder.h>
#include <misfire/detail/this_process.h>
#include <misfire/finding.h>

#include <array>
#include <atomic>
#include <string>
#include <unordered_map>
#include <unordered_set>

namespace misfire::detail {

/// Gives this process its place among those of the run. Call it once in each.
[[nodiscard]] ProcessNames enrol_process(const std::string& folder);

/// Safe to use from any thread. It holds no file descriptor, which the program might close and use again.
class JournalWriter {
 public:
  /// With an empty folder, or one that cannot be written, it keeps nothing.
  JournalWriter(const std::string& folder, Orders::Calls calls, ProcessNames process);
  JournalWriter(const JournalWriter&) = delete;
  JournalWriter& operator=(const JournalWriter&) = delete;

  [[nodiscard]] const ProcessNames& process() const noexcept { return process_; }

  /// For a fork of a snapshot, which has no other thread: goes on in a copy in another run's folder.
  void move_to(const std::string& folder);

  void begin_call(std::uint32_t thread, Entry entry, const CallStack& stack);
  void end_call(std::uint32_t thread);
  void add_call(const CallEvent& event, const CallStack& stack);
  void add_failed_wait(const BusyObjects& busy);
  void add_finding(const Finding& finding);
  void add_firing(std::size_t rule);
  /// False if the journal has that remark already.
  bool add_remark(Remark kind, std::string_view text);
  void add_fatal_loop();
  /// Tells the command that something of this run could not be recorded.
  void note_loss() const noexcept;

  // These take no lock and do not allocate, so a signal handler may call them.

  void note_end_of_span() noexcept { header_->has_left_span = true; }
  void note_passed_over_pages() noexcept { header_->has_passed_over_pages = true; }
  void note_exit(int status) noexcept;
  /// Records the calling thread's stack, unless a crash is on record already; then it gives false.
  bool note_crash(int signal) noexcept;
  /// The process has lived on after all.
  void withdraw_crash() noexcept;

 private:
  [[nodiscard]] std::uint32_t number_of(const CallStack& stack) MISFIRE_REQUIRES(mutex_);
  [[nodiscard]] OpenCall* open_call_of(std::uint32_t thread) MISFIRE_REQUIRES(mutex_);
  void write_recent_calls() MISFIRE_REQUIRES(mutex_);
  void write_new_frames() MISFIRE_REQUIRES(mutex_);

  template <class... Fields>
  void write(Record record, const Fields&... fields) MISFIRE_REQUIRES(mutex_);
  [[nodiscard]] bool make_room(std::size_t bytes) MISFIRE_REQUIRES(mutex_);

  Mutex mutex_;
  std::string whole_record_path_;
  std::string path_;
  const Orders::Calls calls_;
  const ProcessNames process_;
  /// Stands in for the file's header when there is no file.
  JournalHeader spare_header_;
  /// In the file's first mapping, which stays when the file grows.
  JournalHeader* header_ = &spare_header_;
  std::atomic<int> crashed_thread_ = 0;
  char* data_ MISFIRE_GUARDED_BY(mutex_) = nullptr;
  std::size_t size_ MISFIRE_GUARDED_BY(mutex_) = 0;
  bool is_full_ MISFIRE_GUARDED_BY(mutex_) = false;
  std::string record_ MISFIRE_GUARDED_BY(mutex_);
  std::size_t frames_ MISFIRE_GUARDED_BY(mutex_) = 0;
  std::unordered_map<const CallStack*, std::uint32_t> sites_ MISFIRE_GUARDED_BY(mutex_);
  std::unordered_set<std::size_t> fired_ MISFIRE_GUARDED_BY(mutex_);
  std::array<std::unordered_set<std::string>, kRemarkCount> remarks_ MISFIRE_GUARDED_BY(mutex_);
  std::size_t faults_ MISFIRE_GUARDED_BY(mutex_) = 0;
};

}  // namespace misfire::detail
