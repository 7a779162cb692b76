// The search for races within a launch, against a comparison of every pair of accesses.
#include "bench.h"

#include <rapidcheck.h>

#include <bit>
#include <bitset>
#include <sstream>

namespace misfire::ptx {
namespace {

constexpr unsigned kBlockThreads = 128;
constexpr unsigned kBlockCount = 2;
constexpr std::size_t kMostActions = 16;

enum class Deed { load, store, block_barrier, warp_barrier };

/// What some threads of every block, or of one, do in one statement.
struct Action {
  Deed deed;
  bool is_shared;
  /// For an access, a run of threads; for a warp's barrier, its lanes.
  unsigned first;
  unsigned count;
  unsigned blocks;  ///< a bit for each
  /// Each thread's bytes are the `place + stride * (id - first)`th of that size.
  unsigned bytes;
  unsigned place;
  unsigned stride;

  [[nodiscard]] std::uint32_t lanes() const { return std::rotl((2U << count) - 1, static_cast<int>(first)); }
  [[nodiscard]] bool includes(unsigned block, unsigned thread) const {
    if (deed == Deed::warp_barrier) return (lanes() >> thread % 32 & 1) != 0;
    return deed == Deed::block_barrier || ((blocks >> block & 1) != 0 && thread - first < count);
  }
};

/// No byte is ever stored twice with the same value, and none with what fresh memory holds.
std::string text_of(const std::vector<Action>& actions) {
  std::ostringstream text;
  text << ".shared .align 8 .b8 s[128]; mov.u32 %r6, %ctaid.x; shl.b32 %r5, 1, %r6; shl.b32 %r4, 1, "
          "%laneid;\n";
  const auto line = [&](const auto&... parts) { (text << ... << parts); };
  for (unsigned index = 0; const Action& action : actions) {
    if (action.deed == Deed::block_barrier) {
      line("bar.sync 0;\n");
    } else if (action.deed == Deed::warp_barrier) {
      line("and.b32 %r1, %r4, ", action.lanes(), "; setp.ne.u32 p, %r1, 0; @p bar.warp.sync ", action.lanes(),
           ";\n");
    } else {
      line("sub.u32 %r1, id, ", action.first, "; and.b32 %r2, %r5, ", action.blocks,
           "; setp.ne.u32 p, %r2, 0;");
      line("setp.lt.and.u32 p, %r1, ", action.count, ", p; mad.lo.u32 %r2, %r1, ", action.stride, ", ",
           action.place, ";");
      line("mad.lo.u32 %r3, %r6, 4, %r1; add.u32 %r3, %r3, ", 1 + 8 * index, "; cvt.u64.u32 %d2, %r3;");
      line("mul.lo.u64 %d2, %d2, 0x0101010101010101;",
           action.is_shared ? "cvta.shared.u64 %d1, s;" : "mov.u64 %d1, out;");
      line("mad.wide.u32 %d1, %r2, ", action.bytes, ", %d1;");
      line(action.deed == Deed::load ? "@p ld.u" : "@p st.u", 8 * action.bytes,
           action.deed == Deed::load ? " %d3, [%d1];\n" : " [%d1], %d2;\n");
    }
    ++index;
  }
  return text.str();
}

/// Follows, for each thread, the set of accesses that come before its next one.
bool has_race(const std::vector<Action>& actions) {
  struct Made {
    const Action* action;
    unsigned block;
    unsigned start;
  };
  using Known = std::bitset<kMostActions * kBlockCount * 4>;
  std::vector<Made> made;
  for (unsigned block = 0; block < kBlockCount; ++block) {
    std::array<Known, kBlockThreads> known;
    for (const Action& action : actions) {
      const unsigned group = action.deed == Deed::block_barrier ? kBlockThreads : 32;
      const std::array<Known, kBlockThreads> before = known;
      for (unsigned thread = 0; thread < kBlockThreads; ++thread) {
        if (!action.includes(block, thread)) continue;
        if (action.deed >= Deed::block_barrier) {
          for (unsigned other = thread / group * group; other < (thread / group + 1) * group; ++other) {
            if (action.includes(block, other)) known[thread] |= before[other];
          }
          continue;
        }
        const unsigned start = (action.place + action.stride * (thread - action.first)) * action.bytes;
        for (std::size_t index = 0; index < made.size(); ++index) {
          const Made& other = made[index];
          if (!known[thread][index] && other.action->is_shared == action.is_shared &&
              (!action.is_shared || other.block == block) &&
              (action.deed == Deed::store || other.action->deed == Deed::store) &&
              start < other.start + other.action->bytes && other.start < start + action.bytes)
            return true;
        }
        known[thread].set(made.size());
        made.push_back({&action, block, start});
      }
    }
  }
  return false;
}

rc::Gen<std::vector<Action>> any_actions() {
  const auto within = [](unsigned least, unsigned most) {
    return rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
  };
  const auto deed = rc::gen::weightedElement<Deed>(
      {{5, Deed::load}, {2, Deed::store}, {1, Deed::block_barrier}, {2, Deed::warp_barrier}});
  return rc::gen::resize(kMostActions, rc::gen::container<std::vector<Action>>(rc::gen::construct<Action>(
                                           deed, rc::gen::element(true, true, false),
                                           rc::gen::element(0U, 1U, 2U, 3U, 30U, 33U, 64U, 97U), within(1, 4),
                                           within(1, 3), rc::gen::element(1U, 2U, 4U, 4U, 8U), within(0, 3),
                                           rc::gen::element(0U, 1U, 1U, 1U, 2U))));
}

class GeneratedKernels : public Bench {};

TEST_F(GeneratedKernels, HaveARaceReportedExactlyWhenTheyHaveOne) {
  inspected_accesses = UINT64_MAX;
  std::array<unsigned, 2> verdicts{};
  for (int round = 0; round < 10; ++round) {
    ASSERT_TRUE(rc::check([&] {
      const std::vector<Action> actions = *any_actions();
      const std::string text = text_of(actions);
      RC_LOG(text);
      words.assign(words.size(), 0);
      const Outcome outcome = run(text, kBlockThreads, kBlockCount);
      RC_ASSERT(!outcome.fault);
      const bool is_reported = std::ranges::count(outcome.mistakes, Mistake::Kind::race, &Mistake::kind) != 0;
      RC_ASSERT(is_reported == has_race(actions));
      ++verdicts[is_reported ? 1 : 0];
    }));
  }
  EXPECT_THAT(verdicts, testing::Each(testing::Gt(150U)));
}

}  // namespace
}  // namespace misfire::ptx
