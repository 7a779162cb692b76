#include "memory/storage.h"

#include "memory/host_budget.h"
#include "memory/page_guard.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <new>

// AddressSanitizer defines it, and it is null in a process without that.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] void __asan_poison_memory_region(const volatile void* start, std::size_t bytes);

namespace misfire::fake {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{64} << 10;
constexpr std::size_t kLargestOnHeap = 4 * kChunkBytes;
/// Pinned and managed memory of more than half this size has this alignment, and its address is that of its
/// storage.
constexpr std::size_t kLargePageBytes = std::size_t{2} << 20;
constexpr std::uint32_t kPatternWord = 0x01010101U * static_cast<std::uint32_t>(Storage::kPattern);

constexpr std::size_t kMostWithOwnPages = 4096;
std::atomic<std::size_t> small_with_own_pages{0};

std::size_t chunks_in(std::size_t bytes) { return (bytes - 1) / kChunkBytes + 1; }

std::byte* map_private_pages(std::size_t bytes) {
  const std::size_t slack = bytes <= kLargePageBytes / 2 ? 0 : kLargePageBytes;
  void* mapped = mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc{};
  auto* start = static_cast<std::byte*>(mapped);
  if (slack == 0) return start;
  const std::size_t page = PageGuard::page_bytes();
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(start) % slack;
  if (lead != 0) munmap(start, lead);
  munmap(start + lead + (bytes + page - 1) / page * page, slack - lead);
  return start + lead;
}

void repeat_word(std::byte* base, hazards::Span span, std::uint32_t word) {
  std::byte* start = base + span.start;
  const std::size_t bytes = span.size();
  if (word == std::rotr(word, 8))
    return static_cast<void>(std::memset(start, static_cast<int>(word & 0xff), bytes));
  word = std::rotr(word, static_cast<int>(span.start % sizeof word) * 8);
  std::memcpy(start, &word, std::min(sizeof word, bytes));
  for (std::size_t done = sizeof word; done < bytes; done *= 2)
    std::memcpy(start + done, start, std::min(done, bytes - done));
}

}  // namespace

void Storage::FreeHeap::operator()(std::byte* block) const noexcept {
  if (has_own_pages) --small_with_own_pages;
  operator delete (block, std::align_val_t{has_own_pages ? PageGuard::page_bytes() : kAlignment});
}

void Storage::Unmap::operator()(std::byte* pages) const noexcept { munmap(pages, bytes); }

Storage::Storage(SharedFile file)
    : size_{file.label().bytes},
      pages_{file.map(nullptr), Unmap{size_}},
      touched_chunks_(chunks_in(size_)),
      is_exposed_{true},
      file_{std::make_unique<SharedFile>(std::move(file))} {}

hazards::Span Storage::chunk_span(std::size_t chunk) const noexcept {
  return {chunk * kChunkBytes, std::min((chunk + 1) * kChunkBytes, size_)};
}

std::optional<std::uint32_t> Storage::fill_of(std::size_t chunk) const {
  std::optional<std::uint32_t> word;
  if (fills_)
    fills_->visit(chunk_span(chunk), [&](hazards::Span /*part*/, const auto& value) { word = value; });
  return word;
}

void Storage::acquire() {
  if (data() != nullptr) return;
  touched_chunks_.resize(chunks_in(size_));
  if (size_ <= kLargestOnHeap) {
    heap_.reset(static_cast<std::byte*>(operator new (size_, std::align_val_t{kAlignment})));
  } else {
    pages_ = Pages{map_private_pages(size_), Unmap{size_}};
  }
}

std::byte* Storage::touch(std::size_t offset, std::size_t bytes) {
  acquire();
  for (std::size_t chunk = offset / kChunkBytes; chunk * kChunkBytes < offset + bytes; ++chunk) {
    if (touched_chunks_[chunk]) continue;
    claim_host_memory(chunk_span(chunk).size());
    if (!is_exposed_) repeat_word(data(), chunk_span(chunk), fill_of(chunk).value_or(kPatternWord));
    touched_chunks_[chunk] = true;
  }
  return data() + offset;
}

void Storage::fill(std::size_t offset, std::size_t bytes, std::uint32_t word) {
  acquire();
  const hazards::Span whole{offset, offset + bytes};
  hazards::Span remembered{whole.end, whole.start};
  for (std::size_t chunk = offset / kChunkBytes; chunk * kChunkBytes < whole.end; ++chunk) {
    const hazards::Span part = chunk_span(chunk).within(whole);
    if (part.size() == kChunkBytes && !touched_chunks_[chunk] && !is_exposed_) {
      remembered = {std::min(remembered.start, part.start), part.end};
    } else {
      repeat_word(touch(part.start, part.size()) - part.start, part, word);
    }
  }
  if (remembered.is_empty()) return;
  if (!fills_) fills_ = std::make_unique<Fills>();
  fills_->assign(remembered, word);
}

std::byte* Storage::clear() {
  acquire();
  if (!pages_ || madvise(data(), size_, MADV_DONTNEED) != 0) std::memset(data(), 0, size_);
  is_exposed_ = true;
  return data();
}

std::byte* Storage::expose(std::size_t bytes) {
  if (data() == nullptr && size_ <= kLargestOnHeap && small_with_own_pages < kMostWithOwnPages) {
    const std::size_t page = PageGuard::page_bytes();
    const std::size_t padding = -size_ % page;
    touched_chunks_.resize(chunks_in(size_));
    heap_ = {static_cast<std::byte*>(operator new (size_ + padding, std::align_val_t{page})), FreeHeap{true}};
    ++small_with_own_pages;
    if (__asan_poison_memory_region != nullptr) __asan_poison_memory_region(data() + size_, padding);
  }
  std::byte* start = touch(0, size_ <= kLargestOnHeap ? size_ : bytes);
  is_exposed_ = true;
  return start;
}

const SharedFile& Storage::share(SharedLabel label) {
  if (file_) return *file_;
  acquire();
  label.bytes = size_;
  auto file = std::make_unique<SharedFile>(SharedFile::create(label));
  Pages shared{file->map(nullptr), Unmap{size_}};
  for (std::size_t chunk = 0; chunk < touched_chunks_.size(); ++chunk) {
    const hazards::Span span = chunk_span(chunk);
    const std::uint32_t word = fill_of(chunk).value_or(span.start < kMostExposedPattern ? kPatternWord : 0);
    const bool has_bytes = touched_chunks_[chunk] || is_exposed_;
    if (!has_bytes && word == 0) continue;
    claim_host_memory(span.size());
    if (has_bytes) {
      std::memcpy(shared.get() + span.start, data() + span.start, span.size());
    } else {
      repeat_word(shared.get(), span, word);
    }
  }
  if (pages_) {
    static_cast<void>(file->map(pages_.get()));
  } else {
    pages_ = std::move(shared);
  }
  is_exposed_ = true;
  fills_.reset();
  file_ = std::move(file);
  return *file_;
}

}  // namespace misfire::fake
