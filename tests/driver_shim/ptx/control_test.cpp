#include "bench.h"

#include <cfenv>

namespace misfire::ptx {
namespace {

using Control = Bench;

TEST_F(Control, EveryKindOfEndlessLoopTimesOut) {
  budget = 5000;
  for (const char* body : {"l: bra l;", "l: bar.sync 0; bra l;", "t: .branchtargets l; l: brx.idx 0, t;",
                           "l: ld.volatile.u32 %r0, [out]; setp.eq.u32 p, %r0, 0; @p bra l;"}) {
    EXPECT_THAT(run(body, 64, 3), FaultsWith(KernelFault::Code::time_out, "budget of 5000")) << body;
  }
}

TEST_F(Control, TheBudgetDoesNotLimitTheSizeOfAGrid) {
  budget = 20;
  EXPECT_THAT(run("st.u32 [at], id;", 32, 100), Ends());
}

TEST_F(Control, ABarrierThatCanNeverFillTimesOut) {
  EXPECT_THAT(run("bar.sync 1, 96;", 64), FaultsWith(KernelFault::Code::time_out, "can never come"));
  EXPECT_THAT(run("bar.sync 16;"), FaultsWith(KernelFault::Code::illegal_instruction, "barrier 16"));
}

TEST_F(Control, TheFirstBlockCanWaitForTheLast) {
  EXPECT_THAT(
      run("red.add.u32 [out], 1; l: ld.volatile.u32 %r0, [out]; setp.lt.u32 p, %r0, 50; @p bra l;", 1, 50),
      Ends());
  EXPECT_EQ(words[0], 50U);
}

TEST_F(Control, AnUnsynchronisedShuffleWaitsForALaneWhoseCodeLiesFurtherOn) {
  ASSERT_THAT(
      run("setp.eq.u32 p, id, 0; @p bra cold; back: shfl.idx.b32 %r0, %r0, 0, 31; st.u32 [at], %r0; ret;"
          "cold: mov.u32 %r0, 7; bra back;"),
      Ends());
  EXPECT_THAT(std::span(words).first(32), testing::Each(7U));
}

TEST_F(Control, AnUnsynchronisedVoteGoesOnWithoutLanesThatWaitElsewhere) {
  ASSERT_THAT(
      run("setp.lt.u32 p, id, 4; @!p bra rest; vote.ballot.b32 %r0, p; st.u32 [out], %r0; rest: bar.sync 0;"),
      Ends());
  EXPECT_EQ(words[0], 0xfU);
}

TEST_F(Control, AStatementThatOverwritesItsGuardRunsWhole) {
  ASSERT_THAT(
      run("setp.eq.u32 p, id, id; @p setp.ne.u32 p|q, id, id; selp.u32 %r0, 1, 0, q; st.u32 [out], %r0;"),
      Ends());
  EXPECT_EQ(words[0], 1U);
}

TEST_F(Control, EndlessRecursionOverflowsTheStack) {
  EXPECT_THAT(run(std::vector{kernel_with("call f;", ".func f() { .local .u8 l[4000]; call f; }")}, 1),
              FaultsWith(KernelFault::Code::illegal_address,
                         "overflowed its stack of 524288 bytes in a call of 'f'"));
}

TEST_F(Control, AFunctionThatCannotBeRunMattersOnlyIfAPointerLeadsToIt) {
  const std::string functions = ".func good() {} .func bad() { wgmma.fence.sync.aligned; }";
  const std::string call = "t: .callprototype _ (); mov.u64 %d0, good; mov.u64 %d1, bad; call ";
  EXPECT_THAT(run(std::vector{kernel_with(call + "%d0, t;", functions)}, 1), Ends());
  EXPECT_THAT(run(std::vector{kernel_with(call + "%d1, t;", functions)}, 1),
              FaultsWith(KernelFault::Code::illegal_instruction, "wgmma.fence"));
  EXPECT_THAT(run(std::vector{kernel_with(call + "out, t;", functions)}, 1),
              FaultsWith(KernelFault::Code::invalid_pc, "no function"));
}

TEST_F(Control, ArgumentsCanBeRegistersAndNumbers) {
  ASSERT_THAT(
      run(std::vector{kernel_with("call (%r0), f, (id, 5); st.u32 [at], %r0;",
                                  ".func (.reg .u32 r) f(.reg .u32 x, .reg .u32 y) { sub.u32 r, x, y; }")},
          32),
      Ends());
  EXPECT_EQ(words[31], 26U);
}

TEST_F(Control, AWaitOfASecondOnTheClockIsQuickAndAsLongAsAsked) {
  const Outcome outcome =
      run("mov.u64 %d0, %globaltimer; l: mov.u64 %d1, %globaltimer; sub.u64 %d1, %d1, %d0; setp.lt.u64 p, "
          "%d1, 1000000000; @p bra l;");
  ASSERT_THAT(outcome, Ends());
  EXPECT_NEAR(static_cast<double>(outcome.nanoseconds), 1.001e9, 1e6);
}

TEST_F(Control, TheHostsRoundingModeIsNeitherUsedNorLost) {
  std::fesetround(FE_UPWARD);
  const Outcome outcome = run("add.f32 %r0, 0f3F800000, 0f00800000; st.u32 [out], %r0;");
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_THAT(outcome, Ends());
  EXPECT_EQ(words[0], 0x3F800000U);
}

TEST_F(Control, AnMbarrierThatIsMisusedEndsTheKernel) {
  const std::string start =
      ".shared .b64 b; setp.eq.u32 p, id, 0; @p mbarrier.init.shared.b64 [b], 33; bar.sync 0;";
  EXPECT_THAT(run(start + "mbarrier.arrive.shared.b64 %d0, [b]; again: mbarrier.try_wait.shared.b64 q, [b], "
                          "%d0; @!q bra again;"),
              FaultsWith(KernelFault::Code::time_out, "budget"));
  EXPECT_THAT(run(start + "mbarrier.arrive.shared.b64 %d0, [b], 2;"),
              FaultsWith(KernelFault::Code::trap, "more often than it expects"));
}

TEST_F(Control, AClusterBarrierThatCannotFillEndsTheKernel) {
  cluster = {2, 1, 1};
  EXPECT_THAT(
      run("setp.eq.u32 p, id, 40; @p bar.sync 1; barrier.cluster.arrive; barrier.cluster.wait;", 64, 2),
      FaultsWith(KernelFault::Code::time_out, "can never come"));
}

TEST_F(Control, AMatrixInstructionWaitsForItsWholeWarp) {
  const std::string turn = "movmatrix.sync.aligned.m8n8.trans.b16 %r0, id; st.u32 [at], %r0;";
  ASSERT_THAT(run("setp.lt.u32 p, id, 7; @p bra aside; together: " + turn + " ret; aside: bra together;"),
              Ends());
  EXPECT_EQ(words[1], 12U << 16 | 8);
  EXPECT_THAT(run("setp.lt.u32 p, id, 7; @p bra past; " + turn + " past: bar.sync 0;"),
              FaultsWith(KernelFault::Code::illegal_instruction, "without the rest of its warp"));
}

TEST_F(Control, AllocaKeepsToTheStack) {
  EXPECT_THAT(run("alloca.u64 %d0, 1000000;"), FaultsWith(KernelFault::Code::illegal_address, "with alloca"));
  EXPECT_THAT(run("alloca.u64 %d0, 16; st.local.u32 [%d0+16], id;"),
              FaultsWith(KernelFault::Code::illegal_address, "of local memory"));
}

TEST_F(Control, ARegisterKeepsItsValueAroundALoopThatReusesOthers) {
  // %r1 is written on the first round alone, and %r2 only after its use.
  ASSERT_THAT(run("mov.u32 %r0, 0; again: add.u32 %r5, %r0, 100; st.u32 [at+256], %r5; setp.eq.u32 p, %r0, "
                  "0; @p add.u32 %r1, id, 3;"
                  "st.u32 [at], %r1; @!p st.u32 [at+128], %r2; add.u32 %r2, id, %r0; add.u32 %r4, %r0, 50; "
                  "st.u32 [at+256], %r4;"
                  "add.u32 %r0, %r0, 1; setp.lt.u32 q, %r0, 3; @q bra again;"),
              Ends());
  EXPECT_EQ(words[9], 12U);
  EXPECT_EQ(words[32 + 9], 10U);
}

}  // namespace
}  // namespace misfire::ptx
