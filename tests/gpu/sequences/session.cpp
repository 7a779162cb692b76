#include "session.h"

namespace misfire::sequences {
namespace {

Value per_thread_stream() { return Value::of(CU_STREAM_PER_THREAD, "CU_STREAM_PER_THREAD"); }

}  // namespace

Session::Session(const Bench& bench, std::function<void(Answer)> on_answer)
    : Transcript{bench.cu, std::move(on_answer)}, bench_{bench} {
  for (std::size_t index = 0; index < contexts.size(); ++index) {
    const BenchContext& given = bench.contexts[index];
    const std::string name{Bench::kNames[index]};
    Context& context = contexts[index];
    context.handle = Value::of(given.handle, name + ".context");
    context.store = Value::of(given.store, name + ".store_kernel");
    context.nothing = Value::of(given.nothing, name + ".nothing");
    context.legacy = &streams.emplace_back(Stream{{nullptr, &context, false}});
    context.per_thread = &streams.emplace_back(Stream{{per_thread_stream(), &context, false}});
  }
  stack = {contexts.data()};
}

Answer Session::run(const Sequence& sequence) {
  for (const Step& step : sequence) {
    const std::size_t failures = failure_count();
    choices_ = step.choices;
    step.kind->run(*this);
    if (failure_count() != failures) ask_for_capture_status();
  }
  try {
    clean_up();
  } catch (const CallFailure& failure) {
    return {Answer::kCleanUpFailed, failure.code};
  }
  return {Answer::kFinished};
}

unsigned Session::choose(std::size_t count) {
  if (choices_.empty()) return 0;
  const std::uint8_t choice = choices_.front();
  choices_ = choices_.subspan(1);
  return static_cast<unsigned>(choice % count);
}

StreamArgument Session::legacy_stream() const {
  return {nullptr, current() != nullptr ? current()->legacy : nullptr};
}

StreamArgument Session::choose_stream() {
  std::vector<StreamArgument> options;
  for (Stream& stream : streams) {
    if (stream.is_alive) options.insert(options.end(), 3, {stream.handle, &stream});
  }
  options.insert(options.end(), 2,
                 {per_thread_stream(), current() != nullptr ? current()->per_thread : nullptr});
  options.push_back(legacy_stream());
  options.push_back({Value::of(CU_STREAM_LEGACY, "CU_STREAM_LEGACY"), legacy_stream().stream});
  return options[choose(options.size())];
}

/// Shows at once whether a failed call has invalidated a capture.
void Session::ask_for_capture_status() {
  for (Stream& stream : streams) {
    if (!stream.is_capturing() || !stream.began_capture || stream.capture->is_invalidated) continue;
    if (!stream.is_alive && stream.context != current()) continue;
    const Reply reply = call(Entry::cuStreamIsCapturing, {stream.handle, output()});
    stream.capture->is_invalidated = reply && reply.outputs[0].bits == CU_STREAM_CAPTURE_STATUS_INVALIDATED;
  }
}

void Session::end_captures() {
  const Driver& cu = bench_.cu;
  for (const Stream& stream : streams) {
    if (!stream.is_capturing() || !stream.began_capture) continue;
    require(cu.cuCtxSetCurrent(stream.context->handle.as<CUcontext>()), "use a context");
    CUgraph graph = nullptr;
    if (cu.cuStreamEndCapture(stream.handle.as<CUstream>(), &graph) == CUDA_SUCCESS) {
      require(cu.cuGraphDestroy(graph), "destroy a graph");
    }
  }
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  require(cu.cuThreadExchangeStreamCaptureMode(&mode), "restore the capture mode");
}

void Session::release_objects() {
  const Driver& cu = bench_.cu;
  const auto release_all = [](const auto& objects, const auto& release) {
    for (const auto& object : objects) {
      if (object.is_alive) require(release(object), "release " + object.handle.text);
    }
  };
  release_all(executables,
              [&](const Object& one) { return cu.cuGraphExecDestroy(one.handle.as<CUgraphExec>()); });
  release_all(graphs, [&](const Object& one) { return cu.cuGraphDestroy(one.handle.as<CUgraph>()); });
  release_all(events, [&](const Object& one) { return cu.cuEventDestroy(one.handle.as<CUevent>()); });
  release_all(buffers, [&](const Buffer& one) {
    return one.kind == MemoryKind::pinned ? cu.cuMemFreeHost(one.handle.as<void*>())
                                          : cu.cuMemFree(one.handle.bits);
  });
  release_all(pools, [&](const Object& one) { return cu.cuMemPoolDestroy(one.handle.as<CUmemoryPool>()); });
  release_all(streams, [&](const Object& one) { return cu.cuStreamDestroy(one.handle.as<CUstream>()); });
}

void Session::clean_up() {
  const Driver& cu = bench_.cu;
  end_captures();
  while (cu.cuCtxPopCurrent(nullptr) == CUDA_SUCCESS) {
  }
  for (const std::size_t index : {1U, 0U}) {
    require(cu.cuCtxSetCurrent(bench_.contexts[index].handle), "use a context");
    require(cu.cuCtxSynchronize(), "wait for the work of a sequence");
    require(cu.cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_NONE), "restore the cache preference");
  }
  release_objects();
}

}  // namespace misfire::sequences
