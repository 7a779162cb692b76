#include <misfire/ptx/check.h>

#include "loading/checks/features.h"
#include "loading/checks/space_limits.h"

#include <algorithm>
#include <unordered_set>
#include <variant>

namespace misfire::ptx {
namespace {

bool have_same_sizes(std::span<const Variable> some, std::span<const Variable> others) {
  return std::ranges::equal(some, others, {}, &Variable::size, &Variable::size);
}

void check_kernel_directives(const Outline& outline, const Function& kernel) {
  constexpr std::size_t kSmallParameterBytes = 4352;
  const auto fail = [&](const char* why) { refuse(kernel.line, quoted(kernel.name) + why); };
  if (kernel.parameter_bytes > kSmallParameterBytes)
    require_header(outline, {81, 70}, "a list of parameters over 4352 bytes", kernel.line);
  if (kernel.most_threads && kernel.required_threads) fail(" cannot have both .maxntid and .reqntid");
  for (const auto& threads : {kernel.most_threads, kernel.required_threads}) {
    if (threads && std::ranges::count(*threads, 0U) != 0) fail(" allows no threads in a block");
  }
  const Function::Clusters& clusters = kernel.clusters;
  if (clusters.required_blocks) require_header(outline, {78, 90}, ".reqnctapercluster", kernel.line);
  if (clusters.most_blocks) require_header(outline, {78, 90}, ".maxclusterrank", kernel.line);
  if (clusters.are_explicit) require_header(outline, {78, 90}, ".explicitcluster", kernel.line);
  if (clusters.required_blocks && clusters.most_blocks)
    fail(" cannot have both .reqnctapercluster and .maxclusterrank");
}

class ModuleCheck {
 public:
  explicit ModuleCheck(const Outline& outline) : outline_{outline} {}

  /// A name means nothing before it is declared, so this goes through the text in order.
  void run() {
    check_header(outline_);
    std::vector<std::pair<const char*, std::variant<const Variable*, const Function*>>> declarations;
    const auto add = [&](const auto& each) { declarations.emplace_back(each.name.data(), &each); };
    std::ranges::for_each(outline_.variables, add);
    std::ranges::for_each(outline_.declared, add);
    std::ranges::for_each(outline_.functions, add);
    std::sort(declarations.begin(), declarations.end());
    for (const auto& declaration : declarations)
      std::visit([this](const auto* each) { declare(*each); }, declaration.second);
    check_space_limits(outline_, usages_);
  }

 private:
  void declare(const Variable& variable) {
    check_variable(outline_, variable);
    // The driver takes a register here, although ptxas does not. Before ISA 3.0, both took local memory.
    if (variable.space == Space::param || (variable.space == Space::local && outline_.version >= 30))
      refuse(variable.line, quoted(variable.name) + " is in a state space that only a function can use");
    for (const Relocation& relocation : variable.relocations) {
      if (scopes_.find(relocation.symbol) == nullptr)
        refuse(variable.line, quoted(relocation.symbol) + " is not declared");
    }
    Meaning meaning = Meaning::of(variable);
    meaning.variable = &variable;
    Meaning* known = scopes_.find(variable.name);
    if (known == nullptr || known->variable == nullptr ||
        (known->variable->linkage != Linkage::external && variable.linkage != Linkage::external)) {
      scopes_.declare(variable.name, meaning, variable.line);
    } else if (variable.linkage != Linkage::external) {
      *known = meaning;
    }
  }

  void declare(const Function& function) {
    const Meaning* known = scopes_.find(function.name);
    if (known == nullptr || known->function == nullptr) {
      scopes_.declare(function.name, {.kind = Meaning::Kind::function, .function = &function}, function.line);
    } else if (!have_same_sizes(known->function->parameters, function.parameters) ||
               !have_same_sizes(known->function->results, function.results)) {
      refuse(function.line, quoted(function.name) + " differs from its earlier declaration");
    }
    if (function.body_line == 0) return;
    if (function.linkage == Linkage::external)
      refuse(function.line, quoted(function.name) + " is external, and so cannot have a body");
    if (!defined_.insert(function.name).second)
      refuse(function.line, quoted(function.name) + " is defined twice");
    if (function.is_kernel) check_kernel_directives(outline_, function);
    usages_.push_back(bodies_.check(function));
  }

  const Outline& outline_;
  Scopes scopes_;
  BodyCheck bodies_{outline_, scopes_};
  std::unordered_set<std::string_view> defined_;
  std::vector<Usage> usages_;
};

}  // namespace

Result<void> check(const Outline& outline) {
  if (outline.is_newer_than_known()) return {};
  try {
    ModuleCheck{outline}.run();
    return {};
  } catch (Error& error) {
    return tl::unexpected{std::move(error)};
  }
}

}  // namespace misfire::ptx
