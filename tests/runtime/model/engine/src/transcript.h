// The runtime goes first, and what it asked of the driver is written here with the answers. The model then
// says, call by call, what should have been asked, and is given the same answers. So the model predicts
// every call and wait, yet needs no copy of the fake or of the injector.
#pragma once

#include <misfire/entry.h>

#include <vector>

#include "outcome.h"

namespace misfire::model {

/// What a call is for. The manual does not promise which of several equivalent entry points is used.
enum class Step : std::uint8_t {
  bind,
  host_memory,
  allocate,
  free,
  submit,
  wait_context,
  wait_stream,
  query_stream,
  create_stream,
  destroy_stream,
  create_event,
  destroy_event,
  record,
  follow,
  wait_event,
  query_event,
  elapsed_time,
  load,
  unload,
  record_context,
  look_up,
  other
};

[[nodiscard]] Step step_of(Entry entry);

struct Exchange {
  Step step = Step::other;
  Entry entry{};
  CUresult code = CUDA_SUCCESS;
  CUresult injected = CUDA_SUCCESS;
  CUdeviceptr address = 0;  ///< that it allocated or freed

  [[nodiscard]] Outcome outcome() const;
};

[[nodiscard]] std::string describe(const Exchange& exchange);

class Transcript {
 public:
  void append(const Exchange& exchange) { exchanges_.push_back(exchange); }

  /// The next call, which must be `step`.
  Exchange expect(Step step);
  /// For binding and host memory, which the runtime may ask for as often as it likes: the next exchange,
  /// if it is a refusal of that kind.
  [[nodiscard]] Outcome refusal(Step step);
  /// The model has no more calls to predict.
  void expect_end();

  [[nodiscard]] const std::vector<Exchange>& exchanges() const { return exchanges_; }
  void clear();

  /// The block that a pool handed out last, for where the manual leaves it a choice.
  CUdeviceptr taken = 0;

 private:
  [[nodiscard]] const Exchange* peek();

  std::vector<Exchange> exchanges_;
  std::size_t next_ = 0;
};

}  // namespace misfire::model
