// Writes this process's journal.
#pragma once

#include <misfire/detail/run_files.h>
#include <misfire/finding.h>

#include <mutex>
#include <string>
#include <unordered_map>
#include <unordered_set>

namespace misfire::dropin {

/// Safe to use from any thread. It holds no file descriptor, which the program might close and use again.
class Journal {
 public:
  /// The program or a library.
  struct Object {
    std::string name;
    std::string path;
  };

  /// With an empty folder, or one that cannot be written, it keeps nothing.
  Journal(const std::string& folder, detail::Orders::Calls calls);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  void add_call(const detail::CallEvent& event, const CallSite& site);
  void add_failed_wait(const detail::BusyObjects& busy);
  void add_finding(const Finding& finding);
  void add_firing(std::size_t rule);
  /// False if the journal has that message already.
  bool add_message(std::string_view text);
  void add_skipped_kernel(std::string_view name);
  void add_fatal_loop();
  void note_exit();

 private:
  using Lock = std::unique_lock<std::mutex>;

  [[nodiscard]] detail::JournalHeader& header() noexcept {
    return *reinterpret_cast<detail::JournalHeader*>(data_);
  }
  /// Releases the lock for a while if the site is new.
  [[nodiscard]] std::uint32_t number_of(const CallSite& site, Lock& lock);
  void write_recent_calls();
  void write_objects(const std::vector<Object>& objects);

  template <class... Fields>
  void write(detail::Record record, const Fields&... fields);
  [[nodiscard]] bool make_room(std::size_t bytes);

  std::mutex mutex_;
  std::string path_;
  const detail::Orders::Calls calls_;
  /// Stands in for the file's header when there is no file.
  detail::JournalHeader spare_header_;
  char* data_ = reinterpret_cast<char*>(&spare_header_);
  std::size_t size_ = 0;
  std::string record_;
  std::unordered_map<const void*, std::uint32_t> sites_;
  std::unordered_set<std::string> objects_;
  std::unordered_set<std::size_t> fired_;
  std::unordered_set<std::string> messages_;
  std::size_t faults_ = 0;
};

}  // namespace misfire::dropin
