// The command line.
#include <misfire/detail/processors.h>
#include "base/failure.h"
#include "base/loose_text.h"
#include "commands/commands.h"
#include "commands/option_values.h"
#include "convert/conversions.h"
#include "launch/interruption.h"
#include "rebuild/build_tools.h"

#include <misfire/detail/sweep_engine.h>

#include <misfire/version.h>
#include <CLI/CLI.hpp>
#include <iostream>

namespace misfire::cli {
namespace {

constexpr const char* kMainExamples = R"(Examples:
  misfire build -- make
  misfire sweep -- ./app input.bin
  misfire run --inject cuMemAlloc:error=out_of_memory:when=3 -- ./app input.bin

Misfire's own failures exit with 125, and a program that cannot be started with 126 or 127.)";

constexpr const char* kRuleSyntax =
    R"(A rule is CALLS[:key=value]..., with names, globs, @class or !excluded, and these keys:
  error=NAME|N  when=N|N+|N..M|N+STEP  effect=before|after|deferred  sticky=yes|no
  p=0.01  min-bytes=1MiB  kernel=NAME  site=PLACE  process=N  times=N  delay=250ms|forever
The classes are alloc, release, create, launch, copy, wait, query, context and module.
A setting is seed=N, device-memory=SIZE, devices=N or driver-version=12.4.

)";

constexpr const char* kBuildExamples =
    R"(Each nvcc in the build also keeps PTX and the host's source lines, and each link takes the
toolkit's shared cudart in place of the static one. What it builds still runs on a GPU.

Examples:
  misfire build -- nvcc app.cu -o app
  misfire build -- cmake --build build --clean-first

The exit status is the build's.)";

constexpr const char* kRunExamples = R"(Examples:
  misfire run --inject @launch:error=illegal_address:effect=deferred:when=2 -- ./app
  misfire run --inject device-memory=64MiB -- ./app
  misfire run --driver real --trace night.jsonl -- python3 train.py

The exit status is the program's. If that was 0, findings make it 1, and a refused kernel
or a record that was cut short makes it 125.)";

constexpr const char* kSweepExamples =
    R"(Each run has an empty folder of its own: {dir} in an argument, and $MISFIRE_DIR.

Examples:
  misfire sweep --report sweep.html --report sweep.xml -- ./app
  misfire sweep --compare {dir}/out.png -- ./render scene.obj -o {dir}/out.png
  misfire sweep --shard 2/8 --report shard2.json -- ./app
  misfire sweep --inject cuMemsetD32:when=1 -- ./app    # judges just this fault

The exit status is 1 with findings, or else 125 if something could not be judged, or else 0.)";

using Text = const std::string&;

CLI::Option* add_value(CLI::App& app, const char* name, const char* kind, const char* help,
                       const std::function<void(Text)>& take) {
  return app.add_option_function<std::string>(name, take, help)->type_name(kind);
}

/// Each use takes one value, as it is.
void add_list(CLI::App& app, const char* name, const char* kind, const char* help,
              std::vector<std::string>& list) {
  add_value(app, name, kind, help, [&list](Text value) { list.push_back(value); })->trigger_on_parse();
}

void add_report_options(CLI::App& app, ReportOptions& options) {
  add_list(app, "--report", "FILE", "Write a report: .json, .xml (JUnit), .sarif or .html; may be repeated",
           options.files);
  add_list(app, "--suppress", "FILE", "Set aside the findings that this file lists; may be repeated",
           options.suppressions);
  app.add_option("--write-suppressions", options.new_suppressions,
                 "List all findings in a file for --suppress")
      ->type_name("FILE");
}

bool is_second_of(Text option, Text value, Text first, Text second) {
  const std::string word = folded_word(value);
  if (word != first && word != second) throw Failure{option + " must be " + first + " or " + second};
  return word == second;
}

bool names_only_runtime_calls(const Rule& rule) {
  return std::ranges::none_of(all_entries(),
                              [&](const EntryInfo& entry) { return rule.covers(entry.entry); });
}

