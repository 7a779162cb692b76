// Compares the fake, and a real GPU if there is one, with recordings/SUITE.txt.
//
// To record, on a machine with a GPU:
//
//     MISFIRE_RECORD=tests/gpu/differential/recordings differential_test --gtest_filter='*OnGpu*'
//
// That also writes SUITE.full, which is not committed. Where it lies beside the recording, a failure names
// the very words that differ. MISFIRE_RECORDINGS names another folder to read from.
#pragma once

#include "case.h"

#include <gtest/gtest.h>

namespace misfire::differential {

void compare_fake(const std::string& suite, const std::vector<Case>& cases);
/// Skips the test if there is no GPU.
void compare_gpu(const std::string& suite, const std::vector<Case>& cases);

}  // namespace misfire::differential

/// Defines a suite's two tests. `cases` is an expression that gives a `std::vector<Case>`.
#define DIFFERENTIAL_SUITE(suite, cases)                                                             \
  TEST(suite##OnFake, MatchesTheRecording) { ::misfire::differential::compare_fake(#suite, cases); } \
  TEST(suite##OnGpu, MatchesTheRecording) { ::misfire::differential::compare_gpu(#suite, cases); }
