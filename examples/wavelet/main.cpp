// Runs the wavelet job on a GPU or on the fake, with or without faults.
#include <fmt/core.h>
#include <misfire/fake_driver.h>
#include <misfire/injector.h>
#include <misfire/kernels/wavelet.h>

#include <CLI/CLI.hpp>

#include "fault_sweep.h"

namespace {

using namespace wavelet;

constexpr int kJobFailed = 1;
constexpr int kBadInput = 2;

int complain(int status, std::string_view message) {
  fmt::print(stderr, "wavelet: {}\n", message);
  return status;
}

/// FNV-1a over the samples, to compare runs on different machines.
std::uint64_t checksum(const std::vector<std::int32_t>& samples) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::byte byte : std::as_bytes(std::span{samples})) {
    hash = (hash ^ std::to_integer<std::uint64_t>(byte)) * 0x100000001b3;
  }
  return hash;
}

int run_once(const misfire::Injector& injector, const Image& image, unsigned levels) {
  const Outcome outcome = run_job(injector.driver(), image, levels);
  const bool right = outcome.result && Expectation{image, levels}.is_met_by(*outcome.result);
  if (outcome.result) {
    fmt::print("{}x{}, {} levels, {} launches: coefficients {:016x}, {}\n", image.size.width,
               image.size.height, levels, outcome.result->counters.kernel_dispatches,
               checksum(outcome.result->coefficients),
               right ? "as on the CPU; the round trip is exact" : "WRONG coefficients or round trip");
  } else {
    fmt::print("error: {}\n", outcome.result.error().message());
  }
  for (const misfire::Error& error : outcome.destructor_errors) {
    fmt::print("error in a destructor: {}\n", error.message());
  }
  if (outcome.poison_cause) {
    fmt::print("context poisoned: {} buffers ({} bytes) quarantined\n", outcome.quarantined.buffers,
               outcome.quarantined.bytes);
  }
  for (const misfire::Rule& rule : injector.unfired_rules()) fmt::print("never fired: {}\n", to_string(rule));
  return right && outcome.destructor_errors.empty() ? 0 : kJobFailed;
}

int run_sweep(const std::function<misfire::Driver()>& make_driver, const Image& image, unsigned levels) {
  const auto rows = sweep_faults(make_driver, image, levels);
  if (!rows) return complain(kJobFailed, "the job fails without faults: " + rows.error().message());
  fmt::print("{}", format_table(*rows));
  return total_of(*rows).wrong == 0 ? 0 : kJobFailed;
}

}  // namespace

int main(int argc, char** argv) {
  std::string path;
  std::string driver_name = "fake";
  unsigned levels = 3;
  std::vector<std::string> rules;
  bool sweep = false;

  CLI::App app{"Runs JPEG 2000's reversible 5/3 wavelet forward and back, and checks the result."};
  app.add_option("image", path, "A PGM image")->required();
  app.add_option("--driver", driver_name, "Where the kernels run")
      ->transform(CLI::IsMember({"fake", "real"}, CLI::ignore_case))
      ->capture_default_str();
  app.add_option("--levels", levels, "Levels of the transform")
      ->check(CLI::Range(0U, misfire::kernels::kMaxLevels))
      ->capture_default_str();
  auto* inject =
      app.add_option("--inject", rules, "A fault rule, such as cuCtxSynchronize:error=unknown:when=1")
          ->allow_extra_args(false);
  app.add_flag("--sweep", sweep, "Fail each driver call in turn and tabulate the outcomes")->excludes(inject);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }

  misfire::Plan plan;
  for (const std::string& text : rules) {
    const auto rule = misfire::parse_rule(text);
    if (!rule) return complain(kBadInput, fmt::format("--inject {}: {}", text, to_string(rule.error())));
    plan.rules.push_back(*rule);
  }
  const auto image = read_pgm(path);
  if (!image) return complain(kBadInput, image.error());

  std::function<misfire::Driver()> make_driver = [] { return misfire::FakeDriver{}.driver(); };
  if (driver_name == "real") {
    const auto real = misfire::open_driver();
    if (!real) return complain(kJobFailed, real.error().message());
    make_driver = [driver = *real] { return driver; };
  }
  return sweep ? run_sweep(make_driver, *image, levels)
               : run_once(misfire::Injector{make_driver(), plan}, *image, levels);
}
