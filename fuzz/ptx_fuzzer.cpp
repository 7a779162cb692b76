// Any text is refused with a message, or is linked, checked, decoded and run, and touches only the memory
// that it is given.
#include <misfire/ptx/check.h>
#include <misfire/ptx/execute.h>

#include <cstdlib>
#include <cstring>

namespace {

using namespace misfire::ptx;

constexpr Range kMemory{0x10000, 4096};

class SmallDevice final : public Device {
 public:
  std::optional<Piece> map(std::uint64_t address) override {
    if (address - kMemory.address >= kMemory.bytes) return std::nullopt;
    return Piece{kMemory, bytes_.data(), true, {{kMemory.address + 100, 200}}};
  }
  const Texture* texture(std::uint64_t handle) override {
    return handle == kMemory.address ? &texture_ : nullptr;
  }
  void print(Output /*output*/, std::string_view /*text*/) override {}
  std::uint64_t allocate(std::size_t bytes) override { return bytes <= kMemory.bytes ? kMemory.address : 0; }
  bool release(std::uint64_t address) override { return address == kMemory.address; }

 private:
  std::vector<std::byte> bytes_{kMemory.bytes};
  Texture texture_{.levels = {{kMemory.address, 64, {64, 64, 1}}}, .filters = true};
};

void require(bool condition) {
  if (!condition) std::abort();
}

void run(const Code& code, const Function& kernel) {
  std::vector<std::byte> parameters(kernel.parameter_bytes);
  for (std::size_t offset = 0; offset + 8 <= parameters.size(); offset += 8)
    std::memcpy(&parameters[offset], &kMemory.address, 8);
  SmallDevice device;
  const Outcome outcome = execute(code,
                                  {.grid = {2, 1, 1},
                                   .block = {20, 2, 1},
                                   .dynamic_shared_bytes = 256,
                                   .parameters = parameters,
                                   .budget = 2000},
                                  device);
  for (const auto* ranges : {&outcome.reads, &outcome.writes}) {
    for (const Range range : *ranges)
      require(range.address >= kMemory.address &&
              range.address + range.bytes <= kMemory.address + kMemory.bytes);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto program = Program::link({std::string{reinterpret_cast<const char*>(data), size}});
  if (!program) {
    require(!program.error().message.empty());
    return 0;
  }
  // What the check refuses is run too: the decoder must not rely on it.
  const Result<void> checked = check((*program)->units().front().outline);
  require(checked || checked.error().message.starts_with("PTX line "));
  Instance instance{*program, std::vector((*program)->variables().size(), kMemory.address)};
  for (const Program::Symbol& variable : (*program)->variables()) {
    require(instance.initial_value(variable).size() <= variable.variable->size);
  }
  for (const Program::Symbol& function : (*program)->functions()) {
    if (!function.function->is_kernel) continue;
    if (const auto& code = instance.decode(function)) run(**code, *function.function);
  }
  return 0;
}
