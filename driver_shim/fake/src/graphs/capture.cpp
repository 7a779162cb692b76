#include "graphs/capture.h"

#include <algorithm>

namespace misfire::fake {
namespace {

bool takes_turns_with(const Capture& capture, const Stream& legacy) {
  return std::any_of(capture.streams.begin(), capture.streams.end(),
                     [&](const auto& stream) { return stream->legacy.get() == &legacy; });
}

bool has_stream_in(const Capture& capture, CUcontext context) {
  return std::any_of(capture.streams.begin(), capture.streams.end(), [&](const auto& stream) {
    return stream->context == context || stream->green == context;
  });
}

}  // namespace

void Capture::add(Graphs& graphs, Stream& stream, Task task) {
  if (task.type == CU_GRAPH_NODE_TYPE_KERNEL && stream.attributes.priority != 0)
    task.attributes.try_emplace(CU_LAUNCH_ATTRIBUTE_PRIORITY,
                                CUlaunchAttributeValue{.priority = stream.attributes.priority});
  if (task.type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP) task.batch_context = stream.context;
  Node& node = graphs.add_node(*graph, std::move(task), stream.tips);
  for (std::size_t index = 0; const CUgraphEdgeData& data : tips_of[&stream].edge_data)
    node.set_data_of(stream.tips[index++], data);
  clear_tips(stream);
  extend(stream, {node.handle});
}

void Capture::extend(Stream& stream, const std::vector<CUgraphNode>& tips, const CUgraphEdgeData* data) {
  if (stream.capture == nullptr) streams.push_back(stream.shared_from_this());
  stream.capture = this;
  Tips& kept = tips_of[&stream];
  for (std::size_t index = 0; index < tips.size(); ++index) {
    if (!kept.members.insert(tips[index]).second) continue;
    stream.tips.push_back(tips[index]);
    kept.edge_data.push_back(data != nullptr ? data[index] : CUgraphEdgeData{});
  }
}

void Capture::clear_tips(Stream& stream) {
  stream.tips.clear();
  tips_of.erase(&stream);
}

bool Capture::is_joined(const Graphs& graphs) const {
  std::unordered_set<CUgraphNode> covered;
  for (std::vector<CUgraphNode> open = origin().tips; !open.empty();) {
    const Node& node = *graphs.nodes.find(open.back());
    open.pop_back();
    if (!covered.insert(node.handle).second) continue;
    open.insert(open.end(), node.dependencies.begin(), node.dependencies.end());
  }
  return std::all_of(streams.begin(), streams.end(), [&](const auto& stream) {
    return std::all_of(stream->tips.begin(), stream->tips.end(),
                       [&](CUgraphNode tip) { return covered.contains(tip); });
  });
}

Capture& Captures::begin(Graph& graph, CUstreamCaptureMode mode, Actor actor) {
  ++graph.captures;
  return live_.emplace_back(
      Capture{.id = ++last_id_, .graph = &graph, .mode = mode, .thread = this_thread(), .trouble = {actor}});
}

void Captures::note_failure(Failure failure) noexcept {
  for (Capture& capture : live_) {
    if (capture.thread != this_thread()) continue;
    Capture::Trouble& trouble = capture.trouble;
    trouble.has_seen_error = true;
    trouble.is_excused |= failure == Failure::of_begin_that_took_effect ||
                          (failure == Failure::of_end && ++trouble.failed_ends > 1);
  }
}

/// Otherwise the refusal may be of a step on the way to ending the capture, so the verdict waits.
void Captures::note_refusal(Actor call, bool was_begin) {
  for (Capture& capture : live_) {
    Capture::Trouble& trouble = capture.trouble;
    if (capture.thread != this_thread() || !trouble.has_seen_error || trouble.refused != Actor::unknown)
      continue;
    trouble.refused = call;
    if (was_begin || trouble.failed_ends != 0) report(trouble);
  }
}

void Captures::report_open(bool has_succeeded) {
  for (const Capture& capture : live_) {
    if (has_succeeded || capture.trouble.refused != Actor::unknown) report(capture.trouble);
  }
}

void Captures::report(const Capture::Trouble& trouble) {
  if (!trouble.has_seen_error || trouble.is_excused) return;
  findings_.report(FindingKind::capture_left_open,
                   trouble.refused == Actor::unknown
                       ? "after an error, a capture was never ended"
                       : "after an error, a stream that still captures was used as if it did not",
                   {{"began", trouble.begun}, {"refused", trouble.refused}});
}

void Captures::end(const Capture& capture) {
  if (capture.trouble.refused != Actor::unknown) report(capture.trouble);
  for (const auto& stream : capture.streams) {
    stream->capture = nullptr;
    stream->tips.clear();
  }
  if (capture.owns_graph) graphs_.discard(*capture.graph);
  graphs_.end_capture_of(*capture.graph);
  live_.remove_if([id = capture.id](const Capture& other) { return other.id == id; });
}

void Captures::end_all(CUcontext context) {
  for (auto next = live_.begin(); next != live_.end();) {
    const Capture& capture = *next++;
    if (has_stream_in(capture, context)) end(capture);
  }
}

void Captures::end_all() {
  while (!live_.empty()) end(live_.front());
}

void Captures::end_begun_on(const Stream& stream) {
  if (stream.capture != nullptr && &stream.capture->origin() == &stream) end(*stream.capture);
}

Capture* Captures::of(const Event& event) {
  for (Capture& capture : live_) {
    if (capture.id == event.capture_id && !capture.is_invalidated) return &capture;
  }
  return nullptr;
}

bool Captures::blocks(const Stream& legacy) const {
  return std::any_of(live_.begin(), live_.end(),
                     [&](const Capture& capture) { return takes_turns_with(capture, legacy); });
}

template <class Predicate>
bool Captures::invalidate_if(Predicate conflicts) {
  bool found = false;
  for (Capture& capture : live_) {
    if (conflicts(capture)) found = capture.is_invalidated = true;
  }
  return found;
}

bool Captures::invalidate_for_legacy_use(const Stream& legacy) {
  return invalidate_if([&](const Capture& capture) { return takes_turns_with(capture, legacy); });
}

bool Captures::invalidate_for_context_wait(CUcontext context) {
  return invalidate_if([&](const Capture& capture) { return has_stream_in(capture, context); });
}

bool Captures::invalidate_for_unsafe_call(CUstreamCaptureMode own) {
  return own != CU_STREAM_CAPTURE_MODE_RELAXED && invalidate_if([&](const Capture& capture) {
           if (capture.thread == this_thread()) return capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED;
           return own == CU_STREAM_CAPTURE_MODE_GLOBAL && capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
         });
}

}  // namespace misfire::fake
