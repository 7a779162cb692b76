// Which calls a stream capture allows. Each check gives the code of a refusal, and then has invalidated the
// captures concerned.
#pragma once

#include "api/request.h"

namespace misfire::fake {

/// For every call, before it looks at its arguments.
[[nodiscard]] CUresult check_call_against_captures(Request& request);
/// For every stream that a call uses.
[[nodiscard]] CUresult check_stream_against_captures(Request& request, const Stream& stream);
/// Finds the stream of a call that begins or ends a capture. Only the legacy stream's rule applies to it.
[[nodiscard]] Found<Stream> stream_even_if_capturing(Request& request, CUstream handle);
/// For a call that covers all the streams of a context.
[[nodiscard]] CUresult check_context_against_captures(Request& request, const Context& context);
/// For a call that the capture modes forbid.
[[nodiscard]] CUresult check_unsafe_call(Request& request);

/// Does nothing if the stream is not capturing.
void invalidate_capture_of(const Stream& stream) noexcept;

/// Invalidates the capture, and explains why.
[[nodiscard]] CUresult spoil(Request& request, Capture& capture, CUresult code, const char* reason);

/// The node that stands for work which was given to a capturing stream.
[[nodiscard]] CUgraphNodeType node_type_of(const Work& work) noexcept;

}  // namespace misfire::fake
