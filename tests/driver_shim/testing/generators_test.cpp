#include <misfire/testing.h>
#include <misfire/testing/generators.h>
#include <rapidcheck/gtest.h>

#include "programs.h"

namespace misfire::test {
namespace {

std::vector<Entry> calls_of_the_fill() {
  return calls_made_by([](const Driver& cu) { return fill_and_read(cu); });
}

bool is_right_or_an_error(const Plan& plan, bool checks_the_fill) {
  Testbed bed{plan};
  bed.allow_unfired_rules();
  try {
    return fill_and_read(bed.driver(), checks_the_fill) == 7U;
  } catch (CUresult) {
    return true;
  }
}

RC_GTEST_PROP(AnyPlan, PrintsAsTextThatParsesBack, ()) {
  const Plan plan = *any_plan(calls_of_the_fill(), 3);
  RC_ASSERT(!plan.rules.empty());
  RC_ASSERT(plan.rules.size() <= 3U);
  RC_ASSERT(parse_plan(rc::toString(plan)).value() == plan);
}

RC_GTEST_PROP(AnyRule, FiresWhenItIsAlone, ()) {
  Testbed bed{Plan{{*any_rule(calls_of_the_fill())}}};
  try {
    fill_and_read(bed.driver());
  } catch (CUresult) {
    // Either way will do.
  }
  RC_ASSERT(!bed.injections().empty());
}

TEST(AnyPlan, ShrinksToTheOneRuleThatMatters) {
  const rc::Gen<Plan> plans = any_plan(calls_of_the_fill());
  const auto breaks_it = [](const Plan& plan) { return !is_right_or_an_error(plan, false); };
  int shrunk = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const rc::Shrinkable<Plan> plan = plans(rc::Random{seed});
    if (!breaks_it(plan.value())) continue;
    EXPECT_EQ(rc::toString(rc::shrinkable::findLocalMin(plan, breaks_it).first), "cuMemsetD32:when=1\n");
    ++shrunk;
  }
  EXPECT_GT(shrunk, 3);
}

}  // namespace
}  // namespace misfire::test
