#include <link.h>
#include <misfire/detail/call_stack.h>
#include <misfire/detail/mutex.h>
#include <misfire/detail/text.h>
#include <pthread.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>

#include <utility>
#include "known_paths.h"
#include "python_frames.h"
#include "unwinding.h"

namespace misfire::detail {
namespace {

thread_local std::uintptr_t stack_floor = UINTPTR_MAX;

/// What a return address turned out to be.
struct KnownCode {
  const Frame* frame = nullptr;
  const void* base = nullptr;
  bool is_in_glue_library = false;
  bool is_own = false;
};

/// After an unload, another library may have an address that is known.
unsigned long long count_unloads() noexcept {
  unsigned long long unloads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* count) {
        *static_cast<unsigned long long*>(count) = object->dlpi_subs;
        return 1;
      },
      &unloads);
  return unloads;
}

std::string id_of(const CallStack& stack) {
  constexpr int kDroppedBits = 16;
  std::uint64_t hash = text::stable_hash(stack.via != nullptr ? stack.via->name : "");
  // Generated code is somewhere else in each run.
  for (const Frame* frame : stack.frames)
    hash = text::stable_hash(frame->path.empty() ? "<" : '<' + frame->name, hash);
  return std::string{kStackIdPrefix} + text::hex_digits(hash >> kDroppedBits, 12);
}

/// The dynamic linker's locks are never taken under this one's: a library's constructor may call the driver.
class Stacks {
 public:
  /// It is never destroyed, since exit handlers and other threads may still call.
  static Stacks& instance() {
    static auto* const stacks = [] {
      static std::optional<MutexLock> across_fork;
      const auto release = [] { across_fork.reset(); };
      pthread_atfork([] { across_fork.emplace(instance().mutex_); }, release, release);
      return new Stacks;
    }();
    return *stacks;
  }

