// The files in memory through which fakes in different processes share things.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace misfire::fake {

/// What a shared file stands for.
enum class SharedKind : std::uint32_t { buffer = 1, physical, pool, pooled, event };

/// Tells another process what is shared. The end of the file holds it.
struct SharedLabel {
  SharedKind kind{};
  /// Random, so that no two shared things on a machine have the same.
  std::uint64_t id = 0;
  /// The `id` of the pool of pooled memory.
  std::uint64_t pool = 0;
  /// How many bytes come before the label.
  std::uint64_t bytes = 0;
  CUmemAllocationProp properties{};
};

/// Where another process finds a shared file. It fits in each of the driver's opaque handles.
struct SharedTicket {
  std::uint64_t id = 0;
  /// Tells apart the fakes of one process, each of which stands for a process of its own.
  std::uint64_t exporter = 0;
  std::int32_t process = 0;
  std::int32_t descriptor = 0;
};

/// Never 0.
[[nodiscard]] std::uint64_t new_shared_id();

/// Owns a descriptor, which is closed on exec. A sweep does not fork a process that has one.
class SharedFile {
 public:
  /// Gives the label its `id`. The bytes start as zeros. Throws std::system_error.
  [[nodiscard]] static SharedFile create(SharedLabel label);
  /// Each is empty unless it finds a shared file. The program keeps its own descriptor.
  [[nodiscard]] static std::optional<SharedFile> open(int descriptor);
  [[nodiscard]] static std::optional<SharedFile> open(const SharedTicket& ticket);

  SharedFile(SharedFile&& other) noexcept;
  SharedFile& operator=(SharedFile&& other) noexcept;
  ~SharedFile();

  [[nodiscard]] const SharedLabel& label() const noexcept { return label_; }
  /// Good for as long as this lives.
  [[nodiscard]] SharedTicket ticket(std::uint64_t exporter) const noexcept;
  /// A new descriptor, which the caller closes. Throws std::system_error.
  [[nodiscard]] int duplicate() const;
  /// Maps the bytes, in place of what is at `address` if that is not null. Throws std::bad_alloc.
  [[nodiscard]] std::byte* map(std::byte* address) const;

 private:
  explicit SharedFile(int descriptor) noexcept : descriptor_{descriptor} {}
  [[nodiscard]] static std::optional<SharedFile> labelled(SharedFile file);

  int descriptor_;
  SharedLabel label_;
};

}  // namespace misfire::fake
