// tests/gpu/conformance compares the verdicts with a real driver's.
#include <misfire/ptx/check.h>

#include "bench.h"

namespace misfire::ptx {
namespace {

/// Empty if there is none.
std::string first_mistake_in(const std::string& text) {
  const Result<void> checked = outline(text).and_then(check);
  return checked ? "" : checked.error().message;
}

TEST(Check, NamesTheLineAndTheMistake) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"mov.u32 %r8, 1;", "'mov.u32': '%r8' is not declared"},
      {"bra nowhere;", "'nowhere' is not declared"},
      {".reg .b32 %r3;", "'%r3' is declared twice"},
      {"add.u32 id, out, 1;", "'add.u32': 'out' is a .b64, where a .u32 is needed"},
      {"add.f32 id, id, 1;", "'add.f32': a whole number cannot be a .f32"},
      {"mul.u32 id, id, 2;", "'mul.u32' is not a form of 'mul'"},
      {"ld.v4.u32 {id, id}, [at];", "'ld.v4.u32': expected 4 elements"},
      {"st.param.u64 [a], at;", "'st.param.u64': parameter 'a' cannot be written"},
      {"wgmma.fence.sync.aligned;", "'wgmma.fence.sync.aligned' needs .target sm_90a, not sm_90"},
      {"mov.u32 id, %aggr_smem_size;", "'%aggr_smem_size' needs .version 8.1 or later, not 8.0"}};
  for (const auto& [body, message] : mistakes)
    EXPECT_THAT(first_mistake_in(kernel_with(body)),
                testing::StartsWith(std::string{"PTX line 5: "} + message));
}

TEST(Check, LooksOnlyAtTheNamesInAnInstructionWhoseFormsItLacks) {
  EXPECT_EQ(first_mistake_in(kernel_with("mbarrier.unheard_of [at], {id}, 1.5;")), "");
  EXPECT_THAT(first_mistake_in(kernel_with("mbarrier.inval.b64 [absent];")), testing::HasSubstr("'absent'"));
}

TEST(Check, CountsTheSharedMemoryOfWhatAKernelCalls) {
  const std::string before =
      ".shared .b8 half[120000]; .func f() { .shared .b8 own[120000]; st.shared.u8 [half], 1; call f; }";
  EXPECT_EQ(first_mistake_in(kernel_with("st.shared.u8 [half], 1;", before)), "");
  EXPECT_THAT(first_mistake_in(kernel_with("st.shared.u8 [half], 1; call f;", before)),
              testing::HasSubstr("'k' has 240000 bytes of static shared memory"));
}

TEST(Check, CallsNothingAMistakeInAVersionThatItDoesNotKnow) {
  EXPECT_EQ(first_mistake_in(kernel_with("add.novel.u32 id, %novel, 1;").replace(9, 3, "9.4")), "");
}

TEST(Check, TakesARunOfRegistersOfAnyLength) {
  EXPECT_EQ(first_mistake_in(kernel_with(".reg .b32 v<4000000000>; mov.u32 v3999999999, 1;")), "");
}

}  // namespace
}  // namespace misfire::ptx
