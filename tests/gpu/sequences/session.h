// One run of a sequence on one driver.
#pragma once

#include "bench.h"
#include "ordering.h"
#include "sequence.h"

#include <span>

namespace misfire::sequences {

/// A stream as a call names it. A default stream has no object while no context is current.
struct StreamArgument {
  Value handle;
  Stream* stream;

  [[nodiscard]] bool is_capturing() const { return stream != nullptr && stream->is_capturing(); }
};

class Session : public Transcript {
 public:
  explicit Session(const Bench& bench, std::function<void(Answer)> on_answer = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// Runs the steps, and then releases what they made. Only after `Answer::kFinished` is the bench as it was.
  [[nodiscard]] Answer run(const Sequence& sequence);

  /// The running step's next choice, which is less than `count`.
  [[nodiscard]] unsigned choose(std::size_t count);
  template <class Option>
  [[nodiscard]] Option choose(std::initializer_list<Option> options) {
    return options.begin()[choose(options.size())];
  }
  /// For a mistake, which most calls should not have.
  [[nodiscard]] bool rarely() { return choose(16) == 15; }
  /// An output, or rarely a null pointer in its place.
  [[nodiscard]] Value output_or_null() { return rarely() ? Value{nullptr} : output(); }

  /// One of the objects that are alive, or null if there is none.
  template <class Kind>
  [[nodiscard]] Kind* choose_alive(std::deque<Kind>& objects) {
    std::vector<Kind*> alive;
    for (Kind& object : objects) {
      if (object.is_alive) alive.push_back(&object);
    }
    return alive.empty() ? nullptr : alive[choose(alive.size())];
  }
  [[nodiscard]] Context& choose_context() { return contexts[choose({0U, 0U, 0U, 1U})]; }
  /// A created stream or a default one.
  [[nodiscard]] StreamArgument choose_stream();

  /// Adds an object of the current context.
  template <class Kind>
  Kind& add(std::deque<Kind>& objects, Value handle) {
    Kind& object = objects.emplace_back();
    object.handle = std::move(handle);
    object.context = current();
    return object;
  }
  [[nodiscard]] Context* current() const { return stack.empty() ? nullptr : stack.back(); }
  [[nodiscard]] StreamArgument legacy_stream() const;

  std::array<Context, 2> contexts;
  std::vector<Context*> stack;
  /// The default streams come first, and do not count as alive.
  std::deque<Stream> streams;
  std::deque<Event> events;
  std::deque<Buffer> buffers;
  std::deque<Pool> pools;
  std::deque<Graph> graphs;
  std::deque<Executable> executables;
  Ordering ordering{streams, buffers};

 private:
  void ask_for_capture_status();
  void clean_up();
  void end_captures();
  void release_objects();

  const Bench& bench_;
  std::span<const std::uint8_t> choices_;
};

}  // namespace misfire::sequences
