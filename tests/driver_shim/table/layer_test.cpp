#include <gmock/gmock.h>
#include <misfire/layer.h>

#include <vector>

#include "old_driver.h"

namespace misfire::test {
namespace {

/// Wants the waits only, and writes down what reaches it.
class Diary final : public Layer {
 public:
  using Layer::Layer;

  bool wants(const EntryInfo& entry) const override { return entry.call_class == CallClass::wait; }
  CUresult handle(Call& call) override {
    lines.emplace_back(info(call.entry).name);
    return CUDA_SUCCESS;
  }
  void block_taken(const PoolBlock& /*block*/) noexcept override { lines.emplace_back("taken"); }
  void block_returned(const PoolBlock& /*block*/) noexcept override { lines.emplace_back("returned"); }
  void fault_device(CUresult /*code*/) noexcept override { lines.emplace_back("fault"); }

  std::vector<std::string> lines;
};

TEST(Layer, SeesOnlyTheCallsThatItWants) {
  const auto diary = std::make_shared<Diary>(old_driver());
  const Driver driver = Layer::stack(diary);
  int devices = 0;
  EXPECT_EQ(driver.cuDeviceGetCount(&devices), CUDA_SUCCESS);
  EXPECT_EQ(driver.cuCtxSynchronize(), CUDA_SUCCESS);
  EXPECT_EQ(devices, 1);
  EXPECT_THAT(diary->lines, ::testing::ElementsAre("cuCtxSynchronize"));
}

TEST(Layer, PassesTheHooksDown) {
  const auto diary = std::make_shared<Diary>(old_driver());
  const Driver driver =
      intercept(Layer::stack(diary), [](Call& call, const Driver& next) { return next.invoke(call); });
  driver.hooks().block_taken({});
  driver.hooks().block_returned({});
  driver.hooks().fault_device(CUDA_ERROR_ASSERT);
  EXPECT_THAT(diary->lines, ::testing::ElementsAre("taken", "returned", "fault"));
  EXPECT_EQ(driver.hooks().identity(), old_driver().hooks().identity());
  EXPECT_THAT(driver.hooks().explain(Entry::cuMemFree, CUDA_ERROR_UNKNOWN),
              ::testing::HasSubstr("cuMemFree_v2"));
}

TEST(Layer, LivesAsLongAsATableAboveIt) {
  auto diary = std::make_shared<Diary>(old_driver());
  const std::weak_ptr<Diary> watcher = diary;
  std::optional driver{Layer::stack(std::make_shared<Diary>(Layer::stack(std::move(diary))))};
  EXPECT_FALSE(watcher.expired());
  driver.reset();
  EXPECT_TRUE(watcher.expired());
}

}  // namespace
}  // namespace misfire::test
