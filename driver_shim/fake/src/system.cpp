#include "system.h"

#include "call_checks.h"

#include <algorithm>
#include <cstdio>
#include <utility>

namespace misfire::fake {

System::System(FakeOptions chosen)
    : options{std::move(chosen)},
      devices(static_cast<std::size_t>(std::max(options.devices, 0))),
      memory{chronicle, devices.size(), options.device_memory} {}

ThreadState& System::thread() {
  const ThreadId id = this_thread();
  if (last_thread_.first != id) last_thread_ = {id, &threads_[id]};
  return *last_thread_.second;
}

void System::forget_ended_threads() {
  const std::uint64_t ended = ended_threads();
  if (std::exchange(ended_threads_seen_, ended) == ended) return;
  last_thread_ = {};
  std::erase_if(threads_, [this](const auto& item) {
    const auto& [id, state] = item;
    if (!state.life.expired()) return false;
    check_pushes_left(*this, state);
    for (const auto& weak : state.stream_contexts) {
      const std::shared_ptr<Context> context = weak.lock();
      if (!context) continue;
      if (const auto own = context->thread_streams.extract(id)) captures.end_begun_on(*own.mapped());
    }
    return true;
  });
}

bool System::is_forked() const noexcept {
  const unsigned generation = initialised_in.load(std::memory_order_relaxed);
  return generation != 0 && generation != process_generation();
}

void System::say(std::string message) {
  when_unlocked([this, message = std::move(message)] {
    try {
      if (options.on_message) return options.on_message(message);
    } catch (...) {
      // The message goes the default way.
    }
    std::fprintf(stderr, "misfire: %s\n", message.c_str());
  });
}

void System::deliver_all(Lock& lock) noexcept {
  const auto waiting = std::exchange(outbox_, {});
  const std::vector<Incident> incidents = chronicle.take_incidents();
  const auto quietly = [](const auto& tell) {
    try {
      tell();
    } catch (...) {
      // Nothing may leave a driver call.
    }
  };
  lock.unlock();
  for (const Incident& incident : incidents) {
    quietly([&] {
      const Finding finding = incident.named();
      {
        const Lock again{mutex};
        findings.push_back(finding);
      }
      if (options.on_finding) options.on_finding(finding);
    });
  }
  for (const auto& tell : waiting) quietly(tell);
  lock.lock();
}

void System::activate(Context& context, unsigned flags) {
  context.legacy_stream = std::make_shared<Stream>();
  context.legacy_stream->context = context.handle;
  context.legacy_stream->is_legacy = true;
  context.flags = flags;
  context.limits = {};
  context.id = ++last_context_id_;
  context.created = chronicle.caller();
  context.is_active = true;
  ++active_contexts;
}

void System::deactivate(Lock& lock, Context& context) {
  // Other threads can queue more, or get here first, while a host call runs.
  do {
    scheduler.wait(lock, context.handle);
  } while (scheduler.has_work(context.handle));
  if (!context.is_active) return;

  context.ended = chronicle.caller();
  const Chronicle::EndingContext ending{chronicle};

  const auto is_owned = [&](const auto& object) { return object.context == context.handle; };
  captures.end_all(context.handle);
  executables.erase_if(is_owned);
  streams.erase_if(is_owned);
  events.erase_if(is_owned);
  arrays.erase_if(is_owned);
  textures.release_all(context.handle);
  functions.erase_if(is_owned);
  modules.erase_if(is_owned);
  memory.release_all(context.handle);
  context.legacy_stream.reset();
  context.thread_streams.clear();
  context.event_stream.reset();
  context.is_active = false;
  --active_contexts;
}

}  // namespace misfire::fake
