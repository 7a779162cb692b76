// For tests that need a real GPU.
#pragma once

#include <gtest/gtest.h>
#include <misfire/loader.h>

#include <cstdlib>

/// Declares `name`, the real driver, or ends the test. With no GPU the test is skipped and says why; if
/// MISFIRE_REQUIRE_GPU is set, it fails instead.
#define MISFIRE_REAL_DRIVER_OR_SKIP(name)                                                    \
  const auto name##_loaded = ::misfire::load_driver();                                       \
  if (!name##_loaded) {                                                                      \
    ASSERT_EQ(std::getenv("MISFIRE_REQUIRE_GPU"), nullptr) << name##_loaded.error().message; \
    GTEST_SKIP() << "needs a GPU: " << name##_loaded.error().message;                        \
  }                                                                                          \
  const ::misfire::Driver& name = *name##_loaded
