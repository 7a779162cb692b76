#include "loading/checks/space_limits.h"

#include <unordered_set>

namespace misfire::ptx {
namespace {

constexpr std::size_t kConstantLimit = 64 << 10;
/// The driver's compiler allows all that a block can have, where ptxas stops at 48 KiB.
constexpr std::size_t kStaticSharedLimit = 227 << 10;

void check_constants(const Outline& outline, std::span<const Usage> usages) {
  std::size_t bytes = 0;
  const auto add = [&bytes](std::size_t more, std::uint32_t line) {
    bytes += more;
    if (bytes <= kConstantLimit) return;
    refuse(line, "the constants take " + std::to_string(bytes) + " bytes, and the limit is " +
                     std::to_string(kConstantLimit));
  };
  for (const Variable& variable : outline.variables) {
    if (variable.space == Space::constant && variable.linkage != Linkage::external)
      add(variable.size, variable.line);
  }
  for (std::size_t index = 0; const Usage& usage : usages)
    add(usage.constant_bytes, outline.functions[index++].line);
}

/// Adds up the shared memory of a kernel and of all that it calls.
class SharedMemoryCount {
 public:
  SharedMemoryCount(const Outline& outline, std::span<const Usage> usages) {
    // Many kernels that share many functions would take quadratic time. Past this budget it counts too
    // little.
    constexpr std::size_t kVisitsPerName = 16;
    for (std::size_t index = 0; const Usage& usage : usages) {
      by_name_.emplace(outline.functions[index++].name, &usage);
      visits_left_ += usage.used.size() * kVisitsPerName;
    }
  }

  std::size_t of(const Usage& kernel) {
    std::size_t bytes = kernel.shared_bytes;
    std::unordered_set<const void*> seen;
    for (std::vector<const Usage*> pending{&kernel}; !pending.empty();) {
      const Usage& usage = *pending.back();
      pending.pop_back();
      if (usage.used.size() > visits_left_) break;
      visits_left_ -= usage.used.size();
      for (const Meaning& meaning : usage.used) {
        if (meaning.variable != nullptr) {
          if (meaning.variable->linkage != Linkage::external && seen.insert(meaning.variable).second)
            bytes += meaning.size;
        } else if (const Usage* callee = callee_of(*meaning.function);
                   callee != nullptr && seen.insert(callee).second) {
          bytes += callee->shared_bytes;
          pending.push_back(callee);
        }
      }
    }
    return bytes;
  }

 private:
  [[nodiscard]] const Usage* callee_of(const Function& function) const {
    const auto found = by_name_.find(function.name);
    return function.is_kernel || found == by_name_.end() ? nullptr : found->second;
  }

  std::unordered_map<std::string_view, const Usage*> by_name_;
  std::size_t visits_left_ = 0;
};

}  // namespace

void check_space_limits(const Outline& outline, std::span<const Usage> usages) {
  check_constants(outline, usages);
  SharedMemoryCount count{outline, usages};
  for (std::size_t index = 0; const Function& function : outline.functions) {
    const Usage& usage = usages[index++];
    if (!function.is_kernel) continue;
    if (const std::size_t bytes = count.of(usage); bytes > kStaticSharedLimit) {
      refuse(function.line, quoted(function.name) + " has " + std::to_string(bytes) +
                                " bytes of static shared memory, and the limit is " +
                                std::to_string(kStaticSharedLimit));
    }
  }
}

}  // namespace misfire::ptx
