// The whole runtime. Its rule: memory that the device may still touch is neither reused nor freed until a
// wait has succeeded. If no wait can succeed, the memory is kept for good and the context refuses more work.
#pragma once

#include <misfire/runtime/context.h>
#include <misfire/runtime/current_context.h>
#include <misfire/runtime/device_buffer.h>
#include <misfire/runtime/error.h>
#include <misfire/runtime/event.h>
#include <misfire/runtime/kernel_output.h>
#include <misfire/runtime/module.h>
#include <misfire/runtime/pool.h>
#include <misfire/runtime/profiler_range.h>
#include <misfire/runtime/queued_execution.h>
#include <misfire/runtime/reuse_guard.h>
#include <misfire/runtime/stage.h>
#include <misfire/runtime/staging_pool.h>
#include <misfire/runtime/stream.h>
#include <misfire/runtime/try.h>
#include <misfire/runtime/typed_buffer.h>
