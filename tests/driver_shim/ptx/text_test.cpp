#include "bench.h"

namespace misfire::ptx {
namespace {

using Text = Bench;

MATCHER_P2(IsRefused, code, text, "") {
  if (arg) return false;
  *result_listener << static_cast<int>(arg.error().code) << ": " << arg.error().message;
  return arg.error().code == code && arg.error().message.find(text) != std::string::npos;
}

TEST_F(Text, WhatIsOutOfScopeIsRefusedByNameAndLine) {
  for (const std::string statement :
       {"mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {id, id}, {id, id}, {id, id}, {id, id}, id, 0;",
        "mma.sync.aligned.m64n8k16.row.col.f16.f16.f16.f16 {id, id}, {id, id}, {id, id}, {id, id};",
        "wgmma.fence.sync.aligned;",
        "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [out, {id}], [at];",
        "multimem.st.f32 [at], id;", "mov.u32 id, %envreg3;", "add.unheard_of.u32 id, id, 1;"}) {
    const std::string name = statement.substr(0, statement.find_first_of(" ;"));
    EXPECT_THAT(decoded({kernel_with("\n" + statement)}),
                IsRefused(Error::Code::not_supported, "PTX line 6: '" + name + "'"));
  }
}

TEST_F(Text, OfANewerVersionRunsAsFarAsItIsUnderstood) {
  for (const std::string version : {"9.1", "9.5", "9.12", "10.0", "12.3"}) {
    const auto newer = [&](std::string_view body, std::string_view before = "") {
      return kernel_with(body, before).replace(std::strlen(".version "), 3, version);
    };
    words[0] = 0;
    ASSERT_THAT(run(std::vector{newer("st.u32 [out], 9;", ".entry other() { frobnicate.u32; }")}), Ends());
    EXPECT_EQ(words[0], 9U);
    EXPECT_THAT(decoded({newer("frobnicate.u32 id;")}),
                IsRefused(Error::Code::not_supported, "PTX line 5: 'frobnicate.u32' is not supported"));
    EXPECT_THAT(decoded({newer("", ".novelty 3;")}), IsRefused(Error::Code::not_supported, "PTX line 4"));
  }
}

TEST_F(Text, AMistakeIsNamed) {
  const std::pair<const char*, const char*> mistakes[] = {{"add.u32 id, id;", "too few operands"},
                                                          {"add.u32 id, id, 1, 2;", "too many operands"},
                                                          {"add.u32 id, %r8, 1;", "'%r8' is not a register"},
                                                          {"add.u64 id, out, 1;", "'id' cannot hold"},
                                                          {"@id ret;", "'id' is not a predicate"},
                                                          {"{ l: ret; } bra l;", "no label 'l'"},
                                                          {"l: l: ret;", "defined twice"},
                                                          {"mov.u32 id, 1 / 0;", "divided by zero"},
                                                          {".local .u8 l[600000];", "512 KiB"},
                                                          {".shared .u8 s[600000];", "does not fit"},
                                                          {"frobnicate;", "not an instruction"}};
  for (const auto& [body, cause] : mistakes)
    EXPECT_THAT(decoded({kernel_with(body)}), IsRefused(Error::Code::invalid_ptx, cause)) << body;
}

TEST_F(Text, NestingHasALimit) {
  const auto nested = [](std::size_t depth) { return std::string(depth, '{') + std::string(depth, '}'); };
  EXPECT_TRUE(decoded({kernel_with(nested(255))}));
  EXPECT_THAT(decoded({kernel_with(nested(256))}), IsRefused(Error::Code::invalid_ptx, "limit of 256"));
  EXPECT_THAT(decoded({kernel_with("mov.u32 id, " + std::string(100'000, '(') + ";")}),
              IsRefused(Error::Code::invalid_ptx, "limit of 256"));
}

TEST_F(Text, OneKernelsUnsupportedInstructionDoesNotStopAnother) {
  EXPECT_TRUE(decoded({kernel_with("", ".entry other() { wgmma.fence.sync.aligned; }")}));
}

TEST_F(Text, VariablesInMemoryCanBeDeclaredInARun) {
  ASSERT_THAT(run(".param .u32 %P<2>; st.param.u32 [%P0], 3; st.param.u32 [%P1], 4; ld.param.u32 %r0, [%P0]; "
                  "st.u32 [out], %r0;"),
              Ends());
  EXPECT_EQ(words[0], 3U);
}

TEST_F(Text, NumbersAreReadInEveryForm) {
  ASSERT_THAT(
      run("st.v4.u32 [out], {0x1e-2, 017, 0b101U, 2 + 3 * (WARP_SZ >> 4)}; st.v2.f32 [out+16], {-1.5e0, 2};"),
      Ends());
  EXPECT_THAT(std::span(words).first(6), testing::ElementsAre(28, 15, 5, 8, 0xbfc00000, 0x40000000));
}

TEST_F(Text, AnInitialValuePadsShortRowsAndHoldsAddresses) {
  const auto program =
      Program::link({std::string{kHeader} + ".global .u8 a[][3] = {{1}, {0xFF00(generic(a) + 256), 2}};"});
  ASSERT_TRUE(program) << program.error().message;
  const Program::Symbol& variable = program->get()->variables().front();
  EXPECT_EQ(variable.variable->size, 6U);
  EXPECT_THAT(Instance(*program, {0x1234}).initial_value(variable),
              testing::ElementsAre(std::byte{1}, std::byte{0}, std::byte{0}, std::byte{0x13}, std::byte{2}));
}

TEST_F(Text, AStrongDefinitionGoesBeforeAWeakOne) {
  const auto function = [](const std::string& linkage, int value) {
    return linkage + " .func (.reg .u32 r) f() { mov.u32 r, " + std::to_string(value) + "; }";
  };
  const std::string caller = "call (%r0), f; st.u32 [out], %r0;";
  const std::string strong = std::string{kHeader} + function(".visible", 2);
  ASSERT_THAT(run(std::vector{kernel_with(caller, function(".weak", 1)), strong}, 1), Ends());
  EXPECT_EQ(words[0], 2U);
  ASSERT_THAT(run(std::vector{kernel_with(caller, function("", 1)), strong}, 1), Ends());
  EXPECT_EQ(words[0], 1U);
  EXPECT_THAT(decoded({kernel_with(caller, function(".visible", 1)), strong}),
              IsRefused(Error::Code::invalid_ptx, "'f' is defined twice"));
}

TEST_F(Text, OnlyADeclarationThatIsUsedNeedsADefinition) {
  EXPECT_TRUE(decoded({kernel_with("", ".extern .func f();")}));
  EXPECT_THAT(decoded({kernel_with("call f;", ".extern .func f();")}),
              IsRefused(Error::Code::invalid_ptx, "'f' is used, and defined nowhere"));
}

}  // namespace
}  // namespace misfire::ptx
