// What the manual's examples take for granted.
#pragma once

#include "support/results.h"

#include <misfire/kernels/wavelet.h>
#include <misfire/runtime.h>
#include <misfire/testing.h>
#include <misfire/testing/generators.h>
#include <rapidcheck/gtest.h>

#include <vector>

using misfire::FailsWith, misfire::HasNoFindings, misfire::Succeeds;

using Tile = std::vector<std::byte>;
inline const Tile tile{std::byte{1}, std::byte{2}, std::byte{3}, std::byte{4}};

/// Defined in runtime.md.
misfire::Result<Tile> upload(const misfire::Driver& driver, const Tile& input);

namespace misfire {

struct CodecJob {
  template <class Job>
  static void expect_success() {
    const Job job;
    ASSERT_THAT(job.stream.fill(job.coefficients, std::byte{0}), Succeeds());
    EXPECT_THAT(job.step(), Succeeds());
    EXPECT_THAT(job.context.synchronize(), Succeeds());
    EXPECT_THAT(job.fake, HasNoFindings());
  }

  FakeDriver fake{FakeOptions{}};
  Context context = test::must(Context::create(fake.driver()));
  Stream stream = test::must(Stream::create(context));
  Pool pool = test::must(Pool::create(context));
  kernels::PlaneSize size{8, 8};
  unsigned levels = 2;
  DeviceBuffer input = test::must(DeviceBuffer::allocate(context, size.samples() * sizeof(float)));
  DeviceBuffer output = test::must(DeviceBuffer::allocate(context, size.samples() * sizeof(float)));
  DeviceSpan coefficients = input.span();
  DeviceSpan samples = output.span();
};

}  // namespace misfire
