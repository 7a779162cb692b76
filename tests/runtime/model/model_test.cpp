#include <gmock/gmock.h>
#include <misfire/layer.h>
#include <misfire/model/scenario.h>
#include <rapidcheck.h>
#include <rapidcheck/gtest.h>

namespace misfire::model {
namespace {

using ::testing::HasSubstr;

/// Shrinking drops operations and lowers genes, which takes faults away and picks the plainest variants.
rc::Gen<Scenario> scenarios() {
  const auto gene = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint8_t>());
  const auto operation = rc::gen::map(rc::gen::container<OperationGenes>(gene), decode_operation);
  return rc::gen::build<Scenario>(
      rc::gen::set(&Scenario::setup, rc::gen::map(gene, decode_setup)),
      rc::gen::set(&Scenario::operations, rc::gen::container<std::vector<Operation>>(operation)));
}

std::string first_disagreement(Tamper tamper) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    if (const Verdict verdict = run(random_scenario(seed, 30), tamper); verdict.disagreement) {
      return *verdict.disagreement;
    }
  }
  return "none";
}

}  // namespace

/// How RapidCheck prints a counterexample.
void showValue(const Scenario& scenario, std::ostream& out) { out << narrate(scenario); }

RC_GTEST_PROP(Runtime, DoesWhatTheModelPredicts, ()) {
  const Verdict verdict = run(*scenarios());
  if (verdict.disagreement) RC_FAIL(*verdict.disagreement);
}

TEST(Runtime, AgreesWithTheModelOnScenariosThatReachEveryKindOfTrouble) {
  Coverage coverage;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    const Scenario scenario = random_scenario(seed, 30);
    const Verdict verdict = run(scenario);
    ASSERT_FALSE(verdict.disagreement) << "seed " << seed << ", " << narrate(scenario);
    coverage += verdict.coverage;
  }
  for (const std::size_t count : {coverage.faults_fired, coverage.compound_errors, coverage.sink_errors,
                                  coverage.hits, coverage.evictions, coverage.quarantined_buffers,
                                  coverage.poisoned_contexts, coverage.markers_seen}) {
    EXPECT_GE(count, 20) << coverage;
  }
}

TEST(Model, NoticesAWaitThatIsLeftOut) {
  const Tamper skip_waits = [](const Driver& driver) {
    return intercept(driver, [](Call& call, const Driver& next) {
      return info(call.entry).name == "cuCtxSynchronize" ? CUDA_SUCCESS : next.invoke(call);
    });
  };
  EXPECT_THAT(first_disagreement(skip_waits), HasSubstr("the model expects cuCtxSynchronize"));
}

TEST(Model, NoticesAnErrorThatIsChanged) {
  const Tamper change_errors = [](const Driver& driver) {
    return intercept(driver, [](Call& call, const Driver& next) {
      const CUresult code = next.invoke(call);
      return code == CUDA_ERROR_NOT_FOUND ? CUDA_ERROR_INVALID_VALUE : code;
    });
  };
  EXPECT_THAT(first_disagreement(change_errors), HasSubstr("the runtime has Driver(cuModuleGetFunction, 1)"));
}

TEST(Model, NoticesABlockThatIsOpenedToReuseUnderQueuedWork) {
  const Tamper return_at_launch = [](const Driver& driver) {
    return intercept(driver, [](Call& call, const Driver& next) {
      const CUresult code = next.invoke(call);
      if (call.entry == Entry::cuLaunchKernel) {
        constexpr std::size_t kKernelParameters = 9;
        next.hooks().block_returned(
            {*static_cast<CUdeviceptr*>(call.argument<void**>(kKernelParameters)[0]), 1});
      }
      return code;
    });
  };
  EXPECT_THAT(first_disagreement(return_at_launch), HasSubstr("opened to reuse under queued work"));
}

}  // namespace misfire::model
