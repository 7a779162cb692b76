#include <misfire/call.h>
#include <misfire/detail/runtime_entries.h>
#include <misfire/detail/saturating.h>

#include <bit>
#include <cstring>

namespace misfire {
namespace {

using detail::saturating_product;

static_assert(std::endian::native == std::endian::little, "scalars are widened by copying their low bytes");

/// Where the argument's value lives: behind the pointer, for an output.
void* value_address(const Call& call, std::size_t index, const Parameter& parameter) noexcept {
  void* address = call.arguments[index];
  if (parameter.role != Parameter::Role::input) std::memcpy(&address, address, sizeof address);
  return address;
}

bool is_size_factor(const Parameter& parameter) noexcept {
  if (parameter.role != Parameter::Role::input) return false;
  const std::string_view name = parameter.name;
  return name == "bytesize" || name == "ByteCount" || name == "size" || name == "N" || name == "Width" ||
         name == "WidthInBytes" || name == "Height";
}

/// The fills count elements, and carry the element's value as an argument of that width.
bool is_fill_value(const Parameter& parameter) noexcept {
  return parameter.name == "uc" || parameter.name == "us" || parameter.name == "ui";
}

template <class Description>
std::optional<std::uint64_t> described_bytes(const Call& call) noexcept {
  const auto* copy = call.argument<const Description*>(0);
  if (copy == nullptr) return std::nullopt;
  std::uint64_t bytes = saturating_product(copy->WidthInBytes, copy->Height);
  if constexpr (requires { copy->Depth; }) bytes = saturating_product(bytes, copy->Depth);
  return bytes;
}

const CUlaunchConfig* launch_config(const Call& call) noexcept {
  return info(call.entry).name == "cuLaunchKernelEx" ? call.argument<const CUlaunchConfig*>(0) : nullptr;
}

const detail::RuntimeCall* as_runtime_call(const Call& call) noexcept {
  return detail::is_runtime(call.entry) ? static_cast<const detail::RuntimeCall*>(&call) : nullptr;
}

template <class Handle>
std::optional<Handle> first_input(const Call& call, std::string_view type) noexcept {
  const std::span<const Parameter> parameters = info(call.entry).parameters;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (parameters[index].type == type && parameters[index].role == Parameter::Role::input) {
      return call.argument<Handle>(index);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::uint64_t> Call::bits(std::size_t index) const noexcept {
  const Parameter& parameter = info(entry).parameters[index];
  const void* address = value_address(*this, index, parameter);
  if (parameter.kind == Parameter::Kind::record || address == nullptr) return std::nullopt;
  std::uint64_t value = 0;
  std::memcpy(&value, address, parameter.size);
  if (parameter.kind != Parameter::Kind::integer) return value;
  const int unused = 64 - 8 * parameter.size;
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(value << unused) >> unused);
}

std::optional<std::uint64_t> Call::bytes() const noexcept {
  const EntryInfo& facts = info(entry);
  if (facts.call_class != CallClass::alloc && facts.call_class != CallClass::copy) return std::nullopt;
  if (const auto* runtime = as_runtime_call(*this)) return runtime->byte_count();

  const std::string_view first = facts.parameters.front().type;
  if (first == "const CUDA_MEMCPY2D*") return described_bytes<CUDA_MEMCPY2D>(*this);
  if (first == "const CUDA_MEMCPY3D*") return described_bytes<CUDA_MEMCPY3D>(*this);
  if (first == "const CUDA_MEMCPY3D_PEER*") return described_bytes<CUDA_MEMCPY3D_PEER>(*this);

  std::optional<std::uint64_t> total;
  for (std::size_t index = 0; index < facts.parameters.size(); ++index) {
    const Parameter& parameter = facts.parameters[index];
    if (is_size_factor(parameter)) total = saturating_product(total.value_or(1), bits(index).value_or(0));
    if (is_fill_value(parameter)) total = saturating_product(total.value_or(1), parameter.size);
  }
  return total;
}

std::optional<CUstream> Call::stream() const noexcept {
  if (const auto* runtime = as_runtime_call(*this)) return runtime->named_stream();
  if (const CUlaunchConfig* config = launch_config(*this)) return config->hStream;
  return first_input<CUstream>(*this, "CUstream");
}

CUfunction Call::kernel() const noexcept {
  if (info(entry).call_class != CallClass::launch) return nullptr;
  if (const auto* runtime = as_runtime_call(*this))
    return static_cast<CUfunction>(const_cast<void*>(runtime->launched()));
  return first_input<CUfunction>(*this, "CUfunction").value_or(nullptr);
}

void Call::clear_outputs() const noexcept {
  const std::span<const Parameter> parameters = info(entry).parameters;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (parameters[index].role != Parameter::Role::cleared_output) continue;
    if (void* address = value_address(*this, index, parameters[index])) {
      std::memset(address, 0, parameters[index].size);
    }
  }
}

}  // namespace misfire
