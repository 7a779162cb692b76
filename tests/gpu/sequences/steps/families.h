// The kinds of step, and what several families of them share.
#pragma once

#include "session.h"

#include <span>

namespace misfire::sequences {

using Family = std::span<const StepKind>;

/// An entry of a family's table, named after its function.
#define STEP_KIND(function, weight) (::misfire::sequences::StepKind{#function, weight, function})

[[nodiscard]] Family context_steps();
[[nodiscard]] Family stream_steps();
[[nodiscard]] Family event_steps();
[[nodiscard]] Family memory_steps();
[[nodiscard]] Family pool_steps();
[[nodiscard]] Family work_steps();
[[nodiscard]] Family capture_steps();
[[nodiscard]] Family graph_steps();
[[nodiscard]] Family graph_exec_steps();

/// Each of these chooses an object that is alive, or tries to make one if there is none. It may give null.
[[nodiscard]] Event* some_event(Session& session);
[[nodiscard]] Buffer* some_buffer(Session& session);
[[nodiscard]] Graph* some_graph(Session& session);

/// Most of the time, a stream that is capturing.
[[nodiscard]] StreamArgument choose_capturing_stream(Session& session);

/// Null unless work on the stream may touch the buffer that it chose.
[[nodiscard]] Buffer* some_buffer_for(Session& session, const StreamArgument& on);

/// Takes over a graph that the driver has made, and asks for its nodes.
void adopt_graph(Session& session, Value handle);

[[nodiscard]] Value device_location();
[[nodiscard]] Value idle_host_function();
/// The parameters of the kernel `store`.
[[nodiscard]] Value store_parameters(Session& session, const Buffer& buffer);

/// What a node is to do, as the calls that add and change nodes take it. Each may give nothing.
struct NodeParameters {
  Value parameters;
  Access access;
  Value context;
};
[[nodiscard]] std::optional<NodeParameters> some_kernel_parameters(Session& session);
[[nodiscard]] std::optional<NodeParameters> some_fill_parameters(Session& session);
[[nodiscard]] std::optional<NodeParameters> some_copy_parameters(Session& session);
[[nodiscard]] Value host_parameters(Session& session);

}  // namespace misfire::sequences
