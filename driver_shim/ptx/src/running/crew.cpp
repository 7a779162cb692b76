#include "running/crew.h"

#include "running/cluster.h"

#include <pthread.h>

#include <csignal>
#include <thread>

namespace misfire::ptx {
namespace {

// What each thread does, in warp instructions: between two looks at the others, in a round, and in one `run`.
constexpr std::uint64_t kBatchInstructions = 10'000;
constexpr std::uint64_t kRoundInstructions = 2'000'000;
constexpr std::uint64_t kRunInstructions = 10'000'000;
/// A round also ends once a thread holds this much, which still fits in its cache.
constexpr std::size_t kRoundStoreBytes = std::size_t{1} << 20;

/// Threads that start meanwhile leave the program's signals to its own.
class SignalsBlocked {
 public:
  SignalsBlocked() noexcept {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, own);
    pthread_sigmask(SIG_BLOCK, &blocked, &usual_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &usual_, nullptr); }

 private:
  sigset_t usual_{};
};

}  // namespace

/// One thread's copy of the launch, and the device as that sees it.
class Crew::Member final : Device {
 public:
  explicit Member(Crew& crew) : grid{crew.grid_.code, crew.grid_.own_launch(), *this}, crew_{crew} {
    grid.memory.run_ahead([&crew](std::uint64_t address) {
      const std::scoped_lock locked{crew.mutex_};
      return crew.grid_.memory.find(address, 1, 0);
    });
    grid.overrun = crew.grid_.overrun;
    grid.computed_from_unwritten = crew.grid_.computed_from_unwritten;
  }

  Grid grid;
  Cluster cluster{grid};

 private:
  const Texture* texture(std::uint64_t handle) override {
    const auto [known, is_new] = textures_.try_emplace(handle);
    if (is_new) {
      const std::scoped_lock locked{crew_.mutex_};
      known->second = crew_.grid_.device.texture(handle);
    }
    return known->second;
  }
  std::optional<Piece> map(std::uint64_t /*address*/) override { throw NeedsItsTurn{}; }
  void print(Output /*output*/, std::string_view /*text*/) override { throw NeedsItsTurn{}; }
  std::uint64_t allocate(std::size_t /*bytes*/) override { throw NeedsItsTurn{}; }
  bool release(std::uint64_t /*address*/) override { throw NeedsItsTurn{}; }

  Crew& crew_;
  std::map<std::uint64_t, const Texture*> textures_;
};

Crew::Crew(Grid& grid, unsigned threads, std::uint64_t cluster_cost)
    : grid_{grid}, members_(threads), batch_{kBatchInstructions / (cluster_cost + 1) + 1} {}

Crew::~Crew() = default;

bool Crew::run(std::uint64_t& next) {
  unclaimed_ = finished_ = next;
  std::barrier together{static_cast<std::ptrdiff_t>(members_.size())};
  {
    std::vector<std::jthread> threads;
    attempt([&] {
      const SignalsBlocked blocked;
      for (unsigned index = 1; index < members_.size(); ++index)
        threads.emplace_back([this, index, &together] { work(index, together); });
    });
    working_ = static_cast<unsigned>(threads.size()) + 1;
    for (std::size_t absent = working_; absent < members_.size(); ++absent) together.arrive_and_drop();
    work(0, together);
  }
  next = finished_;
  grid_.note_progress();
  if (lacks_memory_) throw std::bad_alloc{};
  return !needs_order_;
}

template <class Step>
void Crew::attempt(Step step) noexcept {
  try {
    step();
  } catch (...) {
    // Whatever it was happens again when the cluster runs in its turn.
    needs_order_ = true;
  }
}

template <class Visit>
void Crew::for_each_page(unsigned index, Visit visit) const {
  std::map<Page*, std::vector<const Page*>> share;
  for (const auto& member : members_) {
    for (const auto& [address, page] : member->grid.memory.pages()) {
      if (address / Device::kPageBytes % working_ == index) share[page.origin].push_back(&page);
    }
  }
  for (const auto& [origin, pages] : share) visit(*origin, pages);
}

void Crew::work(unsigned index, std::barrier<>& together) {
  std::unique_ptr<Member>& member = members_[index];
  const std::uint64_t run_end = index == 0 ? grid_.instructions + kRunInstructions * working_ : 0;
  do {
    attempt([&] {
      if (!member) member = std::make_unique<Member>(*this);
      run_clusters(*member);
    });
    together.arrive_and_wait();

    attempt([&] {
      if (needs_order_) return;
      for_each_page(index, [](const Page& origin, std::span<const Page* const> pages) {
        if (std::ranges::all_of(pages, [](const Page* page) { return page->writes.is_empty(); })) return;
        ByteSet read{origin.range.bytes};
        ByteSet written{origin.range.bytes};
        for (const Page* page : pages) {
          if (page->writes.overlaps(read) || page->writes.overlaps(written) || page->reads.overlaps(written))
            throw NeedsItsTurn{};
          read.add(page->reads);
          written.add(page->writes);
        }
      });
    });
    together.arrive_and_wait();
    if (needs_order_) return;

    member->grid.memory.held_stores().apply();
    try {
      for_each_page(index, [](Page& origin, std::span<const Page* const> pages) {
        for (const Page* page : pages) {
          origin.reads.add(page->reads);
          origin.writes.add(page->writes);
        }
      });
    } catch (const std::bad_alloc&) {
      lacks_memory_ = true;
    }
    if (index == 0) {
      for (const auto& each : members_) grid_.instructions += std::exchange(each->grid.instructions, 0);
      finished_ = std::min(unclaimed_.load(), grid_.clusters);
      is_round_full_ = false;
      goes_on_ = finished_ != grid_.clusters && grid_.instructions < run_end;
    }
    together.arrive_and_wait();
    member->grid.memory.forget_pages();
  } while (goes_on_);
}

void Crew::run_clusters(Member& member) {
  Grid& grid = member.grid;
  grid.renew_budget();
  const auto notes = std::pair{grid.overrun.has_value(), grid.computed_from_unwritten.has_value()};
  while (!is_round_full_ && !needs_order_) {
    const std::uint64_t first = unclaimed_.fetch_add(batch_);
    if (first >= grid.clusters) return;
    for (std::uint64_t number = first; number < std::min(first + batch_, grid.clusters); ++number) {
      member.cluster.reset(number);
      while (member.cluster.run(grid.instructions + kBatchInstructions) != Cluster::Stop::ended) {
        if (needs_order_) return;
      }
    }
    // Only the first of each is reported, and which is the first depends on the order.
    if (notes != std::pair{grid.overrun.has_value(), grid.computed_from_unwritten.has_value()})
      throw NeedsItsTurn{};
    if (grid.instructions >= kRoundInstructions || grid.memory.held_stores().bytes_held() >= kRoundStoreBytes)
      is_round_full_ = true;
  }
}

}  // namespace misfire::ptx
