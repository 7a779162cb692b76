#include "rig.h"

#include <misfire/result_code.h>

namespace misfire::model {
namespace {

const Rule& rule_for(ScenarioFault::Target target) {
  static const Rule kCalls = parse_rule(
                                 "cuMem*,cuStream*,cuEvent*,cuLaunch*,cuModule*,cuFunc*,cuPointer*,"
                                 "cuCtxSynchronize,cuCtxRecordEvent")
                                 .value();
  static const Rule kBindings = parse_rule("cuCtxSetCurrent,cuCtxPushCurrent").value();
  return target == ScenarioFault::Target::call ? kCalls : kBindings;
}

const Exchange* call_met_by(const ScenarioFault& fault, const Transcript& transcript) {
  unsigned passed = 0;
  for (const Exchange& exchange : transcript.exchanges()) {
    if (exchange.step == Step::host_memory || !rule_for(fault.target).covers(exchange.entry)) continue;
    if (passed++ == fault.skip) return &exchange;
  }
  return nullptr;
}

}  // namespace

class Rig::Witness final : public Layer {
 public:
  explicit Witness(Rig& rig) : Layer{rig.injector_.driver()}, rig_{rig} {}

  CUresult handle(Call& call) override {
    Exchange exchange{step_of(call.entry), call.entry};
    if (exchange.step == Step::free) {
      exchange.address = call.bits(0).value_or(0);
      watch({exchange.address, 1}, "freed");
    }
    exchange.code = next().invoke(call);
    exchange.injected = call.injected;
    if (exchange.code == CUDA_SUCCESS && exchange.step == Step::allocate) {
      exchange.address = rig_.allocations_.emplace_back(call.bits(0).value_or(0));
    } else if (exchange.code == CUDA_SUCCESS && exchange.step == Step::free) {
      std::erase(rig_.allocations_, exchange.address);
    }
    rig_.transcript.append(exchange);
    return exchange.code;
  }

  void block_taken(const PoolBlock& block) noexcept override {
    rig_.transcript.taken = block.address;
    watch(block, "handed out");
    Layer::block_taken(block);
  }
  void block_returned(const PoolBlock& block) noexcept override {
    watch(block, "opened to reuse");
    Layer::block_returned(block);
  }

 private:
  /// The model decides whether a stream's order may be relied on, since it checks every take's address.
  void watch(const PoolBlock& block, const char* act) {
    if (!block.ordered_by && rig_.fake_.is_in_use(block.address, block.bytes)) rig_.unsafe_act_ = act;
  }

  Rig& rig_;
};

Rig::Rig()
    : fake_{{.on_message = [](std::string_view) {}}},
      injector_{fake_.driver()},
      driver_{Layer::stack(std::make_shared<Witness>(*this))} {
  fake_.register_kernel(kKernelName, [](KernelLaunch& launch) {
    launch.write<std::uint8_t>(launch.parameter<CUdeviceptr>(0), 1)[0] = 1;
  });
}

void Rig::arm(const std::array<ScenarioFault, 2>& faults, bool may_refuse_host_memory) {
  for (const ScenarioFault& fault : faults) {
    if (fault.target == ScenarioFault::Target::host_memory) {
      refuses_host_memory_ = may_refuse_host_memory;
    } else if (fault.target != ScenarioFault::Target::none) {
      injector_.add(rule_for(fault.target).when(fault.skip + 1U).error(fault.code).effect(fault.effect));
      armed_.push_back(fault);
    }
  }
}

std::size_t Rig::disarm() {
  refuses_host_memory_ = false;
  if (armed_.empty()) return 0;
  std::size_t fired = 0;
  for (const ScenarioFault& fault : armed_) {
    const Exchange* const call = call_met_by(fault, transcript);
    if (call == nullptr) continue;
    // A dead device fires no rule, and a call's own failure stands unless the rule comes before it.
    const bool excused =
        call->injected == CUDA_SUCCESS &&
        (fault.effect == Effect::before ? is_sticky(call->code) : call->code != CUDA_SUCCESS);
    if (excused) continue;
    agree("the injected code", call->injected, fault.code);
    ++fired;
    if (call->step == Step::load && fault.effect == Effect::after) ++orphaned_modules_;
  }
  agree("faults fired", injector_.injections().size(), fired);
  injector_.clear();
  armed_.clear();
  return fired;
}

void Rig::fail_teardown() { injector_.add(Rule{Entry::cuCtxDestroy}.also(Entry::cuDevicePrimaryCtxRelease)); }

void Rig::check_memory_safety() const {
  for (const Finding& finding : fake_.findings()) {
    // Scenarios are free to use one buffer on two streams at once, or without filling it.
    if (finding.kind != FindingKind::race && finding.kind != FindingKind::uninitialized_read)
      throw Disagreement{to_string(finding)};
  }
  if (unsafe_act_ != nullptr)
    throw Disagreement{std::string{"a block was "} + unsafe_act_ + " under queued work"};
}

void* Rig::do_allocate(std::size_t bytes, std::size_t alignment) {
  if (!refuses_host_memory_) return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  transcript.append({Step::host_memory});
  throw std::bad_alloc{};
}

void Rig::do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) {
  std::pmr::new_delete_resource()->deallocate(memory, bytes, alignment);
}

}  // namespace misfire::model
