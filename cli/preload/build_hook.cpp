// What `misfire build` preloads into every process of a build. Before the main of nvcc or of a linker, it
// hands the command line to `misfire build-step`, which starts the same program anew. Builds name these tools
// by absolute paths, so a wrapper on a search path would not see them. It needs only the C library.
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "rebuild/build_tools.h"

namespace misfire::cli {
namespace {

// The C library gives a constructor the arguments of main.
[[gnu::constructor]] void hand_over(int count, char** words) {
  char* const command = std::getenv(kCommandVariable);
  if (command == nullptr || count < 1 || tool_named(words[0]) == BuildTool::other) return;
  const char* const started = std::getenv(kStartedVariable);
  if (started != nullptr && std::strtol(started, nullptr, 10) == getpid()) return;

  std::array<char, PATH_MAX> program{};
  auto* step = static_cast<const char**>(std::calloc(static_cast<std::size_t>(count) + 4, sizeof(char*)));
  if (step != nullptr && readlink("/proc/self/exe", program.data(), program.size() - 1) > 0) {
    step[0] = command;
    step[1] = kBuildStepCommand;
    step[2] = program.data();
    for (int index = 0; index < count; ++index) step[index + 3] = words[index];
    execv(command, const_cast<char**>(step));
  }
  std::perror("misfire: cannot start a step of the build");
  _exit(125);
}

}  // namespace
}  // namespace misfire::cli