  [[gnu::noinline]] const CallStack& capture(const CallSite& site, const void* frame) {
    const Paths::Start start{reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) + sizeof frame,
                             site.file != nullptr ? site.file : site.address, site.line};
    const CallStack* stack = find_known(start);
    if (stack == nullptr) stack = &unwind(start, site, reinterpret_cast<std::uintptr_t>(frame));
    const Python* python = Python::found();
    return python != nullptr ? with_python_frames(*stack, *python) : *stack;
  }

  const CallStack& alone(const CallSite& site) { return intern(start_of(site)); }

  SourcePlace place_of(const Frame& frame) {
    const MutexLock lock{mutex_};
    return sources_.place_of(frame);
  }

  std::vector<const Frame*> frames_after(std::size_t known) {
    const MutexLock lock{mutex_};
    return {frames_in_order_.begin() + static_cast<std::ptrdiff_t>(known), frames_in_order_.end()};
  }

  const CallStack& with_frames(std::vector<Frame> frames, bool is_through_table) {
    CallStack stack;
    stack.is_through_table = is_through_table;
    const MutexLock lock{mutex_};
    for (Frame& frame : frames) stack.frames.push_back(intern(std::move(frame)));
    return intern_locked(std::move(stack));
  }

 private:
  using Paths = KnownPaths<CallStack>;

  const CallStack* find_known(const Paths::Start& start) {
    const unsigned long long unloads = count_unloads();
    const MutexLock lock{mutex_};
    if (std::exchange(unloads_, unloads) != unloads) {
      paths_.clear();
      code_.clear();
    }
    return paths_.find(start);
  }

  /// The stack with the one frame that the site itself gives.
  CallStack start_of(const CallSite& site) {
    CallStack stack;
    stack.is_through_table = site.file != nullptr;
    const Frame* first = nullptr;
    bool is_own = false;
    if (site.file != nullptr) {
      const MutexLock lock{mutex_};
      first = intern(Frame::in_source(site.file, site.line, site.function != nullptr ? site.function : ""));
      is_own = !is_misfire_source(site.file);
    } else if (site.address != nullptr) {
      const KnownCode code = code_at(reinterpret_cast<std::uintptr_t>(site.address));
      first = code.frame;
      is_own = code.is_own || code.base == nullptr;
    }
    if (is_own) {
      stack.frames.push_back(first);
    } else {
      stack.via = first;
    }
    return stack;
  }

  /// The index of the first frame above the one that the site names, or the end if it is not on this stack.
  static std::size_t first_caller(std::span<const RawFrame> frames, const CallSite& site,
                                  std::uintptr_t frame) {
    const auto index_of_first = [&](auto is_wanted) {
      return static_cast<std::size_t>(std::ranges::find_if(frames, is_wanted) - frames.begin());
    };
    if (site.file == nullptr) {
      const auto address = reinterpret_cast<std::uintptr_t>(site.address);
      return std::min(index_of_first([&](const RawFrame& each) { return each.address == address; }) + 1,
                      frames.size());
    }
    // The frame that holds `frame`: the table's own, or the caller's with the table's code inlined.
    return std::max<std::size_t>(
               index_of_first([&](const RawFrame& each) { return each.stack_pointer > frame; }), 1) -
           1;
  }

  [[gnu::noinline]] const CallStack& unwind(const Paths::Start& start, const CallSite& site,
                                            std::uintptr_t frame) {
    const RawStack raw;
    const std::span frames{
        std::ranges::find_if(raw.frames(),
                             [&](const RawFrame& each) { return each.stack_pointer > start.slot; }),
        raw.frames().end()};
    const Python* python = Python::find();
    CallStack stack = start_of(site);
    const void* first_base = nullptr;
    bool follows_glue_library = false;
    std::size_t index = first_caller(frames, site, frame);
    if (index > 0) first_base = code_at(frames[index - 1].address).base;
    while (index < frames.size() && stack.frames.size() < kSiteDepth) {
      const RawFrame& caller = frames[index++];
      if (caller.stack_pointer > stack_floor) break;
      const KnownCode code = code_at(caller.address);
      if (python != nullptr && code.base == python->base() && code.base != first_base) break;
      stack.is_exiting |= code.is_in_glue_library && code.frame->function == "exit";
      // The program's entry point is no caller worth the name.
      const bool is_entry_point = index == frames.size() && raw.is_whole() && follows_glue_library;
      if (code.is_own && !is_entry_point) stack.frames.push_back(code.frame);
      follows_glue_library = code.is_in_glue_library;
    }
    const CallStack& kept = intern(std::move(stack));
    const MutexLock lock{mutex_};
    paths_.add(start, frames.first(index), &kept);
    return kept;
  }

  KnownCode code_at(std::uintptr_t address) {
    MutexLock lock{mutex_};
    if (const auto found = code_.find(address); found != code_.end()) return found->second;
    lock.unlock();
    const LoadedCode loaded{address};
    Frame frame{text::hex(address)};
    if (loaded.object != nullptr) {
      std::error_code ignored;
      frame = Frame::in_object(loaded.object,
                               loaded.is_in_program ? std::filesystem::read_symlink("/proc/self/exe", ignored)
                                                    : std::filesystem::absolute(loaded.object, ignored),
                               loaded.offset);
      frame.function = loaded.function;
    }
    lock.lock();
    KnownCode code{intern(std::move(frame)), loaded.base};
    code.is_in_glue_library = loaded.object != nullptr && is_glue_library(text::file_name_in(loaded.object));
    code.is_own =
        loaded.object != nullptr && !code.is_in_glue_library && !sources_.is_linked_glue(*code.frame);
    return code_[address] = code;
  }

  const CallStack& with_python_frames(const CallStack& native, const Python& python) {
    PythonFrames room;
    const CallStack* stack = &native;
    const std::span<const PythonFrame> frames = python.frames(room);
    const MutexLock lock{mutex_};
    for (const PythonFrame& frame : frames) {
      // A code object that has been freed may leave its address to another.
      const CallStack*& longer =
          python_steps_[{stack, frame.code, frame.position, frame.file, frame.function}];
      if (longer == nullptr) longer = extended(stack, python, frame);
      stack = longer;
    }
    return *stack;
  }

  const CallStack* extended(const CallStack* inner, const Python& python, const PythonFrame& frame)
      MISFIRE_REQUIRES(mutex_) {
    std::array<char, 1024> file{};
    std::array<char, 256> function{};
    python.copy_text(frame.file, file);
    python.copy_text(frame.function, function);
    // The machinery of imports.
    if (std::string_view{file.data()}.starts_with("<frozen ")) return inner;
    CallStack stack = *inner;
    stack.frames.push_back(intern(Frame::in_source(file.data(), python.line_of(frame), function.data())));
    return &intern_locked(std::move(stack));
  }

  const Frame* intern(Frame frame) MISFIRE_REQUIRES(mutex_) {
    const auto [place, is_new] = frames_.try_emplace({frame.name, frame.path, frame.function}, frame);
    if (is_new) frames_in_order_.push_back(&place->second);
    return &place->second;
  }

  const CallStack& intern(CallStack stack) {
    const MutexLock lock{mutex_};
    return intern_locked(std::move(stack));
  }

  const CallStack& intern_locked(CallStack stack) MISFIRE_REQUIRES(mutex_) {
    stack.id = id_of(stack);
    return stacks_.try_emplace({stack.via, stack.frames, stack.is_exiting}, stack).first->second;
  }

  Mutex mutex_;
  unsigned long long unloads_ MISFIRE_GUARDED_BY(mutex_) = 0;
  Paths paths_ MISFIRE_GUARDED_BY(mutex_);
  std::unordered_map<std::uintptr_t, KnownCode> code_ MISFIRE_GUARDED_BY(mutex_);
  std::map<std::tuple<const CallStack*, const void*, int, const void*, const void*>, const CallStack*>
      python_steps_ MISFIRE_GUARDED_BY(mutex_);
  std::map<std::array<std::string, 3>, Frame> frames_ MISFIRE_GUARDED_BY(mutex_);
  std::vector<const Frame*> frames_in_order_ MISFIRE_GUARDED_BY(mutex_);
  std::map<std::tuple<const Frame*, std::vector<const Frame*>, bool>, CallStack> stacks_
      MISFIRE_GUARDED_BY(mutex_);
  SourceFinder sources_ MISFIRE_GUARDED_BY(mutex_);
};

}  // namespace

