// The builder. It is the one place that decides what makes sense: the parser goes through it too.
#include <misfire/detail/units.h>
#include <misfire/rule.h>

#include <stdexcept>

#include "parsing.h"

namespace misfire {
namespace {

void require(bool condition, const char* cause) {
  if (!condition) throw std::invalid_argument{cause};
}

/// Spells the offset of "module+0x00AB" as `site_name` does.
std::string with_plain_offset(std::string_view pattern) {
  const std::size_t plus = pattern.rfind('+');
  if (plus == std::string_view::npos) return std::string{pattern};
  std::string offset = text::lower(pattern.substr(plus + 1));
  if (!offset.starts_with("0x") || !detail::parse_natural(offset)) return std::string{pattern};
  offset.erase(2, std::min(offset.find_first_not_of('0', 2), offset.size() - 1) - 2);
  return std::string{pattern.substr(0, plus + 1)} + offset;
}

}  // namespace

template <class Field, class Value>
Rule Rule::with(Field Terms::*field, Value value) const {
  Rule copy = *this;
  copy.terms_.*field = std::move(value);
  return copy;
}

Rule Rule::any_call() { return Rule{detail::CallSet::all()}; }

Rule Rule::also(Entry entry) const {
  Rule copy = *this;
  copy.calls_.add(detail::CallSet{entry});
  return copy;
}

Rule Rule::also(CallClass call_class) const {
  Rule copy = *this;
  copy.calls_.add(detail::CallSet{call_class});
  return copy;
}

Rule Rule::without(const detail::CallSet& calls) const {
  Rule copy = *this;
  copy.calls_.remove(calls);
  require(copy.calls_.entries().any(), "no call is left");
  return copy;
}

Rule Rule::except(Entry entry) const { return without(detail::CallSet{entry}); }

Rule Rule::except(CallClass call_class) const { return without(detail::CallSet{call_class}); }

Rule Rule::error(CUresult code) const {
  require(code != CUDA_SUCCESS, "success is not an error");
  require(code <= CUDA_ERROR_UNKNOWN, "error codes end at 999");
  return with(&Terms::error, code);
}

Rule Rule::effect(Effect effect) const { return with(&Terms::effect, effect); }

Rule Rule::sticky(bool sticky) const { return with(&Terms::sticky, sticky); }

Rule Rule::when(std::uint64_t count) const { return when(count, count); }

Rule Rule::when(std::uint64_t first, std::uint64_t last, std::uint64_t step) const {
  require(first > 0, "calls are counted from 1");
  require(last >= first, "the range ends before it starts");
  require(step > 0, "the step must be at least 1");
  return with(&Terms::when, Occurrences{first, last, first == last ? 1 : step});
}

Rule Rule::when_from(std::uint64_t first, std::uint64_t step) const {
  return when(first, Occurrences::kEndless, step);
}

Rule Rule::probability(double probability) const {
  require(probability >= 0 && probability <= 1, "a probability lies between 0 and 1");
  return with(&Terms::probability, probability);
}

Rule Rule::times(std::uint64_t count) const {
  require(count > 0, "the rule would never fire");
  return with(&Terms::times, count);
}

Rule Rule::min_bytes(std::uint64_t bytes) const { return with(&Terms::min_bytes, bytes); }

Rule Rule::kernel(std::string_view pattern) const {
  require(!pattern.empty(), "the kernel's name is empty");
  return with(&Terms::kernel, pattern);
}

Rule Rule::site(std::string_view pattern) const {
  require(!pattern.empty(), "the site is empty");
  return with(&Terms::site, with_plain_offset(pattern));
}

Rule Rule::process(std::string_view pattern) const {
  require(!pattern.empty(), "the process is empty");
  require(pattern != "0", "processes are counted from 1");
  return with(&Terms::process, pattern);
}

Rule Rule::delay(std::chrono::nanoseconds duration) const {
  require(duration.count() >= 0, "a delay cannot be negative");
  return with(&Terms::delay, duration);
}

CUresult Rule::code_for(Entry entry) const noexcept {
  if (terms_.error) return *terms_.error;
  if (terms_.effect == Effect::deferred) return CUDA_ERROR_ILLEGAL_ADDRESS;
  return terms_.delay ? CUDA_SUCCESS : info(entry).errors.front();
}

}  // namespace misfire
