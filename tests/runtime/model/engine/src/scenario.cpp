#include <misfire/model/scenario.h>
#include <misfire/result_code.h>

#include <algorithm>
#include <ostream>
#include <random>

namespace misfire::model {
namespace {

struct ActionFacts {
  std::string_view name;
  unsigned weight;
};

constexpr std::array<ActionFacts, kActionCount> kActions{{
    {"synchronize", 1},   {"take", 7},          {"take_for_stream", 5},
    {"take_pinned", 3},   {"return_buffer", 8}, {"return_pinned", 3},
    {"trim", 1},          {"allocate", 1},      {"free", 1},
    {"work", 5},          {"copy_pinned", 3},   {"hold", 3},
    {"end_guard", 3},     {"submit", 3},        {"end_execution", 3},
    {"create_stream", 1}, {"drop_stream", 1},   {"wait_for_stream", 2},
    {"create_event", 2},  {"record", 2},        {"use_event", 3},
    {"stage", 2},         {"load_module", 1},   {"borrow_stream", 2},
    {"foreign_work", 3},  {"foreign_wait", 2},  {"hand_over", 2},
}};

Action decode_action(unsigned gene) {
  for (unsigned index = 0;; index = (index + 1) % kActionCount) {
    if (gene < kActions[index].weight) return static_cast<Action>(index);
    gene -= kActions[index].weight;
  }
}

/// Most faults poison, and little happens after that, so they are rare.
constexpr unsigned kFirstFaultyGene = 216;

ScenarioFault decode_fault(unsigned gene) {
  using enum ScenarioFault::Target;
  constexpr std::array kTargets{call, call, call, call, call, call, binding, host_memory};
  constexpr std::array kEffects{Effect::before, Effect::after, Effect::deferred, Effect::before};
  constexpr std::array kCodes{CUDA_ERROR_UNKNOWN, CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY,
                              CUDA_ERROR_INVALID_PTX, CUDA_ERROR_ILLEGAL_ADDRESS};
  ScenarioFault fault{
      .target = kTargets[gene % 8], .effect = kEffects[gene / 8 % 4], .code = kCodes[gene / 32 % 5]};
  // The context stack is the caller's: a push that took effect and failed would leave it unbalanced.
  if (fault.target == binding) fault.effect = Effect::before;
  return fault;
}

}  // namespace

Setup decode_setup(std::uint8_t gene) {
  const unsigned flags = gene / 3U;
  return {.ownership = static_cast<Setup::Ownership>(gene % 3),
          .strict = flags % 4 == 3,
          .first_fit = (flags & 4) != 0,
          .default_limits = flags / 8 % 4 == 3,
          .teardown_fails = flags >= 64};
}

Operation decode_operation(const OperationGenes& genes) {
  Operation operation{decode_action(genes[0]), genes[1], genes[2], genes[3]};
  if (genes[4] < kFirstFaultyGene) return operation;
  constexpr std::array<std::uint8_t, 10> kSkips{0, 0, 0, 0, 0, 1, 1, 2, 3, 5};
  const unsigned placing = genes[4] - kFirstFaultyGene;
  auto& [first, second] = operation.faults;
  first = decode_fault(genes[5]);
  first.skip = kSkips[placing % kSkips.size()];
  // The second comes one or two calls later: at the recovery wait, the retry or a release.
  if (const unsigned share = placing / kSkips.size(); share >= 2) {
    second = decode_fault((genes[5] * 7U + genes[3]) % 256);
    second.skip = static_cast<std::uint8_t>(first.skip + share - 1);
  }
  return operation;
}

Scenario decode_scenario(std::span<const std::uint8_t> genes) {
  if (genes.empty()) return {};
  Scenario scenario{decode_setup(genes.front())};
  OperationGenes next;
  for (genes = genes.subspan(1); genes.size() >= next.size(); genes = genes.subspan(next.size())) {
    std::copy_n(genes.begin(), next.size(), next.begin());
    scenario.operations.push_back(decode_operation(next));
  }
  return scenario;
}

Scenario random_scenario(std::uint64_t seed, std::size_t operations) {
  std::mt19937_64 random{seed};
  std::vector<std::uint8_t> genes(1 + operations * sizeof(OperationGenes));
  for (std::uint8_t& gene : genes) gene = static_cast<std::uint8_t>(random());
  return decode_scenario(genes);
}

std::ostream& operator<<(std::ostream& out, const ScenarioFault& fault) {
  if (fault.target == ScenarioFault::Target::none) return out;
  if (fault.target == ScenarioFault::Target::host_memory) return out << " [no host memory]";
  return out << (fault.target == ScenarioFault::Target::call ? " [call " : " [binding ") << fault.skip + 1
             << ": " << result_name(fault.code) << ", " << to_string(fault.effect) << ']';
}

std::ostream& operator<<(std::ostream& out, const Setup& setup) {
  constexpr std::array kOwnerships{"owned", "borrowed", "borrowed twice"};
  return out << kOwnerships[static_cast<std::size_t>(setup.ownership)] << (setup.strict ? ", strict" : "")
             << (setup.first_fit ? ", first fit" : "") << (setup.default_limits ? ", default limits" : "")
             << (setup.teardown_fails ? ", teardown fails" : "");
}

std::ostream& operator<<(std::ostream& out, const Operation& operation) {
  return out << kActions[static_cast<std::size_t>(operation.action)].name << '(' << +operation.subject << ", "
             << +operation.stream << ", " << +operation.variant << ')' << operation.faults[0]
             << operation.faults[1];
}

Coverage& Coverage::operator+=(const Coverage& other) {
  operations += other.operations;
  faults_fired += other.faults_fired;
  compound_errors += other.compound_errors;
  sink_errors += other.sink_errors;
  hits += other.hits;
  evictions += other.evictions;
  quarantined_buffers += other.quarantined_buffers;
  poisoned_contexts += other.poisoned_contexts;
  markers_seen += other.markers_seen;
  return *this;
}

std::ostream& operator<<(std::ostream& out, const Coverage& coverage) {
  return out << coverage.operations << " operations, " << coverage.faults_fired << " faults fired, "
             << coverage.compound_errors << " compound errors, " << coverage.sink_errors << " sink errors, "
             << coverage.hits << " hits, " << coverage.evictions << " evictions, "
             << coverage.quarantined_buffers << " quarantined buffers, " << coverage.poisoned_contexts
             << " poisoned contexts, " << coverage.markers_seen << " markers seen";
}

}  // namespace misfire::model
