// Contexts, and the devices that they are on.
#pragma once

#include "base/registry.h"
#include "base/threads.h"
#include "streams/stream.h"

#include <array>
#include <set>
#include <unordered_map>

namespace misfire::fake {

/// What a program can set for a context's kernels.
struct Limits {
  std::size_t stack_bytes = 1024;
  std::size_t printf_bytes = 8'650'752;
  std::size_t heap_bytes = std::size_t{8} << 20;
  std::size_t pending_launches = 2048;
  std::size_t fetch_bytes = 64;
  std::size_t persisting_slices = 3;  ///< sixteenths of the L2 cache
  CUfunc_cache cache = CU_FUNC_CACHE_PREFER_NONE;

  std::size_t heap_used = 0;
  bool is_heap_fixed = false;  ///< since a kernel has called malloc
};

/// A share of one device's multiprocessors.
struct Multiprocessors {
  CUdevice device = 0;
  unsigned count = 0;
};

/// A green context has only this. All else that is made in it belongs to the primary context.
struct Green {
  CUcontext primary = nullptr;
  Multiprocessors share;
  /// Also those that were destroyed, until the host has seen the end of their work.
  std::vector<std::shared_ptr<Stream>> streams;
};

struct Context : std::enable_shared_from_this<Context> {
  CUcontext handle = nullptr;
  CUdevice device = 0;
  unsigned flags = 0;
  std::uint64_t id = 0;
  bool is_primary = false;
  bool has_32_bit_api = false;  ///< since the unversioned cuCtxCreate made it
  std::uint64_t attachments = 0;
  /// False once destroyed. A thread's stack may still hold it, and a primary context can start again.
  bool is_active = false;
  /// Of its latest life.
  hazards::Actor created{};
  hazards::Actor ended{};
  Limits limits;
  /// The allocations that began its blocks of pinned memory, for the plain kind and the write-combined.
  std::array<CUdeviceptr, 2> pinned_blocks{};
  std::shared_ptr<Stream> legacy_stream;
  std::unordered_map<ThreadId, std::shared_ptr<Stream>> thread_streams;
  /// Holds the recordings of cuCtxRecordEvent. Made on first use.
  std::shared_ptr<Stream> event_stream;
  std::optional<Green> green;
};

using Contexts = Registry<Context, 0xc0>;

struct Device {
  std::shared_ptr<Context> primary;
  unsigned primary_flags = 0;
  std::uint64_t primary_users = 0;
  std::size_t green_contexts = 0;
  /// The streams that the program still had when it destroyed their green context.
  std::set<CUstream> abandoned_streams;
};

}  // namespace misfire::fake
