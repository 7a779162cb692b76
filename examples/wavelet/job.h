// The job: a wavelet transform of an image and back, on whichever driver it is given.
#pragma once

#include <misfire/runtime.h>

#include <optional>
#include <vector>

#include "pgm.h"

namespace wavelet {

struct RoundTrip {
  std::vector<std::int32_t> coefficients;
  std::vector<std::int32_t> restored;
  misfire::ExecutionCounters counters;
};

/// How a run ended, as seen just before its context was destroyed.
struct Outcome {
  misfire::Result<RoundTrip> result;
  std::optional<misfire::Error> poison_cause;
  misfire::QuarantineTotals quarantined;
  std::vector<misfire::Error> destructor_errors;
};

/// Runs the job in a context of its own.
[[nodiscard]] Outcome run_job(const misfire::Driver& driver, const Image& image, unsigned levels);

/// What every successful run must give, computed on the CPU.
class Expectation {
 public:
  Expectation(const Image& image, unsigned levels);

  [[nodiscard]] bool is_met_by(const RoundTrip& trip) const {
    return trip.coefficients == coefficients_ && trip.restored == samples_;
  }

 private:
  std::vector<std::int32_t> samples_;
  std::vector<std::int32_t> coefficients_;
};

}  // namespace wavelet
