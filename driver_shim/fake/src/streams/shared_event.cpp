#include "streams/shared_event.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <filesystem>
#include <string>
#include <utility>

namespace misfire::fake {
namespace {

/// Linux has no larger process id.
constexpr std::uint64_t kProcessIds = std::uint64_t{1} << 22;

std::uint64_t count_in(SharedEvent::Ticket ticket) {
  return static_cast<std::uint64_t>(ticket) / kProcessIds;
}

/// A process that has ended has no program, even before its parent has waited for it.
bool has_maker_ended(SharedEvent::Ticket ticket) {
  const std::string process = std::to_string(static_cast<std::uint64_t>(ticket) % kProcessIds);
  std::error_code error;
  return std::filesystem::read_symlink("/proc/" + process + "/exe", error).empty() &&
         error == std::errc::no_such_file_or_directory;
}

}  // namespace

/// The bytes of the file, which start as zeros.
struct SharedEvent::Page {
  [[nodiscard]] std::atomic<std::uint64_t>& slot_of(Ticket ticket) noexcept {
    return completed[count_in(ticket) % completed.size()];
  }

  std::atomic<Ticket> latest;
  /// Recordings on different streams end in any order, so each has a slot for its count.
  std::array<std::atomic<std::uint64_t>, 500> completed;
};

SharedFile SharedEvent::create_file() {
  return SharedFile::create({.kind = SharedKind::event,
                             .bytes = sizeof(Page),
                             .properties = {.location = {CU_MEM_LOCATION_TYPE_HOST, 0}}});
}

SharedEvent::SharedEvent(SharedFile file)
    : file_{std::move(file)}, page_{reinterpret_cast<Page*>(file_.map(nullptr))} {}

SharedEvent::~SharedEvent() {
  for (const auto& [recording, ticket] : unfinished_) mark_complete(ticket);
  munmap(page_, file_.label().bytes);
}

void SharedEvent::announce(std::uint64_t recording, bool is_complete) {
  Ticket& ticket = unfinished_[recording];
  Ticket earlier = page_->latest;
  do {
    ticket = Ticket{(count_in(earlier) + 1) * kProcessIds + static_cast<std::uint64_t>(getpid())};
  } while (!page_->latest.compare_exchange_weak(earlier, ticket));
  latest_own_ = ticket;
  if (is_complete) complete(recording);
}

void SharedEvent::complete(std::uint64_t recording) noexcept {
  if (const auto found = unfinished_.extract(recording)) mark_complete(found.mapped());
}

void SharedEvent::mark_complete(Ticket ticket) noexcept {
  std::atomic<std::uint64_t>& slot = page_->slot_of(ticket);
  std::uint64_t count = slot;
  while (count < count_in(ticket) && !slot.compare_exchange_weak(count, count_in(ticket))) continue;
}

SharedEvent::Ticket SharedEvent::latest_foreign() const noexcept {
  const Ticket latest = page_->latest;
  return latest != latest_own_ ? latest : Ticket::none;
}

bool SharedEvent::is_complete(Ticket ticket) const {
  return page_->slot_of(ticket) >= count_in(ticket) || has_maker_ended(ticket);
}

}  // namespace misfire::fake
