#include "python_frames.h"

#include <dlfcn.h>
#include <misfire/detail/utf8.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>

namespace misfire::detail {

/// Offsets of members, from each version's own headers on a 64-bit machine.
struct Python::Layout {
  std::string_view version;
  /// From the thread's state to its frame, which in two versions lies behind a second pointer.
  std::size_t frame;
  std::optional<std::size_t> frame_behind;
  // In a frame.
  std::size_t previous;
  std::size_t code;
  std::size_t position;
  /// Where a frame says who owns it, if the interpreter adds frames of its own.
  std::optional<std::size_t> owner;
  // In a code object. Its function's name follows its file's.
  std::size_t file;
  /// Where its instructions start, if a frame's position is a pointer into them.
  std::optional<std::size_t> instructions;
  /// Otherwise, the bytes that one step of the position stands for.
  int position_unit = 1;
};

namespace {

template <class T>
T member_at(const void* object, std::size_t offset) noexcept {
  T value;
  std::memcpy(&value, static_cast<const char*>(object) + offset, sizeof value);
  return value;
}

template <class Function>
bool look_up(Function*& function, const char* name) noexcept {
  function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
  // Nothing must be left for the program's own next call of dlerror.
  return function != nullptr || (dlerror(), false);
}

std::atomic<const Python*> found_python{nullptr};

}  // namespace

bool Python::connect() noexcept {
  static constexpr Layout kLayouts[] = {
      {"3.8.", 24, {}, 24, 32, 104, {}, 104, {}},    {"3.9.", 24, {}, 24, 32, 104, {}, 104, {}},
      {"3.10.", 24, {}, 24, 32, 96, {}, 104, {}, 2}, {"3.11.", 56, 8, 48, 32, 56, {}, 112, 184},
      {"3.12.", 56, 0, 8, 0, 56, 70, 112, 192},      {"3.13.", 72, {}, 8, 0, 56, 70, 112, 200},
      {"3.14.", 72, {}, 8, 0, 56, 74, 112, 208}};
  const char* (*get_version)() = nullptr;
  if (!look_up(get_version, "Py_GetVersion") || !look_up(this_thread_, "PyGILState_GetThisThreadState") ||
      !look_up(line_at_, "PyCode_Addr2Line") || !look_up(length_of_, "PyUnicode_GetLength") ||
      !look_up(character_at_, "PyUnicode_ReadChar")) {
    return false;
  }
  const std::string_view version = get_version();
  layout_ = std::ranges::find_if(kLayouts,
                                 [&](const Layout& layout) { return version.starts_with(layout.version); });
  Dl_info object{};
  dladdr(reinterpret_cast<const void*>(line_at_), &object);
  base_ = object.dli_fbase;
  // A free-threaded build has larger objects, and a pre-release may have any layout.
  return sizeof(void*) == 8 && layout_ != std::end(kLayouts) &&
         version.find("free-threading") == std::string_view::npos &&
         version.substr(0, version.find(' ')).find_first_of("ab") == std::string_view::npos;
}

const Python* Python::find() noexcept {
  if (Python candidate; found() == nullptr && candidate.connect()) {
    static const Python python = candidate;
    found_python = &python;
  }
  return found();
}

const Python* Python::found() noexcept { return found_python.load(); }

std::span<const PythonFrame> Python::frames(PythonFrames& room) const noexcept {
  constexpr char kFirstOwnerWithoutCode = 3;
  constexpr std::uintptr_t kTagBits = 3;
  const Layout& layout = *layout_;
  const void* frame = this_thread_();
  if (frame != nullptr) frame = member_at<const void*>(frame, layout.frame);
  if (frame != nullptr && layout.frame_behind) frame = member_at<const void*>(frame, *layout.frame_behind);

  std::size_t count = 0;
  for (; frame != nullptr && count < room.size(); frame = member_at<const void*>(frame, layout.previous)) {
    if (layout.owner && member_at<char>(frame, *layout.owner) >= kFirstOwnerWithoutCode) continue;
    const std::uintptr_t address = member_at<std::uintptr_t>(frame, layout.code) & ~kTagBits;
    const auto* code = reinterpret_cast<const void*>(address);
    const int position = layout.instructions
                             ? static_cast<int>(member_at<std::uintptr_t>(frame, layout.position) - address -
                                                *layout.instructions)
                             : member_at<int>(frame, layout.position) * layout.position_unit;
    room[count++] = {code, position, member_at<const void*>(code, layout.file),
                     member_at<const void*>(code, layout.file + sizeof code)};
  }
  return {room.data(), count};
}

unsigned Python::line_of(const PythonFrame& frame) const noexcept {
  return static_cast<unsigned>(std::max(line_at_(frame.code, frame.position), 1));
}

void Python::copy_text(const void* text, std::span<char> to) const noexcept {
  constexpr std::size_t kLongestCharacter = 4;
  std::size_t start = to.size() - 1;
  to[start] = '\0';
  for (std::ptrdiff_t index = length_of_(text); index-- > 0 && start >= kLongestCharacter;) {
    const char32_t code = character_at_(text, index);
    char bytes[kLongestCharacter] = {static_cast<char>(code)};
    // Python keeps a byte of a path that is not UTF-8 as a lone surrogate.
    const bool is_byte = code >= 0xdc80 && code <= 0xdcff;
    const std::size_t length = is_byte ? 1 : text::encode_character(code, bytes);
    start -= length;
    std::memcpy(&to[start], bytes, length);
  }
  std::memmove(to.data(), &to[start], to.size() - start);
}

}  // namespace misfire::detail
