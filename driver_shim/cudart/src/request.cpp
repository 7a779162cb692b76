#include "request.h"

#include <misfire/layer.h>

#include <utility>

#include "bind.h"
#include "images.h"

namespace misfire::cudart {
namespace {

thread_local Request* current_request = nullptr;

/// Makes each driver call a part of the thread's runtime call.
class OnBehalf final : public Layer {
 public:
  explicit OnBehalf(Driver table) : Layer{std::move(table)} {
    for (const EntryInfo& entry : all_entries()) per_thread_[index_of(entry.entry)] = entry.entry;
    for (const EntryInfo& entry : all_entries()) {
      if (!entry.per_thread) continue;
      if (const auto plain = find_entry(entry.symbol.substr(0, entry.symbol.rfind('_'))))
        per_thread_[index_of(*plain)] = entry.entry;
    }
  }

  CUresult handle(Call& call) override {
    Request& outer = *current_request;
    if (info(outer.entry).per_thread) call.entry = per_thread_[index_of(call.entry)];
    call.outer = &outer;
    call.site = outer.site;
    call.deferred_fault = outer.deferred_fault;
    call.will_be_failed = outer.will_be_failed;
    const CUresult result = next().invoke(call);
    outer.site.stack = call.site.stack;
    outer.deferred_fault = call.deferred_fault;
    if (call.injected != CUDA_SUCCESS) outer.injected = call.injected;
    return result;
  }

 private:
  std::array<Entry, kEntryCount> per_thread_{};
};

const Driver& on_behalf(const Driver& table) {
  // Never destroyed, since exit handlers and other threads may still call.
  static const auto* const driver = new Driver{Layer::stack(std::make_shared<OnBehalf>(table))};
  return *driver;
}

std::uint64_t volume_of(const cudaExtent& extent) noexcept {
  return detail::saturating_product(detail::saturating_product(extent.width, extent.height), extent.depth);
}

template <class Copy>
std::optional<std::uint64_t> bytes_of(const Copy* copy) noexcept {
  if (copy == nullptr || copy->srcArray != nullptr || copy->dstArray != nullptr) return std::nullopt;
  return volume_of(copy->extent);
}

}  // namespace

Request::Request(const Call& call, int cuda_release, const Driver& table, const Host& process)
    : RuntimeCall{call},
      driver{on_behalf(table)},
      host{process},
      release{cuda_release},
      interrupted_{std::exchange(current_request, this)} {}

Request::~Request() { current_request = interrupted_; }

CUresult Request::perform() {
  return outcome_of([this] { return serve(*this); });
}

template <class T>
const T* Request::argument_of_type(std::string_view type) const noexcept {
  for (std::size_t index = 0; const Parameter& parameter : info(entry).parameters) {
    if (parameter.type == type && parameter.role == Parameter::Role::input) return &argument<T>(index);
    ++index;
  }
  return nullptr;
}

std::optional<std::uint64_t> Request::byte_count() const noexcept {
  // An array's sizes count elements, and a batch's count is of its members.
  if (argument_of_type<void*>("const cudaChannelFormatDesc*") != nullptr ||
      info(entry).name.ends_with("BatchAsync"))
    return std::nullopt;
  if (const auto* extent = argument_of_type<cudaExtent>("cudaExtent")) return volume_of(*extent);
  if (const auto* copy = argument_of_type<const cudaMemcpy3DParms*>("const cudaMemcpy3DParms*"))
    return bytes_of(*copy);
  if (const auto* copy = argument_of_type<const cudaMemcpy3DPeerParms*>("const cudaMemcpy3DPeerParms*"))
    return bytes_of(*copy);
  std::optional<std::uint64_t> total;
  for (std::size_t index = 0; const Parameter& parameter : info(entry).parameters) {
    const std::string_view name = parameter.name;
    if (name == "size" || name == "count" || name == "width" || name == "height")
      total = detail::saturating_product(total.value_or(1), bits(index).value_or(0));
    ++index;
  }
  return total;
}

std::optional<CUstream> Request::named_stream() const noexcept {
  if (const auto* stream = argument_of_type<CUstream>("cudaStream_t")) return *stream;
  const auto* config = argument_of_type<const cudaLaunchConfig_t*>("const cudaLaunchConfig_t*");
  return config != nullptr && *config != nullptr ? Queue{(*config)->stream} : std::nullopt;
}

const void* Request::launched() const noexcept {
  const auto* function =
      info(entry).call_class == CallClass::launch ? argument_of_type<const void*>("const void*") : nullptr;
  return function != nullptr ? *function : nullptr;
}

std::string Request::launched_name() const { return Images::instance().kernel_name(launched()); }

}  // namespace misfire::cudart
