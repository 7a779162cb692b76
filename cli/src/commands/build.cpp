// misfire build, and the step through which each of its compiles and links goes.
#include "base/files.h"
#include "base/temporary_folder.h"
#include "commands/commands.h"
#include "launch/child.h"
#include "launch/environment.h"
#include "launch/interruption.h"
#include "launch/libraries.h"
#include "rebuild/build_tools.h"
#include "rebuild/compile_line.h"
#include "rebuild/link_line.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

namespace misfire::cli {
namespace {

class BuildStep {
 public:
  explicit BuildStep(const Arguments& words)
      : program_{words.at(0)}, name_{words.at(1)}, arguments_(words.begin() + 2, words.end()) {}

  /// Becomes the tool, or else gives the status.
  int run() && { return tool_named(name_.c_str()) == BuildTool::nvcc ? compile() : link(); }

 private:
  static void note_use_of_cuda() {
    if (const char* file = std::getenv(kIdleFileVariable)) unlink(file);
  }

  static Arguments flags_in(const char* variable) {
    const char* flags = std::getenv(variable);
    return split_arguments(flags != nullptr ? flags : "");
  }

  [[noreturn]] void start(Arguments arguments) const {
    arguments.insert(arguments.begin(), name_);
    setenv(kStartedVariable, std::to_string(getpid()).c_str(), 1);
    execv(program_.c_str(), pointers_to(arguments).data());
    throw Failure{"cannot run " + program_ + ": " + std::strerror(errno), Failure::kCannotStart};
  }

  [[nodiscard]] bool succeeds_with(const Arguments& arguments) const {
    const pid_t child = fork();
    if (child == 0) start(arguments);
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0;
  }

  int compile() {
    note_use_of_cuda();
    Arguments all = flags_in("NVCC_PREPEND_FLAGS");
    all.insert(all.end(), arguments_.begin(), arguments_.end());
    std::ranges::move(flags_in("NVCC_APPEND_FLAGS"), std::back_inserter(all));
    // Findings name source lines. It changes no code, and a later -g0 for the host compiler undoes it.
    arguments_.insert(arguments_.begin(), "-g");
    const std::optional<MissingPtx> missing = missing_ptx(all);
    if (!missing) start(arguments_);
    Arguments with_ptx = arguments_;
    with_ptx.insert(with_ptx.begin(), missing->option);
    if (!missing->is_guess) start(with_ptx);
    if (succeeds_with(with_ptx)) return 0;
    std::cerr << "misfire: that failed with " << missing->option
              << ", which the fake needs to run these kernels; trying again without it\n";
    start(arguments_);
  }

  [[noreturn]] int link() const {
    const Arguments expanded = with_response_files(arguments_);
    const auto names_cudart = [](const std::string& argument) {
      return argument.find("cudart") != std::string::npos;
    };
    if (std::ranges::any_of(expanded, names_cudart)) note_use_of_cuda();
    const std::optional<Arguments> changed = with_shared_cudart(expanded);
    if (!changed || expanded == arguments_) start(changed.value_or(arguments_));
    // They came in a file, and may be too many for a command line. The folder goes when the build ends.
    const char* idle_file = std::getenv(kIdleFileVariable);
    const std::string file =
        make_folder(std::filesystem::path{idle_file != nullptr ? idle_file : ""}.parent_path()) / "arguments";
    write_file(file, joined_arguments(*changed));
    start({'@' + file});
  }

  std::string program_;
  std::string name_;
  Arguments arguments_;
};

}  // namespace

int build(const std::vector<std::string>& command) {
  if (command.empty()) throw Failure{"name the build command after --, as in: misfire build -- make"};
  const TemporaryFolder folder;
  const std::filesystem::path idle_file = folder.path() / "idle";
  write_file(idle_file, {});

  Environment environment;
  environment.preload(link_library(kBuildHookLibrary, folder.path()), folder.path());
  environment.set(kCommandVariable, std::filesystem::read_symlink("/proc/self/exe").string());
  environment.set(kIdleFileVariable, idle_file.string());
  // It would give out objects that were compiled without the added options, and keep those that have them.
  environment.set("CCACHE_DISABLE", "1");
  take_charge_of_children();
  const Exit exit = run_child({.command = command, .environment = environment.variables()});
  if (exit.kind == Exit::Kind::signalled) return 128 + exit.number;
  if (exit.number == 0 && std::filesystem::exists(idle_file))
    std::cerr << "misfire: the build did not run nvcc or link cudart; if it was up to date, clean it and "
                 "build again\n";
  return exit.number;
}

int build_step(const std::vector<std::string>& words) {
  if (words.size() < 2) throw Failure{std::string{kBuildStepCommand} + " is for misfire build's own use"};
  return BuildStep{words}.run();
}

}  // namespace misfire::cli