/// The options of `run` and `sweep` that only mean something together.
class ProgramArguments {
 public:
  ProgramArguments(CLI::App& app, ProgramOptions& options, const char* timeout_help) : options_{options} {
    add_value(
        app, "--driver", "fake|real", "What stands behind the drop-in; fake by default",
        [&options](Text name) { options.uses_real_driver = is_second_of("--driver", name, "fake", "real"); });
    add_value(app, "--cudart", "misfire|nvidia",
              "Whose Runtime API library; Misfire's on the fake, and NVIDIA's on a real driver, by default",
              [this](Text name) { replaces_cudart_ = !is_second_of("--cudart", name, "misfire", "nvidia"); });
    add_list(app, "--inject", "RULE", "A fault rule or a setting; may be repeated", lines_);
    add_value(app, "--plan", "FILE", "A file of rules and settings", [this](Text path) { file_ = path; });
    add_value(app, "--seed", "N", "Chooses the draws of p=, and the fake's order of streams",
              [this](Text text) { seed_ = read_number("--seed", text, 0); });
    add_value(app, "--timeout", "TIME", timeout_help,
              [&options](Text text) { options.timeout = read_timeout(text); });
    app.add_option("--stdin", options.input_file, "The program's standard input")->type_name("FILE");
    app.add_flag("--skip-kernels", options.skips_kernels,
                 "Skip kernels that the fake cannot run, in place of failing");
    app.add_flag("--allow-abort", options.allows_aborts,
                 "Count a deliberate abort after a fault as reporting it");
    app.add_flag("--marked", options.is_marked, "Fail only the calls in the span that the program marks");
    app.add_flag("--tolerate-overruns", options.tolerates_overruns,
                 "Let a kernel go on after an overrun that hardware would not notice");
    add_value(app, "--kernel-budget", "N", "Warp instructions until a kernel on the fake times out",
              [&options](Text text) { options.kernel_budget = read_number("--kernel-budget", text, 1); });
    add_value(app, "--kernel-checks", "N",
              "How many accesses of each kernel to check for races within it, or all", [&options](Text text) {
                options.kernel_checks = text == "all" ? UINT64_MAX : read_number("--kernel-checks", text, 0);
              });
    add_value(app, "--host-read-checks", "PAGES",
              "Where to look for early reads: none, filled-pages or all-pages", [&options](Text text) {
                const auto* const name = std::ranges::find(kHostReadChecks, text);
                if (name == kHostReadChecks.end())
                  throw Failure{"--host-read-checks takes none, filled-pages or all-pages"};
                options.host_read_checks = static_cast<HostReadChecks>(name - kHostReadChecks.begin());
              });
    app.add_flag("--leak-check", options.checks_leaks, "Count whatever is unreleased at exit as a leak");
    add_report_options(app, options.reports);
  }

  void complete(std::vector<std::string> command) const {
    if (command.empty()) throw Failure{"name the program after --, as in: misfire run -- ./app"};
    options_.command = std::move(command);
    Plan& plan = options_.plan = read_plan(file_, lines_);
    if (seed_) plan.seed = seed_;
    options_.replaces_cudart = replaces_cudart_.value_or(!options_.uses_real_driver);
    if (!options_.replaces_cudart && std::ranges::any_of(plan.rules, names_only_runtime_calls))
      std::cerr
          << "misfire: a rule for a cuda* call cannot fire in NVIDIA's libcudart; add --cudart misfire\n";
    if (options_.uses_real_driver && (plan.devices || plan.device_memory || options_.skips_kernels ||
                                      options_.tolerates_overruns || options_.kernel_budget)) {
      std::cerr << "misfire: devices, device-memory, --skip-kernels, --tolerate-overruns and --kernel-budget "
                   "have no effect on a "
                   "real driver\n";
    }
  }

 private:
  ProgramOptions& options_;
  std::vector<std::string> lines_;
  std::optional<std::string> file_;
  std::optional<std::uint64_t> seed_;
  std::optional<bool> replaces_cudart_;
};

void add_sweep_options(CLI::App& app, SweepOptions& options) {
  add_list(app, "--compare", "PATH", "A file or folder to compare besides standard output; may be repeated",
           options.compared);
  add_value(
      app, "-j,--jobs", "N", "Runs at a time; by default one for each processor, or 1 on a real driver",
      [&options](Text text) { options.jobs = static_cast<unsigned>(read_number("--jobs", text, 1, 4096)); });
  CLI::Option* per_site =
      add_value(app, "--per-site", "N", "Fail the first N calls at each site, and the last; 4 by default",
                [&options](Text text) { options.per_site = read_number("--per-site", text, 0); });
  app.add_flag_callback(
         "--all", [&options] { options.per_site = detail::SweepSettings::kEveryCall; }, "Fail every call")
      ->excludes(per_site);
  add_value(
      app, "--depth", "N", "Faults in a run, up to 4: each one more fails a call that the last one led to",
      [&options](Text text) { options.depth = static_cast<unsigned>(read_number("--depth", text, 1, 4)); });
  app.add_flag("--every-effect", options.every_effect,
               "Also fail calls after they took effect, and fault the device under copies");
  app.add_flag_callback(
      "--no-fork", [&options] { options.forks = false; },
      "Start every run afresh, and fork none from the clean run");
  add_value(app, "--shard", "I/N", "Make only part I of N, from 1; join the parts with merge",
            [&options](Text text) { std::tie(options.shard, options.shard_count) = read_shard(text); });
}

int print(const Conversion& conversion) {
  for (const std::string& warning : conversion.warnings) std::cerr << "misfire: " << warning << '\n';
  if (!(std::cout << conversion.text).flush()) throw Failure{"cannot write to standard output"};
  return 0;
}

class Formatter final : public CLI::Formatter {
 public:
  std::string make_usage(const CLI::App* app, std::string name) const override {
    std::string usage = CLI::Formatter::make_usage(app, std::move(name));
    if (app->get_name() == "run" || app->get_name() == "sweep")
      usage.insert(usage.size() - 1, " -- PROGRAM [ARG]...");
    if (app->get_name() == "build") usage.insert(usage.size() - 1, " -- COMMAND [ARG]...");
    return usage;
  }
};

