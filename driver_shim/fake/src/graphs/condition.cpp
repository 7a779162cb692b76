#include "graphs/condition.h"

#include "base/raw_values.h"

namespace misfire::fake {

Condition::Condition(Memory& memory, CUdeviceptr address, std::optional<unsigned> initial)
    : memory_{memory}, word_{memory.find(address)}, initial_{initial} {
  // Like a module's variable, it is not the program's to free.
  word_->use = Use::variable;
  set(0);
}

void Condition::set(unsigned value) { std::memcpy(word_->touch(word_->range), &value, sizeof value); }

void Condition::begin_launch() {
  if (initial_) set(*initial_);
}

std::optional<std::size_t> Condition::choose(CUgraphConditionalNodeType type, std::size_t bodies,
                                             std::size_t round) const {
  if (round != 0 && type != CU_GRAPH_COND_TYPE_WHILE) return std::nullopt;
  const auto value = read_raw<unsigned>(word_->touch(word_->range));
  const std::size_t body = type == CU_GRAPH_COND_TYPE_SWITCH ? value : value != 0 ? 0 : 1;
  return body < bodies ? std::optional{body} : std::nullopt;
}

}  // namespace misfire::fake
