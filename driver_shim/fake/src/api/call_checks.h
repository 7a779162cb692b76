// The hazards that show in a call itself: stale handles and addresses, and misuse of contexts.
#pragma once

#include "api/request.h"

namespace misfire::fake {

// Each of these is told of something that is about to fail the call, and decides whether that is a finding.

void check_missing_handle(Request& request, const char* noun, const void* handle);
void check_refused_free(Request& request, CUdeviceptr address);
void check_missing_context(Request& request);
void check_destroyed_context(Request& request, const Context& context);
void check_spare_primary_release(Request& request, const Device& device);
/// For a copy or a fill. Host memory that was pinned and is freed fails no call, but is a finding too.
void check_refused_range(Request& request, Range range);

// These keep the record of a thread's explicit pushes.

void note_push(Request& request, const Context& context);
/// Before the stack changes.
void note_pop(Request& request);
void check_pushes_of_ending_context(Request& request, const Context& context);
/// The thread has ended, or the process is ending without an error.
void check_pushes_left(System& system, const ThreadState& thread);

/// For work that mixes the streams, events or kernels of two contexts.
void check_mixed_contexts(Request& request, const char* what, CUcontext used, CUcontext of_stream);

/// The call is about to give that code, which is the result.
CUresult note_error(Request& request, CUresult code);
/// For a process that exits with success.
void check_unmet_fault(System& system);

/// As `Hooks::call_failed`.
void note_failure(System& system, const Call& call, bool took_effect);

/// Needs no lock, which may belong to a thread that the child does not have.
void report_call_after_fork(SharedState& fake, const Call& call);

}  // namespace misfire::fake
