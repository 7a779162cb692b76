#pragma once

#include <misfire/fake_driver.h>

namespace wavelet {

/// A fake driver on which the wavelet kernels run, as host functions built from the kernels' own source.
[[nodiscard]] misfire::FakeDriver make_fake(misfire::FakeOptions options = {});

}  // namespace wavelet
