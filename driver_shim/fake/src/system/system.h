// The parts of one fake, wired together.
#pragma once

#include "code/module.h"
#include "device/device_runner.h"
#include "graphs/capture.h"
#include "graphs/graph_memory.h"
#include "streams/thread_states.h"

#include <algorithm>
#include <set>

namespace misfire::fake {

/// Whoever has a reference to it, or to one of its parts, holds the fake's lock.
struct System {
  explicit System(SharedState& unguarded) : shared{unguarded} {}

  /// The calling thread's state.
  [[nodiscard]] ThreadState& thread() { return threads.current(); }

  SharedState& shared;
  const FakeOptions& options = shared.options;

  // These come first, since all that follows refers to them to its end.
  Callers callers;
  ReleasedObjects released;
  FindingLog findings{callers};
  Outbox outbox{options, findings};
  hazards::Order order;

  std::vector<Device> devices = std::vector<Device>(static_cast<std::size_t>(std::max(options.devices, 0)));
  /// Which of the machine's boards each device is, once cuInit has been called.
  std::vector<int> boards;
  bool blocks_launches = false;
  bool loads_eagerly = false;
  Memory memory{callers, released, devices.size(), options.device_memory};
  Registry<Array, 0xa0> arrays{callers, released};
  Registry<MipmappedArray, 0xa1> mipmapped_arrays{callers, released};
  Textures textures{[this](CUcontext context) { return scheduler.has_work(context); }};

  Registry<Module, 0xd0> modules{callers, released};
  Registry<Function, 0xf0> functions{callers, released};
  Registry<Library, 0xd1> libraries{callers, released};
  Registry<Kernel, 0xf1> kernels{callers, released};
  Registry<Link, 0xd2> links{callers, released};
  std::unordered_map<std::string, std::shared_ptr<const HostKernel>> stand_ins;
  std::set<std::string> skipped_kernels;

  Contexts contexts{callers, released};
  Registry<Stream, 0x50> streams{callers, released};
  Registry<Event, 0xe0> events{callers, released};
  ThreadStates threads;
  std::size_t active_contexts = 0;
  std::uint64_t last_context_id = 0;
  std::uint64_t last_stream_id = 0;

  GraphMemory graph_memory{memory};
  Graphs graphs{callers, released};
  Registry<Executable, 0x62> executables{callers, released};
  Captures captures{graphs, findings};

  WorkChecks checks{options, callers, released, findings, order, memory, scheduler};
  DeviceRunner runner{{options, outbox, released, memory, textures, checks}, contexts, scheduler};
  Scheduler scheduler{shared, callers, outbox, order, memory, runner};
};

/// One fake driver.
struct GuardedSystem : SharedState {
  using SharedState::SharedState;

  System system MISFIRE_GUARDED_BY(mutex){*this};
};

}  // namespace misfire::fake
