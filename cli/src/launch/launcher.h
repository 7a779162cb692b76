// Runs the user's program with the drop-in in the driver's place.
#pragma once

#include "base/options.h"
#include "base/temporary_folder.h"
#include "launch/child.h"
#include "launch/environment.h"
#include "launch/snapshot.h"

#include <misfire/detail/journal_reader.h>
#include <misfire/detail/run_folder.h>
#include <misfire/detail/sweep_engine.h>

namespace misfire::cli {

/// How one run differs from the others.
struct Attempt {
  detail::Trial trial;
  detail::Orders::Calls calls = detail::Orders::Calls::all;
  /// False for the one run of `misfire run`.
  bool is_of_sweep = false;
  std::string trace_file;
  /// What `kOwnFolder` stands for.
  std::string own_folder;
  /// The launcher fills in its command and its environment.
  Child child;
  /// What to fork it from, or null.
  const Snapshot* origin = nullptr;
  /// As in `Orders`.
  std::uint64_t stops_at = 0;
};

struct Outcome {
  Exit exit;
  /// Its log has gone to `run`.
  detail::Journals journals;
  /// Without its outputs.
  detail::Run run;
  /// Set if it stopped as it was told. There is no `run` then.
  std::unique_ptr<Snapshot> snapshot;
};

class Launcher {
 public:
  /// Throws `Failure`, as does `launch`.
  explicit Launcher(const ProgramOptions& options, unsigned runs_at_once = 1);

  /// Safe to call from several threads.
  [[nodiscard]] Outcome launch(Attempt attempt) const;

  [[nodiscard]] const std::filesystem::path& folder() const noexcept { return folder_.path(); }

 private:
  void lay_out_libraries();
  void write_orders(const Attempt& attempt, const std::filesystem::path& folder) const;

  const ProgramOptions& options_;
  unsigned kernel_threads_;
  TemporaryFolder folder_;
  std::string real_driver_;
  Environment environment_;
};

inline constexpr std::string_view kNeverReached =
    "it may not use CUDA, or may bypass the drop-in: by an absolute path, an RPATH, or a new LD_LIBRARY_PATH";

}  // namespace misfire::cli
