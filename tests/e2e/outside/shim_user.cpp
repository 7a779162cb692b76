// Stacks a trace on an injector on the fake, without the kit.
#include <misfire/fake_driver.h>
#include <misfire/injector.h>
#include <misfire/trace.h>

int main() {
  const misfire::FakeDriver fake;
  const misfire::Injector injector{fake.driver(),
                                   misfire::parse_plan("cuInit:error=no_device:when=1").value()};
  const misfire::TraceLog log{injector.driver()};

  const bool fails_once =
      log.driver().cuInit(0) == CUDA_ERROR_NO_DEVICE && log.driver().cuInit(0) == CUDA_SUCCESS;
  return fails_once && log.records().size() == 2 ? 0 : 1;
}
