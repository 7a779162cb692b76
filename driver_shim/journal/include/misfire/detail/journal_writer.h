// Writes this process's journal.
#pragma once

#include <misfire/detail/journal_format.h>
#include <misfire/detail/mutex.h>
#include <misfire/detail/run_folder.h>
#include <misfire/finding.h>

#include <string>
#include <unordered_map>
#include <unordered_set>

namespace misfire::detail {

/// Safe to use from any thread. It holds no file descriptor, which the program might close and use again.
class JournalWriter {
 public:
  /// The program or a library.
  struct Object {
    std::string name;
    std::string path;
  };

  /// With an empty folder, or one that cannot be written, it keeps nothing.
  JournalWriter(const std::string& folder, Orders::Calls calls);
  JournalWriter(const JournalWriter&) = delete;
  JournalWriter& operator=(const JournalWriter&) = delete;

  void add_call(const CallEvent& event, const CallSite& site);
  void add_failed_wait(const BusyObjects& busy);
  void add_finding(const Finding& finding);
  void add_firing(std::size_t rule);
  /// False if the journal has that message already.
  bool add_message(std::string_view text);
  void add_skipped_kernel(std::string_view name);
  void add_fatal_loop();
  void note_exit();

 private:
  [[nodiscard]] JournalHeader& header() noexcept MISFIRE_REQUIRES(mutex_) {
    return *reinterpret_cast<JournalHeader*>(data_);
  }
  [[nodiscard]] std::uint32_t number_new_site(const CallSite& site);
  void write_recent_calls() MISFIRE_REQUIRES(mutex_);
  void write_objects(const std::vector<Object>& objects) MISFIRE_REQUIRES(mutex_);

  template <class... Fields>
  void write(Record record, const Fields&... fields) MISFIRE_REQUIRES(mutex_);
  [[nodiscard]] bool make_room(std::size_t bytes) MISFIRE_REQUIRES(mutex_);

  Mutex mutex_;
  const std::string path_;
  const Orders::Calls calls_;
  /// Stands in for the file's header when there is no file.
  JournalHeader spare_header_;
  char* data_ MISFIRE_GUARDED_BY(mutex_) = reinterpret_cast<char*>(&spare_header_);
  std::size_t size_ MISFIRE_GUARDED_BY(mutex_) = 0;
  std::string record_ MISFIRE_GUARDED_BY(mutex_);
  std::unordered_map<const void*, std::uint32_t> sites_ MISFIRE_GUARDED_BY(mutex_);
  std::unordered_set<std::string> objects_ MISFIRE_GUARDED_BY(mutex_);
  std::unordered_set<std::size_t> fired_ MISFIRE_GUARDED_BY(mutex_);
  std::unordered_set<std::string> messages_ MISFIRE_GUARDED_BY(mutex_);
  std::size_t faults_ MISFIRE_GUARDED_BY(mutex_) = 0;
};

}  // namespace misfire::detail
