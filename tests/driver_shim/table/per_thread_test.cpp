// Built apart from the other tests, as a program that asks for per-thread default streams.
#define CUDA_API_PER_THREAD_DEFAULT_STREAM

#include <gtest/gtest.h>

#include "old_driver.h"

namespace misfire::test {
namespace {

TEST(PerThreadProgram, ReachesThePerThreadEntryPoints) {
  std::string_view symbol;
  const Driver driver = watching([&](const Call& call) { symbol = info(call.entry).symbol; });
  EXPECT_EQ(driver.cuStreamSynchronize(nullptr), CUDA_SUCCESS);
  EXPECT_EQ(symbol, "cuStreamSynchronize_ptsz");
}

}  // namespace
}  // namespace misfire::test
