// What the threads of one launch can do wrong to each other, and what only looks like that.
#include "bench.h"

namespace misfire::ptx {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Mistakes : public Bench {
 protected:
  Mistakes() { inspected_accesses = UINT64_MAX; }

  /// The body also has `s`, 256 words of shared memory; `%r7`, the thread's word there; `%r6`, the block; and
  /// `p`, which holds in warp 0.
  std::vector<std::string> of(const std::string& body, unsigned block = 64, unsigned blocks = 1) {
    const Outcome outcome = run(
        ".shared .align 16 .u32 s[256]; mov.u32 %r7, s; mad.lo.u32 %r7, id, 4, %r7; mov.u32 %r6, %ctaid.x;"
        "setp.lt.u32 p, id, 32;" +
            body,
        block, blocks);
    EXPECT_THAT(outcome, Ends());
    std::vector<std::string> messages;
    messages.reserve(outcome.mistakes.size());
    for (const Mistake& mistake : outcome.mistakes) messages.push_back(mistake.message);
    return messages;
  }
};

const auto kIsOneRace = ElementsAre(HasSubstr("nothing orders that"));

TEST_F(Mistakes, ARaceNamesBothThreadsAndBothLines) {
  EXPECT_THAT(
      of("\n@p st.shared.u32 [%r7], 1;\n@!p ld.shared.u32 %r1, [%r7 + -128];"),
      ElementsAre(
          "thread (32, 0, 0) of block (0, 0, 0) read 4 bytes at 0x0 of shared memory, at PTX line 7; "
          "nothing orders that with thread (0, 0, 0) of block (0, 0, 0), which wrote there at PTX line 6"));
}

TEST_F(Mistakes, LineInformationGivesTheKernelsOwnLineAndTheInlinedOne) {
  const Outcome outcome =
      run(std::vector{kernel_with(".loc 1 10 2\n.loc 2 20 2, function_name $f, inlined_at 1 10 2\n.loc 2 30 "
                                  "2, function_name $g, inlined_at 2 20 2\n"
                                  "st.global.u32 [out], id;\n") +
                      "\n.file 1 \"/a b/main.cu\"\n.file 2 \"lib.cuh\", 0, 0"});
  EXPECT_THAT(outcome.mistakes,
              ElementsAre(testing::Field(&Mistake::message, HasSubstr("at main.cu:10 (in lib.cuh:30)"))));
}

TEST_F(Mistakes, TheBytesThatACompilerAddsToALoadAreNotRead) {
  const std::string store = "setp.eq.u32 q, id, 0; @q st.global.u32 [out + 12], 1;\n";
  const std::string load = "@!p ld.global.v4.u32 {%r1, %r2, %r3, %r4}, [out];\n";
  EXPECT_THAT(of(store + load), kIsOneRace);
  words.assign(words.size(), 0);
  EXPECT_THAT(of(store + ".pragma \"used_bytes_mask 4095\";\n" + load), IsEmpty());

  words = {5, 6, 7};
  EXPECT_THAT(run(".pragma \"used_bytes_mask 0xf0f\"; ld.global.v4.u32 {%r1, %r2, %r3, %r4}, [out];"
                  "add.u32 %r1, %r1, %r3; st.global.u32 [out], %r1;",
                  1),
              Ends());
  EXPECT_THAT(words, ElementsAre(12, 6, 7));
  EXPECT_THAT(run(".pragma \"used_bytes_mask 0xf\"; ld.global.v2.u32 {%r1, %r2}, [out];"
                  "ld.global.v4.u32 {%r1, %r2, %r3, %r4}, [out];",
                  1),
              testing::Not(Ends()));
}

TEST_F(Mistakes, LanesRunInStepForAnOldTarget) {
  std::string text = kernel_with("st.global.u32 [at], 1; ld.global.u32 %r1, [at + 4];");
  EXPECT_THAT(run(std::vector{text}).mistakes, testing::SizeIs(1));
  text.replace(text.find("sm_90"), 5, "sm_60");
  words.assign(words.size(), 0);
  EXPECT_THAT(run(std::vector{text}).mistakes, IsEmpty());
}

TEST_F(Mistakes, OnlyTheFirstAccessesAreChecked) {
  const std::string late_race = "st.global.u32 [at], 1; st.shared.u32 [s], id;";
  EXPECT_THAT(of(late_race, 32), kIsOneRace);
  inspected_accesses = 32;
  EXPECT_THAT(of(late_race, 32), IsEmpty());
}

TEST_F(Mistakes, ThreadsMayAgreeOnAValue) {
  EXPECT_THAT(of("st.shared.u32 [s], 7; ld.shared.u32 %r1, [s]; st.global.u32 [out], %r1;", 128, 3),
              IsEmpty());
  EXPECT_THAT(of("st.global.u32 [out], %r6;", 1, 2), kIsOneRace);
}

TEST_F(Mistakes, ThreadsThatEndCountAsHavingArrived) {
  EXPECT_THAT(of("st.shared.u32 [%r7], id; setp.gt.u32 q, id, 8; @q exit; bar.sync 0; ld.shared.u32 %r1, "
                 "[%r7 + 100];"),
              IsEmpty());
}

TEST_F(Mistakes, AtomicsRaceOnlyWithPlainAccesses) {
  const std::string cleared = "st.shared.u32 [%r7], 0; bar.sync 0;\n";
  EXPECT_THAT(of(cleared + "red.shared.add.u32 [s], 1; red.global.max.u32 [out], id;"), IsEmpty());
  EXPECT_THAT(of(cleared + "red.shared.add.u32 [s], 1;\nld.shared.u32 %r1, [s];"), kIsOneRace);
  EXPECT_THAT(of("@p st.shared.u32 [%r7], 0; @!p red.shared.add.u32 [s], 1;"), kIsOneRace);
}

TEST_F(Mistakes, ALoadMayPeekAtAWordBeforeItsAtomic) {
  EXPECT_THAT(of("ld.global.u32 %r1, [out];\nred.global.add.u32 [out], 1;", 128, 2), IsEmpty());
  EXPECT_THAT(
      of("again: ld.global.u32 %r1, [out]; add.u32 %r2, %r1, 1; atom.global.cas.b32 %r3, [out], %r1, %r2;"
         "setp.ne.u32 q, %r1, %r3; @q bra again;"),
      IsEmpty());
}

TEST_F(Mistakes, AFlagPublishesWhatAFenceHasComeAfter) {
  const auto hand_over = [&](const std::string& release) {
    words.assign(words.size(), 0);
    return of("setp.eq.u32 q, %r6, 0; @q bra take; st.global.u32 [out + 4], 9;" + release +
                  "ret; take: ld.volatile.global.u32 %r1, [out]; setp.eq.u32 q, %r1, 0; @q bra take; "
                  "ld.global.u32 %r1, [out + 4];",
              1, 2);
  };
  EXPECT_THAT(hand_over("membar.gl; st.volatile.global.u32 [out], 1;"), IsEmpty());
  EXPECT_THAT(hand_over("st.release.gpu.global.u32 [out], 1;"), IsEmpty());
  EXPECT_THAT(hand_over("st.volatile.global.u32 [out], 1;"), kIsOneRace);
  EXPECT_THAT(hand_over("membar.cta; st.volatile.global.u32 [out], 1;"), kIsOneRace);
}

TEST_F(Mistakes, ALoadNeedsNoFenceBeforeTheFlagThatTellsOfIt) {
  const std::string take = "ret; take: ld.volatile.global.u32 %r1, [out]; st.global.u32 [out + 4], 5;";
  const std::string load = "setp.eq.u32 q, %r6, 1; @q bra take; ld.global.u32 %r1, [out + 4];";
  EXPECT_THAT(of(load + take, 1, 2), kIsOneRace);
  words[1] = 2;
  EXPECT_THAT(of(load + "st.volatile.global.u32 [out], %r1;" + take, 1, 2), IsEmpty());
}

TEST_F(Mistakes, ALockMayBeGivenUpWithAPlainStore) {
  EXPECT_THAT(of("lock: atom.global.cas.b32 %r1, [out], 0, 1; setp.ne.u32 q, %r1, 0; @q bra lock;"
                 "ld.global.u32 %r1, [out + 4]; add.u32 %r1, %r1, 1; st.global.u32 [out + 4], %r1; "
                 "membar.gl; st.global.u32 [out], 0;",
                 1, 5),
              IsEmpty());
}

TEST_F(Mistakes, ANamedBarrierOrdersOnlyTheWarpsThatUseIt) {
  const std::string pair =
      "setp.ge.u32 q, id, 64; @q bra after; @p st.shared.u32 [%r7], 1; @p bar.arrive 1, 64; @!p bar.sync 1, "
      "64; after:";
  EXPECT_THAT(of(pair + "@!p ld.shared.u32 %r1, [s];"), IsEmpty());
  EXPECT_THAT(of(pair + "@!p ld.shared.u32 %r1, [s];", 96), kIsOneRace);
}

TEST_F(Mistakes, AnMbarrierAndAClustersBarrierOrderWhatCameBeforeTheArrival) {
  const std::string ready = "setp.eq.u32 q, id, 0; @q mbarrier.init.shared.b64 [s + 512], 64; bar.sync 0;";
  const std::string store = "st.shared.u32 [%r7], id;";
  const std::string arrive = "mbarrier.arrive.shared.b64 %d1, [s + 512];";
  const std::string take =
      "wait: mbarrier.test_wait.shared.b64 q, [s + 512], %d1; @!q bra wait; ld.shared.u32 %r1, [s + 128];";
  EXPECT_THAT(of(ready + store + arrive + take), IsEmpty());
  EXPECT_THAT(of(ready + arrive + store + take), kIsOneRace);

  cluster = {2, 1, 1};
  const std::string meet = "barrier.cluster.arrive; barrier.cluster.wait;";
  const std::string visit =
      "xor.b32 %r1, %r6, 1; mapa.shared::cluster.u32 %r1, %r7, %r1; ld.shared::cluster.u32 %r1, [%r1];" +
      meet;
  EXPECT_THAT(of(store + meet + visit, 32, 2), IsEmpty());
  EXPECT_THAT(of(store + visit, 32, 2), kIsOneRace);
}

TEST_F(Mistakes, LanesOfAWarpMustComeToTheSameAlignedBarrier) {
  const auto split_at = [&](unsigned lane, const std::string& barrier) {
    return of("setp.lt.u32 q, id, " + std::to_string(lane) + "; @q bra low;\n" + barrier +
              " 0; ret;\nlow: " + barrier + " 0;");
  };
  inspected_accesses = 0;
  EXPECT_THAT(split_at(40, "bar.sync"),
              ElementsAre(AllOf(HasSubstr("thread (32, 0, 0)"), HasSubstr("thread (40, 0, 0)"),
                                HasSubstr("PTX line 6"), HasSubstr("PTX line 7"))));
  EXPECT_THAT(split_at(32, "bar.sync"), IsEmpty());
  EXPECT_THAT(split_at(40, "barrier.sync"), IsEmpty());
}

TEST_F(Mistakes, UnwrittenSharedMemoryCountsOnlyIfItChangesAResult) {
  const std::string load = "@p st.shared.u32 [%r7], 1; ld.shared.u32 %r1, [%r7]; add.u32 %r1, %r1, 1;";
  EXPECT_THAT(
      of(load + "st.global.u32 [at], %r1;"),
      ElementsAre(HasSubstr("thread (32, 0, 0) of block (0, 0, 0) computed from 4 bytes at 0x80 of shared")));
  EXPECT_EQ(words[0], 2U) << "the trial runs must leave no trace";
  EXPECT_THAT(of(load + "selp.u32 %r1, %r1, 0, p; st.global.u32 [at], %r1;"), IsEmpty());
  EXPECT_THAT(of("ld.shared.u32 %r1, [%r7]; max.s32 %r1, %r1, 5; st.global.u32 [at], %r1;"),
              testing::SizeIs(1));
}

}  // namespace
}  // namespace misfire::ptx