int dispatch(std::vector<std::string> words) {
  if (!words.empty() && words[0] == kBuildStepCommand) return build_step({words.begin() + 1, words.end()});
  CLI::App app{"Misfire makes a CUDA driver fail on purpose, and tells you what a program did about it.",
               "misfire"};
  app.formatter(std::make_shared<Formatter>());
  app.set_version_flag("--version", "misfire " MISFIRE_VERSION_STRING);
  app.require_subcommand(0, 1);
  const auto add_command = [&](const char* name, const char* help, Text examples) -> CLI::App& {
    return *app.add_subcommand(name, help)->footer(examples);
  };

  const CLI::App& build_app =
      add_command("build", "Run a build so that its CUDA programs can run on the fake", kBuildExamples);

  RunOptions run_options;
  CLI::App& run_app = add_command("run", "Run a program once, with the faults that you choose",
                                  std::string{kRuleSyntax} + kRunExamples);
  ProgramArguments run_arguments{run_app, run_options.program, "Stop the program after this long, as a hang"};
  run_app.add_option("--trace", run_options.trace_file, "Record every call, as JSON Lines")
      ->type_name("FILE");

  SweepOptions sweep_options;
  CLI::App& sweep_app =
      add_command("sweep", "Fail a program's CUDA calls in turn, and report what it does wrong",
                  std::string{kRuleSyntax} + kSweepExamples);
  ProgramArguments sweep_arguments{sweep_app, sweep_options.program,
                                   "A longer run is a hang; by default 10 times the clean run, plus 4s"};
  add_sweep_options(sweep_app, sweep_options);

  std::string input;
  CLI::App& plan_app = add_command("plan", "Print a plan made from another file",
                                   "Example:\n  misfire plan --from-trace night.jsonl > night.plan");
  CLI::Option* from_trace =
      plan_app.add_option("--from-trace", input, "Reproduce the failures in a trace")->type_name("FILE");
  plan_app.add_option("--from-faultinj", input, "Convert the JSON of the spark-rapids fault injector")
      ->type_name("FILE");
  plan_app.require_option(1);

  std::vector<std::string> inputs;
  ReportOptions merge_options;
  CLI::App& merge_app = add_command("merge", "Join the JSON reports of a sweep's shards",
                                    "Example:\n  misfire merge shard*.json --report sweep.html");
  merge_app.add_option("REPORT.json", inputs, "The reports to join")->required()->type_name("");
  add_report_options(merge_app, merge_options);

  CLI::App& perfetto_app = add_command("perfetto", "Print a trace as JSON for ui.perfetto.dev",
                                       "Example:\n  misfire perfetto night.jsonl > night.json");
  perfetto_app.add_option("TRACE", input, "A file from run --trace")->required()->type_name("");
  const CLI::App& doctor_app =
      add_command("doctor", "Say which driver, devices and drop-in are found", "Example:\n  misfire doctor");
  app.footer(kMainExamples);

  if (!words.empty() && !words[0].starts_with('-') &&
      app.get_subcommands([&](const CLI::App* each) { return each->get_name() == words[0]; }).empty()) {
    throw Failure{"unknown command '" + words[0] +
                  "'; it is one of build, run, sweep, plan, merge, perfetto and doctor"};
  }

  // The program's arguments are its own, whatever they look like.
  std::vector<std::string> command;
  if (const auto dashes = std::find(words.begin(), words.end(), "--");
      dashes != words.end() && (words[0] == "build" || words[0] == "run" || words[0] == "sweep")) {
    command.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    const bool lacks_program =
        command.empty() && build_app.count() + run_app.count() + sweep_app.count() != 0;
    throw Failure{error.what() + std::string{lacks_program ? "; the program goes after --" : "; see --help"}};
  }

  if (build_app) return build(command);
  if (run_app) {
    run_arguments.complete(std::move(command));
    return run(run_options);
  }
  if (sweep_app) {
    sweep_arguments.complete(std::move(command));
    // Runs that share a GPU could take memory from each other.
    if (sweep_app.count("--jobs") == 0 && !sweep_options.program.uses_real_driver)
      sweep_options.jobs = misfire::detail::usable_processors();
    return sweep(sweep_options);
  }
  if (plan_app) return print(*from_trace ? plan_from_trace(input) : plan_from_faultinj(input));
  if (merge_app) return merge(inputs, merge_options);
  if (perfetto_app) return print(perfetto_from_trace(input));
  if (doctor_app) return doctor();
  std::cerr << app.help();
  return Failure::kOwn;
}

}  // namespace
}  // namespace misfire::cli

int main(int count, char** words) {
  using misfire::cli::Failure;
  misfire::cli::reserve_standard_descriptors();
  try {
    return misfire::cli::dispatch({words + 1, words + count});
  } catch (const std::exception& error) {
    std::cerr << "misfire: " << error.what() << '\n';
    const auto* failure = dynamic_cast<const Failure*>(&error);
    return failure != nullptr ? failure->status() : Failure::kOwn;
  }
}
