// Sequences of operations and faults, on which the runtime and its model must agree.
#include <misfire/model/scenario.h>

#include <cstdlib>
#include <iostream>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const misfire::model::Scenario scenario = misfire::model::decode_scenario({data, size});
  if (run(scenario).disagreement) {
    std::cerr << narrate(scenario);
    std::abort();
  }
  return 0;
}
