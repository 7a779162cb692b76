// The value that steers a conditional node.
#pragma once

#include "streams/work.h"

namespace misfire::fake {

/// It lies in a word of device memory. Its handle is the word's address, so a kernel sets it with a store.
class Condition {
 public:
  /// Takes over the allocation at `address`. Each launch starts from `initial`, if there is one.
  Condition(Memory& memory, CUdeviceptr address, std::optional<unsigned> initial);
  Condition(const Condition&) = delete;
  Condition& operator=(const Condition&) = delete;
  ~Condition() { memory_.finish_free(*word_); }

  [[nodiscard]] CUcontext context() const noexcept { return word_->context; }
  void begin_launch();
  /// The body that a node of this type runs in a round, as `Script::choose` gives it.
  [[nodiscard]] std::optional<std::size_t> choose(CUgraphConditionalNodeType type, std::size_t bodies,
                                                  std::size_t round) const;

  /// The conditional node that it steers, once there is one.
  CUgraphNode node = nullptr;

 private:
  void set(unsigned value);

  Memory& memory_;
  std::shared_ptr<Allocation> word_;
  std::optional<unsigned> initial_;
};

/// By their handles.
using Conditions = std::map<CUgraphConditionalHandle, std::shared_ptr<Condition>>;

}  // namespace misfire::fake