std::vector<SourcePlace> CallStack::places() const {
  std::vector<SourcePlace> places;
  for (const Frame* frame : frames) {
    // A caller of a table gives its own position, and then its frame comes again as a return address.
    const bool may_repeat = is_through_table && via == nullptr && places.size() == 1 && frame == frames[1];
    for (SourcePlace& place : flattened(place_of(*frame))) {
      if (place.line == 0) place.file = frame->name;
      const bool is_repeat =
          may_repeat && places.size() == 1 &&
          (place.line == 0 || text::file_name_in(place.file) == text::file_name_in(places[0].file)) &&
          place.function.find(places[0].function) != std::string::npos;
      if (!is_repeat && !is_misfire_source(place.file)) places.push_back(std::move(place));
    }
  }
  return places;
}

Site CallStack::site() const {
  Site site{.via = via != nullptr ? via->name : "", .id = id, .is_exiting = is_exiting};
  if (!is_through_table && !names_every_stack_by_source) {
    for (const Frame* frame : frames) site.frames.push_back(frame->name);
    return site;
  }
  for (const SourcePlace& place : places()) {
    if (!is_installed_source(place.file) || (via == nullptr && site.frames.empty()))
      site.frames.push_back(to_string({.file = place.file, .line = place.line}));
  }
  return site;
}

std::string CallStack::innermost_name() const {
  return via == nullptr && !frames.empty() ? frames.front()->name : site().innermost();
}

std::string CallStack::innermost_function() const {
  if (frames.empty()) return via != nullptr ? via->function : "";
  return is_through_table && via != nullptr ? place_of(*frames.front()).function : frames.front()->function;
}

const CallStack& capture_stack(CallSite& site, const void* frame) {
  if (site.stack == nullptr) site.stack = &Stacks::instance().capture(site, frame);
  return stack_of(site);
}

const CallStack& stack_of(const CallSite& site) {
  return site.stack != nullptr ? static_cast<const CallStack&>(*site.stack) : Stacks::instance().alone(site);
}

const CallStack& stack_like(const CrashStack& interrupted, const CallSite& other) {
  return Stacks::instance().with_frames(interrupted.own_frames(), other.file != nullptr);
}

StackFloor::StackFloor(const void* frame) noexcept
    : outer_{std::exchange(stack_floor, reinterpret_cast<std::uintptr_t>(frame))} {}

StackFloor::~StackFloor() { stack_floor = outer_; }

SourcePlace place_of(const Frame& frame) { return Stacks::instance().place_of(frame); }

std::vector<const Frame*> frames_after(std::size_t known) { return Stacks::instance().frames_after(known); }

}  // namespace misfire::detail
