#include <fnmatch.h>
#include <gmock/gmock.h>
#include <misfire/detail/runtime_entries.h>
#include <misfire/rule.h>

#include <cmath>
#include <stdexcept>

namespace misfire::test {
namespace {

using namespace std::chrono_literals;
using TextPairs = std::initializer_list<std::pair<const char*, const char*>>;

TEST(Rule, BuildsWhatItsTextSays) {
  const std::pair<Rule, const char*> cases[] = {
      {Rule{Entry::cuEventRecord}.when(1).error(CUDA_ERROR_INVALID_HANDLE),
       "cuEventRecord:error=invalid_handle:when=1"},
      {Rule{CallClass::launch}.effect(Effect::deferred).when(2, 5), "@launch:effect=deferred:when=2..5"},
      {Rule::any_call().when_from(3).sticky().probability(0.01), "*:sticky=yes:when=3+:p=0.01"},
      {Rule{Entry::cuMemAlloc}.also(CallClass::copy).min_bytes(1 << 20), "cuMemAlloc,@copy:min-bytes=1MiB"},
      {Rule{Entry::cuMemFree}.also(Entry::cuInit).when_from(1, 2), "cuMemFree,cuInit:when=1+2"},
      {Rule::any_call().site("a/b.cpp:41").when(2, 8, 3), "*:site=a/b.cpp:41:when=2..8+3"},
      {Rule::any_call().kernel("ns::k #\"\n").delay(1500ms), R"(*:delay=1500ms:kernel="ns::k #\"\x0a")"},
      {Rule::any_call().delay(Rule::kForever).sticky(false), "*:sticky=no:delay=forever"},
      {Rule::any_call().except(Entry::cuInit).except(CallClass::wait).times(2), "*,!cuInit,!@wait:times=2"},
  };
  for (const auto& [rule, text] : cases) {
    EXPECT_EQ(to_string(rule), text);
    EXPECT_EQ(parse_rule(text).value(), rule);
  }
}

TEST(Rule, IsReadAsPeopleWriteIt) {
  for (const auto& [written, canonical] : TextPairs{
           {" CUMEMALLOC : Error = CUDA_ERROR_Out_Of_Memory : WHEN = \"3\" \r\n",
            "cuMemAlloc:error=out_of_memory:when=3"},
           {"cuMemAlloc_v2:error=2 # it's full: really", "cuMemAlloc:error=out_of_memory"},
           {"CUMEMCPY** , @ Wait,cuCtxSynchronize:error=998", "cuMemcpy*,@wait:error=998"},
           {"*:error=launch-failed:effect=Before:when=1+:p=100%", "*:error=launch_failed"},
           {"*:when= 2 .. 2:min_bytes = 1.5 k:delay='0.25 S'", "*:delay=250ms:min-bytes=1536:when=2"},
           {"*:site = Upload.cpp : 41 : when = 2", "*:site=Upload.cpp:41:when=2"},
           {"*:kernel=Codec::Lift*:sticky=TRUE", "*:sticky=yes:kernel=\"Codec::Lift*\""},
           {"cuMem* , ! CUMEMCPY*,!cuInit,cuMemcpy:TIMES='2'", "cuMem*,!cuMemcpy*,cuMemcpy:times=2"},
           {"*:site=libA.so+0X00AB", "*:site=libA.so+0xab"},
       }) {
    EXPECT_EQ(to_string(parse_rule(written).value()), canonical);
    EXPECT_EQ(parse_rule(written).value(), parse_rule(canonical).value());
  }
}

TEST(Rule, IsRefusedWithTheCause) {
  for (const auto& [written, cause] : TextPairs{
           {"", "a call is missing"},
           {"cuInit,:when=1", "a call is missing"},
           {"cuMemAloc", "did you mean 'cuMemAlloc'?"},
           {"launch", "did you mean '@launch'?"},
           {"@lanuch", "did you mean 'launch'?"},
           {"cuNothing*", "matches no call"},
           {"!cuInit", "write '*,!cuInit'"},
           {"cuInit,!cuI*", "leaves no call"},
           {"*,!", "a call is missing"},
           {"*:times=0", "would never fire"},
           {"*:wen=1", "did you mean 'when'?"},
           {"*:colour=red", "use error, effect,"},
           {"*:error=out_of_memry", "did you mean 'out_of_memory'?"},
           {"*:effect=defered", "did you mean 'deferred'?"},
           {"*:error=0", "success is not an error"},
           {"*:error=CUDA_SUCCESS", "success is not an error"},
           {"*:error=4294967298", "end at 999"},
           {"*:when=0", "counted from 1"},
           {"*:when=5..4", "ends before it starts"},
           {"*:when=1+0", "step must be at least 1"},
           {"*:when=-1", "write N, N+"},
           {"*:when=18446744073709551616", "too large"},
           {"*:p=1.5", "between 0 and 1"},
           {"*:p=nan", "between 0 and 1"},
           {"*:p=often", "not a probability"},
           {"*:when=1:WHEN=2", "when is given twice"},
           {"*:sticky=maybe", "neither yes nor no"},
           {"*:sticky", "expected '='"},
           {"*:when=", "value is missing"},
           {"*:", "expected key=value"},
           {"*:delay=5", "with a unit"},
           {"*:kernel=''", "is empty"},
           {"*:kernel=\"k", "closing quote is missing"},
           {"*:kernel=\"k\"x", "after the closing quote"},
           {R"(*:kernel="\q")", "a backslash starts"},
           {"*:kernel=k::when=1", "holds a '='"},
           {"cuInit # one\ncuMemAlloc", "one line"},
       }) {
    const auto rule = parse_rule(written);
    ASSERT_FALSE(rule) << written;
    EXPECT_THAT(rule.error().cause, ::testing::HasSubstr(cause)) << written;
  }
}

TEST(Rule, CannotBeBuiltWithoutSense) {
  const Rule rule = Rule::any_call();
  EXPECT_THROW((void)rule.when(0), std::invalid_argument);
  EXPECT_THROW((void)rule.probability(std::nan("")), std::invalid_argument);
  EXPECT_THROW((void)rule.delay(-1ns), std::invalid_argument);
  EXPECT_THROW((void)Rule{Entry::cuInit}.except(CallClass::context), std::invalid_argument);
  EXPECT_THROW((void)rule.site(""), std::invalid_argument);
}

TEST(Rule, CoversEveryFormOfANameAndNoOther) {
  for (const EntryInfo& named : detail::entries_of_both_apis()) {
    const Rule rule = parse_rule(named.symbol).value();
    ASSERT_EQ(to_string(rule), named.name);
    for (const EntryInfo& other : detail::entries_of_both_apis())
      ASSERT_EQ(rule.covers(other.entry), other.name == named.name);
  }
}

TEST(Rule, MatchesGlobsAgainstBaseNames) {
  const Rule rule = parse_rule("cuMemsetD*2").value();
  EXPECT_TRUE(rule.covers(Entry::cuMemsetD32));
  EXPECT_FALSE(rule.covers(Entry::cuMemsetD8));
}

TEST(Rule, MatchesGlobsAsAShellDoes) {
  for (const char* glob : {"cu*", "??????", "*a*a*a", "*2D?*", "c?Mem*Async", "*WithFlags", "*?t"}) {
    const Rule rule = parse_rule(glob).value();
    for (const EntryInfo& entry : all_entries()) {
      ASSERT_LT(entry.name.size(), 64U);
      ASSERT_EQ(rule.covers(entry.entry), fnmatch(glob, std::string{entry.name}.c_str(), FNM_CASEFOLD) == 0)
          << glob << ' ' << entry.name;
    }
  }
}

TEST(Rule, TakesTheCodesOfEitherApiAndPrintsThoseOfItsCalls) {
  for (const auto& [text, printed] :
       TextPairs{{"cudaMalloc:error=CUDA_ERROR_OUT_OF_MEMORY", "cudaMalloc:error=memory_allocation"},
                 {"cudaFree:error=cudaErrorECCUncorrectable", "cudaFree:error=ecc_uncorrectable"},
                 {"cudaFree:error=202", "cudaFree:error=context_already_current"},
                 {"cuMemAlloc:error=memory_allocation", "cuMemAlloc:error=out_of_memory"},
                 {"@copy:error=InvalidPitchValue", "@copy:error=12"}}) {
    EXPECT_EQ(to_string(parse_rule(text).value()), printed);
  }
  const Rule runtime_rule = parse_rule("cudaMalloc").value();
  for (int code = 1; code <= CUDA_ERROR_UNKNOWN; ++code) {
    const Rule rule = runtime_rule.error(static_cast<CUresult>(code));
    ASSERT_EQ(parse_rule(to_string(rule)).value(), rule);
  }
}

TEST(Rule, KeepsEveryErrorCodeThroughText) {
  for (int code = 1; code <= CUDA_ERROR_UNKNOWN; ++code) {
    const Rule rule = Rule::any_call().error(static_cast<CUresult>(code));
    ASSERT_EQ(parse_rule(to_string(rule)).value(), rule);
  }
}

TEST(Rule, KeepsEveryShortNameThroughText) {
  constexpr std::string_view kAwkward{"a1:#=\"'\\ ,\n\0\xff", 13};
  for (const char first : kAwkward) {
    for (const char second : kAwkward) {
      for (const char third : kAwkward) {
        const std::string name{first, second, third};
        const Rule rule = Rule::any_call().kernel(name).site(name).when(1);
        ASSERT_EQ(parse_rule(to_string(rule)).value(), rule);
      }
    }
  }
}

}  // namespace
}  // namespace misfire::test
