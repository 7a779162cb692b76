// A context to run kernels in, on the driver that MISFIRE_TEST_DRIVER names.
#pragma once

#include <misfire/kernels/batch.h>
#include <misfire/testing/matchers.h>
#include <misfire/testing/testbed.h>

#include <cmath>
#include <random>
#include <vector>

#include "runtime/fixture.h"
#include "support/results.h"

namespace misfire::test {

using kernels::PlaneSize;
using Integers = std::vector<std::int32_t>;
using Floats = std::vector<float>;
using Octets = std::vector<std::uint8_t>;

/// The same values on every run with the same seed. Floats get fractions.
template <class T>
std::vector<T> noise(std::size_t count, int lowest, int highest, unsigned seed = 0) {
  std::minstd_rand random{seed + 1};
  const double step = (highest - lowest + (std::integral<T> ? 1.0 : 0.0)) / std::minstd_rand::modulus;
  std::vector<T> values(count);
  for (T& value : values) {
    const double drawn = lowest + step * static_cast<double>(random());
    value = static_cast<T>(std::integral<T> ? std::floor(drawn) : drawn);
  }
  return values;
}

/// Names the first value that differs, where a matcher would print millions.
template <class T>
testing::AssertionResult agree(const std::vector<T>& actual, const std::vector<T>& expected,
                               double tolerance = 0) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " values, not " << expected.size();
  }
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::abs(static_cast<double>(actual[i]) - static_cast<double>(expected[i])) <= tolerance) continue;
    return testing::AssertionFailure() << "value " << i << " is " << +actual[i] << ", not " << +expected[i];
  }
  return testing::AssertionSuccess();
}

inline std::string name_of(PlaneSize size) {
  return std::to_string(size.width) + "x" + std::to_string(size.height);
}

/// The sizes for the fake, and on a GPU the large ones too.
inline std::vector<PlaneSize> sizes(std::vector<PlaneSize> small, std::initializer_list<PlaneSize> large) {
  if (uses_real_driver()) small.insert(small.end(), large);
  return small;
}

/// Owns every buffer that it hands out. Each is an allocation that ends where its span does, so the fake and
/// compute-sanitizer see any access past it.
class Rig {
 public:
  explicit Rig(Driver driver)
      : context{must(Context::create(std::move(driver), {.on_destructor_error = [](const Error&) {}}))},
        stream{must(Stream::create(context))},
        scratch{must(Pool::create(context, PoolOptions::scratch()))} {}

  /// Memory that was never written, `offset` bytes into its allocation.
  DeviceSpan blank(std::size_t bytes, std::size_t offset = 0) {
    buffers_.push_back(must(DeviceBuffer::allocate(context, offset + bytes)));
    return must(buffers_.back().span().subspan(offset, bytes));
  }

  template <class T>
  DeviceSpan put(const std::vector<T>& values, std::size_t offset = 0) {
    const DeviceSpan span = blank(values.size() * sizeof(T), offset);
    must(stream.upload(span, std::as_bytes(std::span{values})));
    return span;
  }

  template <class T>
  [[nodiscard]] std::vector<T> get(DeviceSpan span) const {
    std::vector<T> values(span.size() / sizeof(T));
    must(stream.download(std::as_writable_bytes(std::span{values}), span));
    return values;
  }

  DeviceSpan status_word() { return put(std::vector<std::uint32_t>{0}); }
  [[nodiscard]] std::uint32_t status_in(DeviceSpan word) const { return get<std::uint32_t>(word).at(0); }

  Context context;
  Stream stream;
  Pool scratch;

 private:
  std::vector<DeviceBuffer> buffers_;
};

class KernelTest : public testing::Test {
 protected:
  void TearDown() override { EXPECT_THAT(bed, HasNoFindings()); }

  Testbed bed{"", chosen_back_end()};
  Rig rig{bed.driver()};
};

using CodecSamples = testing::Types<std::int32_t, float>;

}  // namespace misfire::test
