#include <misfire/detail/host_watch.h>

#include <cstring>
#include <new>

// ThreadSanitizer defines these, and they are null in a process without it.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" [[gnu::weak]] void AnnotateIgnoreReadsBegin(const char* file, int line);
extern "C" [[gnu::weak]] void AnnotateIgnoreReadsEnd(const char* file, int line);
// NOLINTEND(readability-identifier-naming)

namespace misfire::hazards {
namespace {

/// The host may be writing the watched bytes, as when it shares a flag with a kernel. Looking at them is no
/// race of the program's, so it is hidden from ThreadSanitizer.
struct HiddenReads {
  HiddenReads() noexcept {
    if (AnnotateIgnoreReadsBegin != nullptr) AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
  }
  HiddenReads(const HiddenReads&) = delete;
  HiddenReads& operator=(const HiddenReads&) = delete;
  ~HiddenReads() {
    if (AnnotateIgnoreReadsEnd != nullptr) AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
  }
};

/// The runs of bytes that differ. Less than a word between two does not part them: those bytes were written
/// too.
std::vector<Span> differences(const std::byte* a, const std::byte* b, Span span) {
  constexpr std::uint64_t kWord = 4;
  std::vector<Span> runs;
  for (std::uint64_t offset = span.start; offset < span.end; ++offset) {
    if (a[offset] == b[offset]) continue;
    if (runs.empty() || offset - runs.back().end >= kWord) runs.push_back({offset, offset});
    runs.back().end = offset + 1;
  }
  return runs;
}

}  // namespace

HostWatch::HostWatch(const std::byte* bytes, std::size_t size)
    : bytes_{bytes}, copy_{static_cast<std::byte*>(std::calloc(size, 1))} {
  if (!copy_) throw std::bad_alloc{};
}

HostWatch::Handle HostWatch::begin(Span span) {
  const HiddenReads hidden;
  compare(span);
  const Span known = span.within(hull_);
  if (known.is_empty()) {
    std::memcpy(&copy_[span.start], bytes_ + span.start, span.size());
  } else {
    for (const Span part : {Span{span.start, known.start}, Span{known.end, span.end}})
      std::copy_n(bytes_ + part.start, part.size(), copy_.get() + part.start);
  }
  hull_ = hull_.is_empty() ? span : Span{std::min(span.start, hull_.start), std::max(span.end, hull_.end)};
  return uses_.insert(uses_.end(), Use{.span = span, .era = era_});
}

void HostWatch::end(Handle use) noexcept {
  uses_.erase(use);
  if (uses_.empty()) hull_ = {};
}

void HostWatch::stop_watching() noexcept {
  ++era_;
  hull_ = {};
}

void HostWatch::excuse_changes() noexcept {
  stop_watching();
  first_unexcused_era_ = era_;
}

void HostWatch::compare(Span span) {
  const HiddenReads hidden;
  span = span.within(hull_);
  if (span.is_empty() || std::memcmp(&copy_[span.start], bytes_ + span.start, span.size()) == 0) return;
  const std::vector<Span> runs = differences(copy_.get(), bytes_, span);
  for (auto later = uses_.rbegin(); later != uses_.rend() && later->era == era_; ++later) {
    Use& use = *later;
    auto run =
        std::partition_point(runs.begin(), runs.end(), [&](Span each) { return each.end <= use.span.start; });
    for (; run != runs.end() && run->start < use.span.end; ++run)
      use.changed.push_back(run->within(use.span));
  }
  accept(span);
}

void HostWatch::accept(Span span) noexcept {
  const HiddenReads hidden;
  span = span.within(hull_);
  if (!span.is_empty()) std::memcpy(&copy_[span.start], bytes_ + span.start, span.size());
}

}  // namespace misfire::hazards
