// Stream capture: the streams whose work goes into a graph, and does not run.
#pragma once

#include "base/finding_log.h"
#include "base/threads.h"
#include "graphs/graph.h"
#include "streams/event.h"

#include <list>
#include <unordered_set>

namespace misfire::fake {

struct Capture {
  /// Adds a node behind the stream's tips, as its only tip.
  void add(Graphs& graphs, Stream& stream, Task task);
  /// Takes in the stream, if it is new, and adds to its tips.
  /// `data` is null, or has that of the edge from each tip to the stream's next node.
  void extend(Stream& stream, const std::vector<CUgraphNode>& tips, const CUgraphEdgeData* data = nullptr);
  void clear_tips(Stream& stream);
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

  /// What shows that an error has left it open.
  struct Trouble {
    Actor begun{};
    bool has_seen_error = false;
    /// A program that was told that it did not begin, or has tried twice to end it, can do no more.
    bool is_excused = false;
    unsigned failed_ends = 0;
    /// The first later call that was refused because of it.
    Actor refused{};
  } trouble;

  /// What goes with the tips of one stream.
  struct Tips {
    std::unordered_set<CUgraphNode> members;
    std::vector<CUgraphEdgeData> edge_data;  ///< in their order
  };
  std::unordered_map<const Stream*, Tips> tips_of;
};

/// The captures that have begun and not ended.
class Captures {
 public:
  Captures(Graphs& graphs, FindingLog& findings) noexcept : graphs_{graphs}, findings_{findings} {}

  [[nodiscard]] bool empty() const noexcept { return live_.empty(); }

  Capture& begin(Graph& graph, CUstreamCaptureMode mode, Actor actor);
  /// Frees its streams, and discards the graph if the capture owns it.
  void end(const Capture& capture);
  void end_all(CUcontext context);
  void end_all();
  /// Ends the capture that began on a stream, if there is one.
  void end_begun_on(const Stream& stream);

  /// A call of this thread has failed, or a layer says so.
  enum class Failure { other, of_end, of_begin_that_took_effect };
  void note_failure(Failure failure) noexcept;
  /// A call of this thread was refused for taking a stream not to be capturing. Call it before
  /// `note_failure`.
  void note_refusal(Actor call, bool was_begin);
  /// The program is over.
  void report_open(bool has_succeeded);

  /// The capture that last recorded the event, unless it has ended or is invalidated.
  [[nodiscard]] Capture* of(const Event& event);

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

  void report(const Capture::Trouble& trouble);

  Graphs& graphs_;
  FindingLog& findings_;
  std::list<Capture> live_;
  cuuint64_t last_id_ = 0;
};

}  // namespace misfire::fake
