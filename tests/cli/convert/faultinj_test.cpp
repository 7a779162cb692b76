#include "converting.h"

namespace misfire::test {
namespace {

cli::Conversion driver_faults(const std::string& members) {
  return converted(cli::plan_from_faultinj, R"({"cudaDriverFaults": {)" + members + "}}");
}

TEST(Faultinj, ReturnCodesFollowTheCallAndLeaveTheDeviceSound) {
  const auto conversion = driver_faults(R"(
      "cuMemAlloc_v2": {"percent": 5, "substituteReturnCode": 2, "interceptionCount": 3},
      "cuLaunchKernel_ptsz": {"percent": 200, "injectionType": 2, "substituteReturnCode": 700})");
  EXPECT_EQ(plan_of(conversion),
            "cuMemAlloc:error=out_of_memory:effect=after:p=0.05:times=3\n"
            "cuLaunchKernel:error=illegal_address:effect=after:sticky=no\n");
  EXPECT_THAT(conversion.warnings, IsEmpty());
}

TEST(Faultinj, TrapsAndAssertsFaultTheDevice) {
  EXPECT_EQ(plan_of(driver_faults(R"("cuLaunchKernel": {"percent": 100, "injectionType": 0},
                                     "cuMemFree": {"percent": 100, "injectionType": 1})")),
            "cuLaunchKernel:error=launch_failed:effect=deferred\ncuMemFree:error=assert:effect=deferred\n");
}

TEST(Faultinj, ANamedCallHidesTheStarEvenIfItNeverFires) {
  EXPECT_EQ(plan_of(driver_faults(R"(
      "*": {"percent": 1, "substituteReturnCode": 999}, "cuInit": {},
      "cuMemFree": {"percent": 100, "injectionType": 0, "interceptionCount": 0},
      "cuMemAlloc": {"percent": 100, "substituteReturnCode": 2})")),
            "cuMemAlloc:error=out_of_memory:effect=after\n"
            "*,!cuInit,!cuMemAlloc,!cuMemFree:error=unknown:effect=after:p=0.01\n");
}

TEST(Faultinj, IsReadAsPeopleWriteIt) {
  const auto conversion =
      converted(cli::plan_from_faultinj,
                "\xef\xbb\xbf{\r\n\r\n\"SEED\": \" 7\", \"Dynamic\": \"FALSE\", \"loglevel\": 1,\r\n"
                R"(" CudaDriverFaults ": {"CUINIT ": {"Percent": "50 %",)"
                R"("injectiontype": 2.0, "SubstituteReturnCode": "100"}}})");
  EXPECT_EQ(plan_of(conversion), "seed = 7\ncuInit:error=no_device:effect=after:p=0.5\n");
  EXPECT_THAT(conversion.warnings, IsEmpty());
}

TEST(Faultinj, GivesEachApiItsOwnRules) {
  const auto conversion = converted(cli::plan_from_faultinj, R"({
      "cudaRuntimeFaults": {"cudaLaunchKernel_ptsz": {"percent": 100, "substituteReturnCode": 9},
                            "*": {"percent": 1, "substituteReturnCode": 2}},
      "cudaDriverFaults": {"*": {"percent": 2, "substituteReturnCode": 2}}})");
  EXPECT_THAT(conversion.warnings, testing::IsEmpty());
  EXPECT_EQ(plan_of(conversion),
            "cudaLaunchKernel:error=invalid_configuration:effect=after\n"
            "cuda*,!cudaLaunchKernel:error=memory_allocation:effect=after:p=0.01\n"
            "*,!cuda*:error=out_of_memory:effect=after:p=0.02\n");
}

TEST(Faultinj, WarnsOfWhatCannotCarryOver) {
  const auto conversion = converted(cli::plan_from_faultinj, R"({"dynamic": true, "sede": 1,
      "cudaDriverFaults": {"307": {"percent": 100}, "cuInit": {"percent": 100},
        "cuMemcpy": {"percent": 100, "injectionType": 0}, "cuMemcpy_ptds": {"percent": 1, "injectionType": 1}}})");
  EXPECT_THAT(conversion.warnings, ElementsAre(HasSubstr(":1: dynamic: a plan is read once"),
                                               HasSubstr("sede: unknown key"), HasSubstr("callback id"),
                                               HasSubstr("is 0 or missing"), HasSubstr("covers every form")));
  EXPECT_EQ(plan_of(conversion), "cuMemcpy:error=launch_failed:effect=deferred\n");
  EXPECT_THAT(driver_faults("").warnings, ElementsAre(HasSubstr("no rules")));
}

TEST(Faultinj, IsRefusedWithFileLineAndCause) {
  for (const auto& [members, cause] : std::initializer_list<std::pair<std::string, const char*>>{
           {"\n\"cuMemAloc\": {}",
            ".in:2: cudaDriverFaults.cuMemAloc: unknown call 'cuMemAloc'; did you mean"},
           {R"("cudaMalloc": {})", "belongs in cudaRuntimeFaults"},
           {R"("cuMem*": {})", "expected the name of a call"},
           {R"("cuInit": {}, "CUINIT": {})", "given twice"},
           {R"("cuInit": 5)", "expected an object"},
           {R"("cuInit": {"precent": 5})", "cuInit.precent: unknown key"},
           {R"("cuInit": {"percent": "1,5"})", "'1,5' is not a number"},
           {R"("cuInit": {"percent": "nan"})", "is not a number"},
           {R"("cuInit": {"injectionType": 3})", "from 0 to 2"},
           {R"("cuInit": {"interceptionCount": 1.5})", "not a whole number"},
           {R"("cuInit": {"substituteReturnCode": 1000})", "from 0 to 999"},
           {R"("cuInit": )" + std::string(100, '['), "nesting"},
           {std::string(kMaxPlanBytes, ' '), "1MiB"}}) {
    EXPECT_THAT(refusal_of(cli::plan_from_faultinj, R"({"cudaDriverFaults": {)" + members + "}}"),
                HasSubstr(cause));
  }
  EXPECT_THAT(refusal_of(cli::plan_from_faultinj, "{}"), HasSubstr("has neither"));
  EXPECT_THAT(refusal_of(cli::plan_from_faultinj, "[]"), HasSubstr("expected an object"));
}

}  // namespace
}  // namespace misfire::test
