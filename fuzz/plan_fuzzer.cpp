// Any text is refused with a cause, or gives a rule or a plan whose canonical text parses back to it.
#include <misfire/plan.h>

#include <cstdlib>
#include <iostream>

namespace {

template <class Parser>
void check_round_trip(std::string_view text, Parser parse) {
  const auto parsed = parse(text);
  if (parsed ? parse(to_string(*parsed)) == parsed : !parsed.error().cause.empty()) return;
  std::cerr << (parsed ? "does not parse back: " + to_string(*parsed)
                       : "no cause: " + to_string(parsed.error()))
            << '\n';
  std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input{reinterpret_cast<const char*>(data), size};
  check_round_trip(input, misfire::parse_rule);
  check_round_trip(input, [](std::string_view text) { return misfire::parse_plan(text); });
  return 0;
}
