#include <misfire/kernels/colour_store.h>

#include "colour_store.fatbin.h"
#include "launching.h"

namespace misfire::kernels {

template <CodecSample Sample>
Result<ColourStore<Sample>> ColourStore<Sample>::load(const Context& context) {
  const char* name = std::integral<Sample> ? "store_reversible" : "store_irreversible";
  return load_kernel(context, embedded::colour_store(), name).map([](Kernel kernel) {
    return ColourStore{std::move(kernel)};
  });
}

template <CodecSample Sample>
Result<ExecutionCounters> ColourStore<Sample>::store(const Stream& stream, DeviceSpan target,
                                                     const ComponentPlanes& source, DeviceSpan status,
                                                     PlaneSize size) const {
  const auto& [y, cb, cr] = source;
  const std::size_t bytes = plane_bytes(size);
  Status queued = check_size(size);
  if (queued) {
    queued = check_operands(context(), stream, {{target, pixel_bytes(size), 1}, {status, kWordBytes}},
                            {{y, bytes}, {cb, bytes}, {cr, bytes}});
  }
  const LaunchShape shape = shape_for(divide_up(size.samples(), 4), 256);
  if (queued) queued = stream.launch(kernel_, shape, target, y, cb, cr, status, size.samples());
  return queued.map([] { return decode_launches(1); });
}

template class ColourStore<std::int32_t>;
template class ColourStore<float>;

}  // namespace misfire::kernels
