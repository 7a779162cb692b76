#include "memory/page_guard.h"

#include "base/callers.h"
#include "base/threads.h"

#include <misfire/detail/signal_chain.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <thread>

namespace misfire::fake {

struct PageGuard::Slot {
  enum class Note { none, being_taken, taken };

  bool is_owned = false;
  bool is_protecting = false;
  /// How many more uses of its neighbours it steps over.
  unsigned steps = 0;
  AddressRange pages;
  AddressRange bytes;
  /// The handler fills in the rest without the lock.
  std::atomic<Note> note{Note::none};
  CUdeviceptr address = 0;
  bool is_write = false;
  pid_t thread = 0;
};

namespace page_guards {
namespace {

using Slot = PageGuard::Slot;

constexpr std::size_t kSlots = 32;
constexpr unsigned kMostSteps = 20'000;

/// A signal handler may take it, since nothing that holds it touches a protected page.
class SpinLock {
 public:
  void lock() noexcept {
    while (is_held_.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
  }
  void unlock() noexcept { is_held_.clear(std::memory_order_release); }

 private:
  std::atomic_flag is_held_;
};

SpinLock slots_lock;
std::array<Slot, kSlots> slots;
std::array<detail::CrashStack, kSlots> stacks;
std::atomic<unsigned> protecting{0};
std::atomic<std::uint32_t> openings{0};
/// The thread that is making one step with open pages, or 0.
std::atomic<pid_t> stepper{0};

#if defined(__x86_64__)
constexpr bool kCanStep = true;
bool is_write(const ucontext_t& context) noexcept { return (context.uc_mcontext.gregs[REG_ERR] & 2) != 0; }
void set_stepping(ucontext_t& context, bool is_on) noexcept {
  constexpr greg_t kTrapFlag = 0x100;
  greg_t& flags = context.uc_mcontext.gregs[REG_EFL];
  flags = is_on ? flags | kTrapFlag : flags & ~kTrapFlag;
}
#else
constexpr bool kCanStep = false;
bool is_write(const ucontext_t& /*context*/) noexcept { return false; }
void set_stepping(ucontext_t& /*context*/, bool /*is_on*/) noexcept {}
#endif

bool allow(AddressRange pages, int rights) noexcept {
  return mprotect(reinterpret_cast<void*>(pages.address), pages.bytes, rights) == 0;
}

void stop_protecting(Slot& slot) noexcept {
  if (!std::exchange(slot.is_protecting, false)) return;
  allow(slot.pages, PROT_READ | PROT_WRITE);
  --protecting;
  ++openings;
}

/// The guard may have gone between the fault and its handler, so the access gets one more try after each
/// opening.
bool deserves_another_try() noexcept {
  static std::atomic<std::uint64_t> last_try{0};
  const std::uint64_t attempt = std::uint64_t{openings} << 32 | static_cast<std::uint32_t>(gettid());
  return last_try.exchange(attempt) != attempt;
}

/// False if the fault has nothing to do with a guard.
bool take_fault(const siginfo_t& details, ucontext_t& context) noexcept {
  if (details.si_code != SEGV_ACCERR) return false;
  const auto address = reinterpret_cast<CUdeviceptr>(details.si_addr);
  std::array<bool, kSlots> is_noted{};
  bool is_ours = false;
  std::unique_lock locked{slots_lock};
  for (std::size_t index = 0; index < kSlots; ++index) {
    Slot& slot = slots[index];
    if (!slot.is_protecting || !slot.pages.contains(address)) continue;
    is_ours = true;
    const bool is_by_program = !Serving::is_under_way() && !InsideWork::of_any();
    if (is_by_program && !slot.bytes.contains(address) && slot.steps != 0 &&
        (stepper == 0 || stepper == gettid())) {
      --slot.steps;
      stepper = gettid();
      allow(slot.pages, PROT_READ | PROT_WRITE);
      set_stepping(context, true);
      continue;
    }
    stop_protecting(slot);
    is_noted[index] = is_by_program && slot.bytes.contains(address);
    if (is_noted[index]) slot.note = Slot::Note::being_taken;
  }
  locked.unlock();
  for (std::size_t index = 0; index < kSlots; ++index) {
    if (!is_noted[index]) continue;
    Slot& slot = slots[index];
    slot.address = address;
    slot.is_write = is_write(context);
    slot.thread = gettid();
    stacks[index].record();
    slot.note = Slot::Note::taken;
  }
  return is_ours || deserves_another_try();
}

bool take_step(ucontext_t& context) noexcept {
  if (stepper != gettid()) return false;
  set_stepping(context, false);
  const std::scoped_lock locked{slots_lock};
  for (const Slot& slot : slots) {
    if (slot.is_protecting) allow(slot.pages, PROT_NONE);
  }
  stepper = 0;
  return true;
}

/// The program's handler may call the one that it replaced, so each time that ours goes in front again it is
/// another function, with a predecessor of its own.
constexpr std::size_t kLayers = 4;
struct Chain {
  std::size_t layers = 0;
  std::array<struct sigaction, kLayers> predecessors{};
};

Chain& chain_of(int signal) noexcept {
  static std::array<Chain, 2> chains;
  return chains[signal == SIGSEGV ? 0 : 1];
}

template <std::size_t kLayer>
void on_signal(int signal, siginfo_t* details, void* context) {
  const int error = errno;
  auto& registers = *static_cast<ucontext_t*>(context);
  const bool is_taken = details != nullptr && context != nullptr &&
                        (signal == SIGSEGV ? take_fault(*details, registers) : take_step(registers));
  errno = error;
  if (is_taken) return;
  const struct sigaction& next = chain_of(signal).predecessors[kLayer];
  if (next.sa_handler == SIG_DFL || next.sa_handler == SIG_IGN) return detail::die_of(signal, details);
  if ((static_cast<unsigned>(next.sa_flags) & SA_RESETHAND) != 0) std::signal(signal, SIG_DFL);
  detail::call_handler(next, signal, details, context);
}

bool handle_first(int signal) noexcept {
  constexpr std::array kHandlers{on_signal<0>, on_signal<1>, on_signal<2>, on_signal<kLayers - 1>};
  Chain& chain = chain_of(signal);
  struct sigaction now {};
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  if (sigismember(&blocked, signal) != 0 || sigaction(signal, nullptr, &now) != 0) return false;
  if (std::ranges::count(kHandlers, now.sa_sigaction) != 0) return true;
  if (chain.layers == kLayers) return false;
  chain.predecessors[chain.layers] = now;
  // With the mask and the stack that the program's handler expects.
  now.sa_sigaction = kHandlers[chain.layers++];
  now.sa_flags = static_cast<int>(static_cast<unsigned>(now.sa_flags) & ~SA_RESETHAND) | SA_SIGINFO;
  return sigaction(signal, &now, nullptr) == 0;
}

}  // namespace
}  // namespace page_guards

std::size_t PageGuard::page_bytes() noexcept {
  static const auto bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return bytes;
}

std::optional<PageGuard> PageGuard::over(AddressRange pages, AddressRange bytes,
                                         bool has_neighbours) noexcept {
  using namespace page_guards;
  const std::scoped_lock locked{slots_lock};
  Slot* const slot = std::ranges::find_if(
      slots, [](const Slot& each) { return !each.is_owned && each.note != Slot::Note::being_taken; });
  if (slot == slots.end() || !handle_first(SIGSEGV) || !allow(pages, PROT_NONE)) return std::nullopt;
  slot->is_owned = slot->is_protecting = true;
  slot->steps = has_neighbours && kCanStep && handle_first(SIGTRAP) ? kMostSteps : 0;
  slot->pages = pages;
  slot->bytes = bytes;
  slot->note = Slot::Note::none;
  ++protecting;
  return PageGuard{*slot};
}

void PageGuard::open(AddressRange range) noexcept {
  using namespace page_guards;
  if (protecting == 0) return;
  const std::scoped_lock locked{slots_lock};
  for (Slot& slot : slots) {
    if (slot.pages.overlaps(range)) stop_protecting(slot);
  }
}

PageGuard::~PageGuard() {
  if (slot_ == nullptr) return;
  const std::scoped_lock locked{page_guards::slots_lock};
  page_guards::stop_protecting(*slot_);
  slot_->is_owned = false;
}

std::optional<PageGuard::Use> PageGuard::first_use() const noexcept {
  if (slot_->note != Slot::Note::taken) return std::nullopt;
  return Use{slot_->address, slot_->is_write, slot_->thread == gettid(),
             &page_guards::stacks[static_cast<std::size_t>(slot_ - page_guards::slots.data())]};
}

}  // namespace misfire::fake
