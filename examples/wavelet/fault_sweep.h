// Fails each of the job's driver calls in turn, and tallies what came of it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "job.h"

namespace wavelet {

struct SweepRow {
  std::string call;
  std::size_t recovered = 0;     ///< the right image, and no error anywhere
  std::size_t clean_errors = 0;  ///< an error, returned or sent to the sink, and a healthy context
  std::size_t poisoned = 0;
  std::size_t bytes_quarantined = 0;
  std::size_t wrong = 0;  ///< a wrong image, or a fault that never fired
};

/// One row for each entry point, in order of first use. `make_driver` is called once for each run.
/// Fails if the job does not succeed without faults.
[[nodiscard]] misfire::Result<std::vector<SweepRow>> sweep_faults(
    const std::function<misfire::Driver()>& make_driver, const Image& image, unsigned levels);

/// The sum of the rows.
[[nodiscard]] SweepRow total_of(const std::vector<SweepRow>& rows);

[[nodiscard]] std::string format_table(const std::vector<SweepRow>& rows);

}  // namespace wavelet
