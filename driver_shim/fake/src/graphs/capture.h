// Stream capture: the streams whose work goes into a graph, and does not run.
#pragma once

#include "base/threads.h"
#include "graphs/graph.h"
#include "streams/event.h"

#include <list>

namespace misfire::fake {

struct Capture {
  /// Adds a node behind the stream's tips, as its only tip.
  void add(Graphs& graphs, Stream& stream, Task task) const;
  /// Takes in the stream, if it is new, and adds to its tips.
  void extend(Stream& stream, const std::vector<CUgraphNode>& tips);
  /// Whether the first stream has waited for the work of all the others.
  [[nodiscard]] bool is_joined(const Graphs& graphs) const;
  [[nodiscard]] Stream& origin() const noexcept { return *streams.front(); }

  cuuint64_t id = 0;
  Graph* graph = nullptr;
  bool owns_graph = true;  ///< until it ends well; false if the program brought the graph
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  ThreadId thread = 0;
  bool is_invalidated = false;
  std::vector<std::shared_ptr<Stream>> streams;
  /// What cuStreamGetCaptureInfo has lent to the program.
  std::vector<CUgraphEdgeData> edge_data;
};

/// The captures that have begun and not ended.
class Captures {
 public:
  explicit Captures(Graphs& graphs) noexcept : graphs_{graphs} {}

  [[nodiscard]] bool empty() const noexcept { return live_.empty(); }

  Capture& begin(Graph& graph, CUstreamCaptureMode mode);
  /// Frees its streams, and discards the graph if the capture owns it.
  void end(const Capture& capture);
  void end_all(CUcontext context);
  void end_all();
  /// Ends the capture that began on a stream, if there is one.
  void end_begun_on(const Stream& stream);

  /// The capture that last recorded the event, unless it has ended or is invalidated.
  [[nodiscard]] Capture* of(const Event& event);
  [[nodiscard]] bool is_building(const Graph& graph) const;

  /// Whether a stream that takes turns with this legacy stream is capturing.
  [[nodiscard]] bool blocks(const Stream& legacy) const;

  /// Each invalidates the captures that a call conflicts with, and says whether there were any.
  [[nodiscard]] bool invalidate_for_legacy_use(const Stream& legacy);
  [[nodiscard]] bool invalidate_for_context_wait(CUcontext context);
  /// For a call that does something which a graph would not repeat. The modes decide whom that concerns:
  /// those of the captures, and the calling thread's `own`.
  [[nodiscard]] bool invalidate_for_unsafe_call(CUstreamCaptureMode own);

 private:
  template <class Predicate>
  bool invalidate_if(Predicate conflicts);

  Graphs& graphs_;
  std::list<Capture> live_;
  cuuint64_t last_id_ = 0;
};

}  // namespace misfire::fake
