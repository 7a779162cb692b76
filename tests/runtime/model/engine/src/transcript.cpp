#include "transcript.h"

#include <array>

namespace misfire::model {
namespace {

struct StepPrefix {
  Step step;
  std::string_view prefix;
};

constexpr StepPrefix kStepPrefixes[] = {
    {Step::bind, "cuCtxSetCurrent"},
    {Step::bind, "cuCtxGetCurrent"},
    {Step::bind, "cuCtxPushCurrent"},
    {Step::bind, "cuCtxPopCurrent"},
    {Step::allocate, "cuMemAlloc"},
    {Step::allocate, "cuMemHostAlloc"},
    {Step::free, "cuMemFree"},
    {Step::submit, "cuLaunchKernel"},
    {Step::submit, "cuMemset"},
    {Step::submit, "cuMemcpy"},
    {Step::wait_context, "cuCtxSynchronize"},
    {Step::wait_stream, "cuStreamSynchronize"},
    {Step::query_stream, "cuStreamQuery"},
    {Step::create_stream, "cuStreamCreate"},
    {Step::destroy_stream, "cuStreamDestroy"},
    {Step::create_event, "cuEventCreate"},
    {Step::destroy_event, "cuEventDestroy"},
    {Step::record, "cuEventRecord"},
    {Step::follow, "cuStreamWaitEvent"},
    {Step::wait_event, "cuEventSynchronize"},
    {Step::query_event, "cuEventQuery"},
    {Step::elapsed_time, "cuEventElapsedTime"},
    {Step::load, "cuModuleLoad"},
    {Step::unload, "cuModuleUnload"},
    {Step::record_context, "cuCtxRecordEvent"},
    {Step::look_up, "cuModuleGetFunction"},
    {Step::look_up, "cuFuncGetParamInfo"},
    {Step::look_up, "cuPointerGetAttributes"},
    {Step::look_up, "cuStreamGetCtx"},
    {Step::look_up, "cuStreamIsCapturing"},
};

std::string_view prefix_of(Step step) {
  for (const StepPrefix& known : kStepPrefixes) {
    if (known.step == step) return known.prefix;
  }
  return "another call";
}

}  // namespace

Step step_of(Entry entry) {
  static const auto kSteps = [] {
    std::array<Step, kEntryCount> steps{};
    steps.fill(Step::other);
    for (const EntryInfo& facts : all_entries()) {
      for (const StepPrefix& known : kStepPrefixes) {
        if (facts.name.starts_with(known.prefix)) steps[index_of(facts.entry)] = known.step;
      }
    }
    return steps;
  }();
  return kSteps[index_of(entry)];
}

Outcome Exchange::outcome() const {
  if (step == Step::host_memory) return plain_failure(ErrorKind::host_allocation_failed);
  if (code == CUDA_SUCCESS || code == CUDA_ERROR_NOT_READY) return {};
  // That is how the list of parameters ends.
  if (entry == Entry::cuFuncGetParamInfo && code == CUDA_ERROR_INVALID_VALUE) return {};
  return driver_failure(info(entry).name, code);
}

std::string describe(const Exchange& exchange) {
  if (exchange.step == Step::host_memory) return "(no host memory)";
  std::string text{info(exchange.entry).name};
  if (exchange.address != 0) text += '(' + std::to_string(exchange.address) + ')';
  if (exchange.code != CUDA_SUCCESS) text += '=' + std::to_string(exchange.code);
  return text;
}

const Exchange* Transcript::peek() {
  for (; next_ < exchanges_.size(); ++next_) {
    const Exchange& exchange = exchanges_[next_];
    if (exchange.step != Step::bind || exchange.code != CUDA_SUCCESS) return &exchange;
  }
  return nullptr;
}

Exchange Transcript::expect(Step step) {
  const Exchange* const next = peek();
  if (next == nullptr || next->step != step) {
    throw Disagreement{"the model expects " + std::string{prefix_of(step)} + ": the runtime called " +
                       (next != nullptr ? describe(*next) : "nothing")};
  }
  return exchanges_[next_++];
}

Outcome Transcript::refusal(Step step) {
  const Exchange* const next = peek();
  return next != nullptr && next->step == step ? exchanges_[next_++].outcome() : Outcome{};
}

void Transcript::expect_end() {
  if (const Exchange* const next = peek()) {
    throw Disagreement{"the model expects no more calls: the runtime called " + describe(*next)};
  }
}

void Transcript::clear() {
  exchanges_.clear();
  next_ = 0;
  taken = 0;
}

}  // namespace misfire::model
