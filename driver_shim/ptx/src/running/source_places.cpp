#include "running/code.h"

#include <algorithm>
#include <functional>

namespace misfire::ptx {

std::string place_of(const Code& code, const Instruction& instruction) {
  for (const Routine& routine : code.routines) {
    const Instruction* const first = routine.instructions.data();
    if (std::less{}(&instruction, first) || !std::less{}(&instruction, first + routine.instructions.size()))
      continue;
    const auto after =
        std::ranges::upper_bound(routine.origins, instruction.line, {}, &Routine::Origin::ptx_line);
    if (after != routine.origins.begin() && !std::prev(after)->place.empty()) return std::prev(after)->place;
  }
  return "PTX line " + std::to_string(instruction.line);
}

}  // namespace misfire::ptx
