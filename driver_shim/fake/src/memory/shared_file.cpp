#include "memory/shared_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <random>
#include <string>
#include <system_error>
#include <utility>

namespace misfire::fake {
namespace {

constexpr std::string_view kSharedFileName = "misfire-shared-";

int checked_system_call(int result, const char* name) {
  if (result < 0) throw std::system_error{errno, std::generic_category(), name};
  return result;
}

/// Asked before anything is opened, since a stale ticket may name a descriptor that is now a device or a
/// pipe.
bool names_shared_file(const std::string& link, const std::string& name_ending) {
  std::error_code ignored;
  const std::string target = std::filesystem::read_symlink(link, ignored);
  return target.starts_with("/memfd:" + std::string{kSharedFileName} + name_ending);
}

}  // namespace

std::uint64_t new_shared_id() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>{1}(source);
}

SharedFile SharedFile::create(SharedLabel label) {
  label.id = new_shared_id();
  const std::string name = std::string{kSharedFileName} + std::to_string(label.id);
  SharedFile file{checked_system_call(memfd_create(name.c_str(), MFD_CLOEXEC), "memfd_create")};
  file.label_ = label;
  checked_system_call(
      static_cast<int>(pwrite(file.descriptor_, &label, sizeof label, static_cast<off_t>(label.bytes))),
      "pwrite");
  return file;
}

std::optional<SharedFile> SharedFile::open(int descriptor) {
  if (!names_shared_file("/proc/self/fd/" + std::to_string(descriptor), {})) return std::nullopt;
  return labelled(SharedFile{fcntl(descriptor, F_DUPFD_CLOEXEC, 0)});
}

std::optional<SharedFile> SharedFile::open(const SharedTicket& ticket) {
  const std::string link =
      "/proc/" + std::to_string(ticket.process) + "/fd/" + std::to_string(ticket.descriptor);
  if (!names_shared_file(link, std::to_string(ticket.id))) return std::nullopt;
  auto file = labelled(SharedFile{::open(link.c_str(), O_RDWR | O_CLOEXEC)});
  if (file && file->label_.id != ticket.id) file.reset();
  return file;
}

std::optional<SharedFile> SharedFile::labelled(SharedFile file) {
  struct stat facts {};
  SharedLabel& label = file.label_;
  if (fstat(file.descriptor_, &facts) != 0) return std::nullopt;
  const off_t bytes = facts.st_size - off_t{sizeof label};
  if (pread(file.descriptor_, &label, sizeof label, bytes) != ssize_t{sizeof label} ||
      label.bytes != static_cast<std::uint64_t>(bytes)) {
    return std::nullopt;
  }
  return file;
}

SharedFile::SharedFile(SharedFile&& other) noexcept
    : descriptor_{std::exchange(other.descriptor_, -1)}, label_{other.label_} {}

SharedFile& SharedFile::operator=(SharedFile&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(label_, other.label_);
  return *this;
}

SharedFile::~SharedFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

SharedTicket SharedFile::ticket(std::uint64_t exporter) const noexcept {
  return {.id = label_.id, .exporter = exporter, .process = getpid(), .descriptor = descriptor_};
}

int SharedFile::duplicate() const {
  return checked_system_call(fcntl(descriptor_, F_DUPFD_CLOEXEC, 0), "fcntl");
}

std::byte* SharedFile::map(std::byte* address) const {
  void* pages = mmap(address, label_.bytes, PROT_READ | PROT_WRITE,
                     MAP_SHARED | (address != nullptr ? MAP_FIXED : 0), descriptor_, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc{};
  return static_cast<std::byte*>(pages);
}

}  // namespace misfire::fake
