#include <alloca.h>
#include <gmock/gmock.h>
#include <misfire/detail/call_stack.h>

#include <thread>

// The functions are outside Misfire's namespace, since that would make them glue.
namespace {

using misfire::detail::CallStack;
using testing::HasSubstr;

/// Stands for an entry point of the drop-in.
[[gnu::noinline]] const CallStack* entry_point() {
  misfire::CallSite site{.address = __builtin_return_address(0)};
  return &misfire::detail::capture_stack(site);
}

[[gnu::noinline]] const CallStack* helper() { return entry_point(); }

[[gnu::noinline]] const CallStack* with_scratch(std::size_t bytes) {
  static_cast<volatile char*>(alloca(bytes))[0] = 0;
  return helper();
}

[[gnu::noinline]] const CallStack* nested(int depth) { return depth == 0 ? helper() : nested(depth - 1); }

[[gnu::noinline]] const CallStack* above_a_floor() {
  const misfire::detail::StackFloor floor{__builtin_frame_address(0)};
  return helper();
}

/// The optimiser cannot unroll a loop of this length, which would make two call sites of one.
volatile std::size_t rounds = 3;

TEST(CallStacks, TellTheCallersOfAHelperApart) {
  const CallStack* first = helper();
  const unsigned line = __LINE__ + 1;
  const CallStack* second = helper();
  EXPECT_NE(first->id, second->id);
  EXPECT_EQ(first->frames[0], second->frames[0]);
  const auto places = second->places();
  EXPECT_THAT(places.at(0).function, HasSubstr("helper"));
  EXPECT_THAT(places.at(1).file, testing::EndsWith("call_stack_test.cpp"));
  EXPECT_EQ(places.at(1).line, line);
}

TEST(CallStacks, AreTheSameWhenUnwoundAndWhenRemembered) {
  std::set<std::pair<const CallStack*, const CallStack*>> seen;
  for (std::size_t round = 0; round < rounds; ++round) seen.emplace(nested(1), nested(2));
  ASSERT_EQ(seen.size(), 1U);
  EXPECT_EQ(seen.begin()->first->id.size(), std::string_view{"stack-0123456789ab"}.size());
  EXPECT_NE(seen.begin()->first, seen.begin()->second);
}

TEST(CallStacks, DoNotDependOnTheSizeOfAFrame) {
  std::set<const CallStack*> seen;
  for (std::size_t round = 0; round < 2 * rounds; ++round) seen.insert(with_scratch(64 + 4096 * (round % 3)));
  EXPECT_EQ(seen.size(), 1U);
}

TEST(CallStacks, DoNotDependOnTheThread) {
  std::set<const CallStack*> seen;
  for (std::size_t round = 0; round < rounds; ++round) std::jthread{[&] { seen.insert(helper()); }}.join();
  EXPECT_EQ(seen.size(), 1U);
}

TEST(CallStacks, KeepTheInnermostFramesOfADeepOne) {
  EXPECT_EQ(nested(1000)->frames.size(), misfire::detail::kSiteDepth);
  EXPECT_EQ(nested(1000), nested(2000));
}

TEST(CallStacks, EndAtAFloorWhileItLasts) {
  const CallStack* first = above_a_floor();
  EXPECT_EQ(first, above_a_floor());
  EXPECT_EQ(first->frames.size(), 2U);
  EXPECT_GT(helper()->frames.size(), 2U);
}

}  // namespace
