#include "bench.h"

#include <numeric>

namespace misfire::ptx {
namespace {

using testing::ElementsAre;
using Accesses = Bench;

TEST_F(Accesses, AreReportedToTheByteAcrossPages) {
  const Outcome outcome =
      run("ld.u32 %r0, [at+200]; setp.lt.u32 p, id, 2; @p st.u8 [at+1], %r0; ld.u16 %r0, [out+2];");
  EXPECT_THAT(outcome.reads, ElementsAre(Range{kStart + 2, 2}, Range{kStart + 200, 128}));
  EXPECT_THAT(outcome.writes, ElementsAre(Range{kStart + 1, 1}, Range{kStart + 5, 1}));
}

TEST_F(Accesses, PastTheRoomInTheListsAreReportedByPage) {
  const auto code =
      decoded({kernel_with("mad.wide.u32 at, id, 16, out; ld.u32 id, [at]; st.u32 [at+4], id;")}).value();
  Execution execution{
      *code,
      {.block = {32, 1, 1}, .parameters = std::as_bytes(std::span{&kStart, 1}), .budget = budget},
      *this};
  ASSERT_EQ(execution.run(), Pause::ended);
  const Outcome outcome = execution.outcome(10);
  EXPECT_EQ(outcome.reads.size(), 16U);
  EXPECT_EQ(outcome.writes.size(), 16U);
  EXPECT_THAT(outcome.partly_written, ElementsAre(Range{kStart + 256, 768}));
}

TEST_F(Accesses, OfAMatrixAndOfABulkCopyAreCheckedAndReported) {
  const std::string load = "wmma.load.c.sync.aligned.row.m16n16k16.f16 {%r0, %r1, %r2, %r3}, [out], ";
  const Outcome loaded = run(load + "32;");
  ASSERT_THAT(loaded, Ends());
  EXPECT_EQ(loaded.reads.size(), 16U);
  EXPECT_EQ(loaded.reads.back(), (Range{kStart + 15UL * 64, 32}));
  EXPECT_THAT(run(load + "40;"), FaultsWith(KernelFault::Code::illegal_address, "read 4 bytes"));

  const std::string copy = ".shared .align 16 .u8 s[512]; cp.async.bulk.global.shared::cta.bulk_group ";
  EXPECT_THAT(run(copy + "[out+16], [s], 512;", 1).writes, ElementsAre(Range{kStart + 16, 512}));
  EXPECT_THAT(run(copy + "[out+768], [s], 512;", 1),
              FaultsWith(KernelFault::Code::illegal_address, "wrote 16 bytes"));
  EXPECT_THAT(run(copy + "[out], [s], 528;", 1),
              FaultsWith(KernelFault::Code::illegal_address, "of shared memory"));
  EXPECT_THAT(run(copy + "[out+8], [s], 16;", 1), FaultsWith(KernelFault::Code::misaligned_address, ""));
  EXPECT_THAT(run(copy + "[out], [s], 20;", 1),
              FaultsWith(KernelFault::Code::illegal_instruction, "multiple of 16"));
}

TEST_F(Accesses, OfAnotherBlocksSharedMemoryAreChecked) {
  cluster = {2, 1, 1};
  const auto store = [&](const std::string& rank, const std::string& offset, const std::string& after) {
    return run(".shared .u32 s[32]; mapa.shared::cluster.u32 %r0, s, " + rank +
                   "; st.shared::cluster.u32 [%r0+" + offset + "], 1;" + after,
               32, 2);
  };
  const std::string meet = "barrier.cluster.arrive; barrier.cluster.wait;";
  const Outcome sound = store("0", "124", meet);
  EXPECT_THAT(sound, Ends());
  EXPECT_FALSE(sound.overrun);
  EXPECT_THAT(store("1", "128", meet), FaultsWith(KernelFault::Code::illegal_address, "of shared memory"));
  EXPECT_THAT(store("2", "0", meet), FaultsWith(KernelFault::Code::illegal_address, "of shared memory"));
  EXPECT_THAT(store("0", "0", "").overrun.value().message,
              testing::HasSubstr("block (0, 0, 0), which had ended"));
}

TEST_F(Accesses, MayOverwriteTheirOwnAddress) {
  std::iota(words.begin(), words.end(), 0U);
  ASSERT_THAT(run("mad.wide.u32 %d0, id, 16, out; ld.v2.u64 {%d0, %d1}, [%d0]; st.u32 [at+512], %d1;"),
              Ends());
  for (unsigned lane = 0; lane < 32; ++lane) EXPECT_EQ(words[128 + lane], 4 * lane + 2);
}

TEST_F(Accesses, FaultAtTheFirstLaneThatLeavesTheAllocation) {
  const Outcome outcome = run("st.global.u32 [at+908], id;");
  EXPECT_THAT(outcome, FaultsWith(KernelFault::Code::illegal_address,
                                  "thread (29, 0, 0) of block (0, 0, 0) wrote 4 bytes"));
  EXPECT_THAT(outcome, FaultsWith(KernelFault::Code::illegal_address, "PTX line 5"));
  EXPECT_EQ(outcome.fault->access, (Range{kStart + 1024, 4}));
}

TEST_F(Accesses, AreCheckedInEverySpace) {
  for (const char* body :
       {".shared .u32 s[2]; st.u32 [s+128], id;", ".shared .u32 s[2]; ld.shared.u32 id, [s-4];",
        "ld.shared.u8 id, [0];", ".local .u32 l[2]; cvta.local.u64 %d0, l; ld.u32 id, [%d0+8];",
        "ld.param.u32 id, [a+8];", "st.param.u32 [a], id;"}) {
    const Outcome outcome = run(body);
    ASSERT_THAT(outcome, FaultsWith(KernelFault::Code::illegal_address, "")) << body;
    EXPECT_TRUE(outcome.fault->overran_own_memory);
  }
  for (const char* body :
       {"ld.u32 id, [at+2];", "st.v2.u32 [out+4], {id, id};", ".shared .u32 s[2]; st.u16 [s+1], id;"}) {
    EXPECT_THAT(run(body), FaultsWith(KernelFault::Code::misaligned_address, "not aligned")) << body;
  }
}

TEST_F(Accesses, OfInactiveLanesAreNotChecked) {
  EXPECT_THAT(run(".shared .u32 s[2]; setp.lt.u32 p, id, 2; shl.b32 %r0, id, 2; @p st.shared.u32 [%r0], id; "
                  "@p st.u32 [at+1016], id;"),
              Ends());
  EXPECT_EQ(words.back(), 1U);
}

TEST_F(Accesses, OfUnwrittenBytesCountOnlyWhenTheValueIsComputedWith) {
  unwritten = {{kStart + 10, 10}};
  EXPECT_EQ(run("ld.u32 %r0, [at]; mov.b32 %r1, %r0; add.u32 %r2, %r1, 1;").computed_from_unwritten,
            (Range{kStart + 12, 4}));
  EXPECT_EQ(run("ld.u32 %r0, [at]; mov.b32 %r1, %r0; st.u32 [at+128], %r1;").computed_from_unwritten,
            std::nullopt);
  EXPECT_EQ(run("st.u32 [at], id; ld.u32 %r0, [at]; add.u32 %r0, %r0, 1;").computed_from_unwritten,
            std::nullopt);
  EXPECT_EQ(run("ld.v2.u32 {%r0, %r1}, [out+16]; add.u32 %r1, %r1, 1;").computed_from_unwritten,
            std::nullopt);
  EXPECT_EQ(run("ld.v2.u32 {%r0, %r1}, [out+16]; add.u32 %r0, %r0, 1;").computed_from_unwritten,
            (Range{kStart + 16, 4}));
}

TEST_F(Accesses, OfAnAsynchronousCopyFillTheRestWithZeros) {
  words[0] = words[1] = 0x11223344;
  ASSERT_THAT(run(".shared .align 8 .u32 s[2]; cp.async.ca.shared.global [s], [out], 8, 5; cp.async.wait_all;"
                  "ld.shared.u64 %d0, [s]; st.u64 [out+8], %d0;",
                  1),
              Ends());
  EXPECT_EQ(words[2], 0x11223344U);
  EXPECT_EQ(words[3], 0x44U);
}

}  // namespace
}  // namespace misfire::ptx
