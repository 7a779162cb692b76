// A launch that is shared out between threads ends exactly as one that is not.
#include "bench.h"

#include <numeric>
#include <set>
#include <thread>

namespace misfire::ptx {
namespace {

constexpr unsigned kSharedBlocks = 3000;

/// `%r7` is the block, `at` the thread's word of the grid's, and `%r6` the result of a loop that takes a
/// while.
std::string slow_kernel(std::string_view body) {
  return kernel_with(
      "mov.u32 %r7, %ctaid.x; mad.wide.u32 at, %r7, 128, at; mov.u32 %r5, 0; add.u32 %r6, id, %r7;"
      "again: mad.lo.u32 %r6, %r6, 33, 7; add.u32 %r5, %r5, 1; setp.lt.u32 p, %r5, 20; @p bra again;" +
      std::string{body});
}

class SharedOut : public Bench {
 protected:
  /// Gives whether any thread but this one has touched memory.
  bool ends_as_on_one_thread(std::string_view body) {
    const auto attempt = [&](unsigned count) {
      words.assign(std::size_t{kSharedBlocks + 1} * 32 * 4, 0);
      std::iota(words.begin(), words.end(), 5U);
      threads = count;
      visitors_.clear();
      return run(std::vector{slow_kernel(body)}, 32, kSharedBlocks);
    };
    const Outcome expected = attempt(1);
    const std::vector<std::uint32_t> expected_words = words;
    const Outcome actual = attempt(3);
    EXPECT_TRUE(words == expected_words);
    const auto facts = [](const Outcome& outcome) {
      return std::tuple{outcome.reads,
                        outcome.writes,
                        outcome.computed_from_unwritten,
                        outcome.nanoseconds,
                        outcome.fault ? outcome.fault->message : "",
                        outcome.overrun ? outcome.overrun->message : ""};
    };
    EXPECT_TRUE(facts(actual) == facts(expected));
    last = actual;
    return visitors_.size() > 1;
  }

  Outcome last;

 private:
  std::optional<Piece> map(std::uint64_t address) override {
    visitors_.insert(std::this_thread::get_id());
    // The other threads get their chance, however few processors there are.
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
    return Bench::map(address);
  }

  std::set<std::thread::id> visitors_;
};

TEST_F(SharedOut, WhenBlocksKeepToThemselves) {
  EXPECT_TRUE(
      ends_as_on_one_thread("sub.u64 at, at, out; mad.lo.u64 at, at, 4, out; ld.u32 %r0, [at]; add.u32 %r0, "
                            "%r0, %r6; st.u32 [at], %r0;"
                            "ld.u8 %r1, [at+1]; st.u8 [at+5], %r1;"));
  EXPECT_THAT(last, Ends());
}

TEST_F(SharedOut, WhenBlocksRace) {
  ends_as_on_one_thread("ld.u32 %r0, [at]; add.u32 %r0, %r0, %r6; st.u32 [at+128], %r0;");
  ends_as_on_one_thread("st.u32 [at], %r6; st.u32 [out], %r6;");
  ends_as_on_one_thread("ld.u32 %r0, [at+128]; st.u32 [at], %r0; ld.u32 %r0, [at+64000]; st.u8 [at], %r0;");
}

TEST_F(SharedOut, WhenALateBlockNeedsItsTurn) {
  const std::string late = "st.u32 [at], %r6; setp.lt.u32 p, %r7, 2500; @p ret;";
  ends_as_on_one_thread(late + "atom.add.u32 %r0, [out], 1; st.u32 [at], %r0;");
  ends_as_on_one_thread(late + "mov.u32 %r0, %clock; st.u32 [at], %r0;");
  ends_as_on_one_thread(late + "trap;");
  EXPECT_THAT(last, FaultsWith(KernelFault::Code::trap, "block (2500, 0, 0)"));
  ends_as_on_one_thread(late + ".shared .u32 s; st.shared.u32 [s+4], id;");
  EXPECT_TRUE(last.overrun);
  unwritten = {{kStart + 64, 4}};
  ends_as_on_one_thread(
      "setp.lt.u32 p, %r7, 2500; @p ret; ld.u32 %r0, [out+64]; add.u32 %r0, %r0, 1; st.u32 [at], %r0;");
  EXPECT_TRUE(last.computed_from_unwritten);
}

TEST_F(SharedOut, WhenABlockReadsSharedAndLocalMemoryThatItHasNotWritten) {
  ends_as_on_one_thread(
      ".shared .u32 s; .local .u32 l; ld.shared.u32 %r0, [s]; ld.local.u32 %r1, [l];"
      "add.u32 %r0, %r0, %r1; st.u32 [at], %r0; st.shared.u32 [s], %r7; st.local.u32 [l], %r7;");
  EXPECT_EQ(words[32UL * 2999], 2 * 0xa5a5a5a5);
}

}  // namespace
}  // namespace misfire::ptx
