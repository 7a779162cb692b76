#include "memory/storage.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>

namespace misfire::fake {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{64} << 10;
constexpr std::size_t kLargestOnHeap = 4 * kChunkBytes;

}  // namespace

Storage::~Storage() {
  if (data_ == nullptr) return;
  if (is_mapped()) {
    munmap(data_, size_);
  } else {
    operator delete (data_, std::align_val_t{kAlignment});
  }
}

bool Storage::is_mapped() const noexcept { return size_ > kLargestOnHeap; }

void Storage::acquire() {
  filled_chunks_.resize((size_ - 1) / kChunkBytes + 1);
  if (!is_mapped()) {
    data_ = static_cast<std::byte*>(operator new (size_, std::align_val_t{kAlignment}));
    return;
  }
  void* pages =
      mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc{};
  data_ = static_cast<std::byte*>(pages);
}

std::byte* Storage::touch(std::size_t offset, std::size_t bytes) {
  if (data_ == nullptr) acquire();
  for (std::size_t chunk = offset / kChunkBytes; chunk * kChunkBytes < offset + bytes; ++chunk) {
    if (filled_chunks_[chunk]) continue;
    const std::size_t start = chunk * kChunkBytes;
    std::memset(data_ + start, static_cast<int>(kPattern), std::min(kChunkBytes, size_ - start));
    filled_chunks_[chunk] = true;
  }
  return data_ + offset;
}

std::byte* Storage::clear() {
  if (data_ == nullptr) acquire();
  if (!is_mapped() || madvise(data_, size_, MADV_DONTNEED) != 0) std::memset(data_, 0, size_);
  filled_chunks_.assign(filled_chunks_.size(), true);
  return data_;
}

std::byte* Storage::expose(std::size_t bytes) {
  std::byte* start = touch(0, is_mapped() ? bytes : size_);
  filled_chunks_.assign(filled_chunks_.size(), true);
  return start;
}

}  // namespace misfire::fake
