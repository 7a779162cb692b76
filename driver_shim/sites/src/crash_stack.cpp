#include <misfire/detail/crash_stack.h>
#include <misfire/detail/source_finder.h>
#include <misfire/detail/text.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "python_frames.h"
#include "unwinding.h"

namespace misfire::detail {
namespace {

void copy_to(std::span<char> to, std::string_view text) noexcept {
  to[text.copy(to.data(), to.size() - 1)] = '\0';
}

std::string text_in(std::span<const char> bytes) {
  return {bytes.data(), strnlen(bytes.data(), bytes.size())};
}

bool asks_for_the_end(std::string_view function) noexcept {
  static constexpr std::string_view kFunctions[] = {
      "abort", "raise", "gsignal", "kill", "pthread_kill", "__assert_fail", "__assert_perror_fail"};
  return std::ranges::find(kFunctions, function) != std::end(kFunctions);
}

/// Goes by the function through which the C library was entered, such as abort and not free.
bool was_asked_for(std::span<const RawFrame> frames) noexcept {
  bool is_asked_for = false;
  for (const RawFrame& frame : frames) {
    const LoadedCode code{frame.address};
    if (code.object == nullptr || !text::file_name_in(code.object).starts_with("libc.so")) break;
    is_asked_for = asks_for_the_end(code.function);
  }
  return is_asked_for;
}

void describe(const LoadedCode& code, CrashStack::Entry& entry) noexcept {
  entry = {.offset = code.offset};
  copy_to(entry.name, text::file_name_in(code.object));
  if (!code.is_in_program || readlink("/proc/self/exe", entry.path.data(), entry.path.size() - 1) < 0) {
    copy_to(entry.path, code.object);
  }
}

}  // namespace

void CrashStack::prepare() noexcept { Python::find(); }

void CrashStack::record() noexcept {
  const RawStack raw;
  std::span<const RawFrame> frames = raw.frames();
  // The outermost, since a handler may have raised the signal again.
  const auto interrupted = std::find_if(frames.rbegin(), frames.rend(),
                                        [](const RawFrame& frame) { return frame.was_interrupted; });
  if (interrupted != frames.rend())
    frames = frames.last(static_cast<std::size_t>(interrupted - frames.rbegin()) + 1);
  is_deliberate = was_asked_for(frames);

  const Python* python = Python::found();
  bool follows_glue_library = false;
  count = 0;
  for (const RawFrame& frame : frames) {
    const LoadedCode code{frame.address};
    if (count == kSiteDepth || (python != nullptr && code.base == python->base())) break;
    const bool is_entry_point = &frame == &frames.back() && raw.is_whole() && follows_glue_library;
    follows_glue_library = code.object == nullptr || is_glue_library(text::file_name_in(code.object));
    if (!follows_glue_library && !is_entry_point) describe(code, entries[count++]);
  }
  if (python == nullptr) return;
  PythonFrames room;
  for (const PythonFrame& frame : python->frames(room)) {
    if (count == entries.size()) break;
    Entry& entry = entries[count++] = {.line = python->line_of(frame)};
    python->copy_text(frame.file, entry.path);
    python->copy_text(frame.function, entry.name);
  }
}

std::vector<Frame> CrashStack::own_frames() const {
  SourceFinder sources;
  std::vector<Frame> frames;
  for (const Entry& entry : std::span{entries}.first(std::min(count, entries.size()))) {
    Frame frame = entry.line != 0 ? Frame::in_source(text_in(entry.path), entry.line, text_in(entry.name))
                                  : Frame::in_object(text_in(entry.name), text_in(entry.path), entry.offset);
    if (frame.line != 0 || !sources.is_linked_glue(frame)) frames.push_back(std::move(frame));
  }
  return frames;
}

}  // namespace misfire::detail
