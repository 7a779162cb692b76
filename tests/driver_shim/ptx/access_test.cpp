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
