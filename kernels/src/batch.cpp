#include <misfire/kernels/batch.h>
#include <misfire/runtime/stage.h>

#include <algorithm>
#include <string>

#include "launching.h"

namespace misfire::kernels {
namespace {

/// Where the items of a batch lie in one buffer.
class Layout {
 public:
  void append(std::size_t bytes, std::size_t alignment = 1) {
    ranges_.push_back({divide_up(this->bytes(), alignment) * alignment, bytes});
  }

  [[nodiscard]] std::size_t bytes() const noexcept {
    return ranges_.empty() ? 0 : ranges_.back().offset + ranges_.back().bytes;
  }
  [[nodiscard]] const std::vector<ByteRange>& ranges() const noexcept { return ranges_; }

  /// `buffer` must hold `bytes()`.
  [[nodiscard]] std::vector<DeviceSpan> cut(DeviceSpan buffer) const {
    std::vector<DeviceSpan> parts;
    parts.reserve(ranges_.size());
    for (const ByteRange& range : ranges_) parts.push_back(buffer.subspan(range.offset, range.bytes).value());
    return parts;
  }

 private:
  std::vector<ByteRange> ranges_;
};

/// Queues each item and waits. Whatever fails, the work is then complete or the context is poisoned, so the
/// caller may drop its buffers.
Result<ExecutionCounters> run_items(const Stream& stream, const char* name, std::size_t items,
                                    detail::FunctionRef<Result<ExecutionCounters>(std::size_t)> queue) {
  ExecutionCounters total;
  if (items == 0) return total;
  const auto queue_all = [&]() -> Status {
    for (std::size_t item = 0; item < items; ++item) {
      const Result<ExecutionCounters> counters = queue(item);
      if (!counters) return fail(counters.error());
      total += *counters;
    }
    return {};
  };
  const auto ran = run_stage(stream, queue_all, {.timing = Timing::off, .range = name});
  if (!ran) return fail(ran.error());
  return total;
}

/// The same, with a status word for each item.
Result<ExecutionCounters> run_with_status(
    const Stream& stream, const Pool& scratch, const char* name, std::size_t items,
    detail::FunctionRef<Result<ExecutionCounters>(std::size_t, DeviceSpan)> queue) {
  std::vector<std::uint32_t> words(items);
  const Result<PooledBuffer> status = scratch.take(items * kWordBytes);
  if (!status) return fail(status.error());

  Result<ExecutionCounters> counters = run_items(stream, name, items, [&](std::size_t item) {
    const Status ready = item == 0 ? stream.fill(status->span(), std::byte{0}) : Status{};
    return ready.and_then(
        [&] { return queue(item, status->span().subspan(item * kWordBytes, kWordBytes).value()); });
  });
  if (!counters) return counters;
  const Status fetched = stream.download(std::as_writable_bytes(std::span{words}), status->span());
  if (!fetched) return fail(fetched.error());

  const auto set = std::ranges::find_if(words, [](std::uint32_t word) { return word != 0; });
  if (set == words.end()) return counters;
  return fail(
      Error::kernel_status(std::string{name} + ", item " + std::to_string(set - words.begin()), *set));
}

Status check_contexts(const Context& kernels, const Stream& stream, const Pool& scratch) {
  if (scratch.context() != kernels)
    return fail(Error::invalid_argument("the pool belongs to another context"));
  return check_operands(kernels, stream, {}, {});
}

Status check_tiles(const Context& kernels, const Stream& stream, const Pool& scratch,
                   std::span<const Tile> tiles) {
  Status status = check_contexts(kernels, stream, scratch);
  for (const Tile& tile : tiles) {
    if (status) status = check_wavelet_shape(tile.size, tile.levels);
    for (const DeviceSpan& plane : tile.coefficients) {
      if (status) status = check_operands(kernels, stream, {}, {{plane, plane_bytes(tile.size)}});
    }
  }
  return status;
}

/// Three planes and then the wavelet's scratch. The stream orders the tiles, so they all use the same ones.
Layout workspace_for(std::span<const Tile> tiles) {
  std::size_t plane = 0;
  std::size_t scratch = 0;
  for (const Tile& tile : tiles) {
    plane = std::max(plane, plane_bytes(tile.size));
    scratch = std::max(scratch, Wavelet53::scratch_bytes(tile.size, tile.levels));
  }
  Layout layout;
  for (const std::size_t bytes : {plane, plane, plane, scratch}) layout.append(bytes, kVectorBytes);
  return layout;
}

}  // namespace

Result<KernelOutput> gather(const ByteCopy& kernel, const Stream& stream,
                            std::span<const DeviceSpan> sources) {
  Status usable = check_operands(kernel.context(), stream, {}, {});
  Layout layout;
  for (const DeviceSpan& source : sources) {
    if (usable) usable = check_operands(kernel.context(), stream, {}, {{source, source.size(), 1}});
    layout.append(source.size());
  }
  if (!usable) return fail(usable.error());

  Result<DeviceBuffer> buffer = DeviceBuffer::allocate(stream.context(), layout.bytes());
  if (!buffer) return fail(buffer.error());
  const std::vector<DeviceSpan> targets = layout.cut(buffer->span());
  const auto counters = run_items(stream, "gather", sources.size(), [&](std::size_t item) {
    return kernel.copy(stream, targets[item], sources[item]);
  });
  if (!counters) return fail(counters.error());
  return KernelOutput{std::move(*buffer), *counters};
}

Result<PooledKernelOutput> decode_blocks(const CoreTransform& kernel, const Stream& stream,
                                         const Pool& scratch, std::span<const BlockPlane> planes) {
  Status usable = check_contexts(kernel.context(), stream, scratch);
  Layout layout;
  for (const auto& [coefficients, size] : planes) {
    if (usable) usable = check_block_shape(size);
    if (usable)
      usable =
          check_operands(kernel.context(), stream, {}, {{coefficients, plane_bytes(size), kVectorBytes}});
    layout.append(plane_bytes(size));
  }
  if (!usable) return fail(usable.error());

  Result<PooledBuffer> buffer = scratch.take(layout.bytes());
  if (!buffer) return fail(buffer.error());
  const std::vector<DeviceSpan> targets = layout.cut(buffer->span());
  const auto queue = [&](std::size_t item, DeviceSpan status) {
    return kernel.inverse(stream, targets[item], planes[item].coefficients, status, planes[item].size);
  };
  const auto counters = run_with_status(stream, scratch, "decode_blocks", planes.size(), queue);
  if (!counters) return fail(counters.error());
  return PooledKernelOutput{std::move(*buffer), *counters};
}

template <CodecSample Sample>
Result<TileDecoder<Sample>> TileDecoder<Sample>::load(const Context& context) {
  auto wavelet = Wavelet<Sample>::load(context);
  if (!wavelet) return fail(wavelet.error());
  auto colour = ColourStore<Sample>::load(context);
  if (!colour) return fail(colour.error());
  return TileDecoder{std::move(*wavelet), std::move(*colour)};
}

template <CodecSample Sample>
Result<KernelBatchOutput> TileDecoder<Sample>::decode_each(const Stream& stream, const Pool& scratch,
                                                           std::span<const Tile> tiles) const {
  if (const Status usable = check_tiles(context(), stream, scratch, tiles); !usable)
    return fail(usable.error());
  std::vector<DeviceBuffer> buffers;
  std::vector<DeviceSpan> targets;
  for (const Tile& tile : tiles) {
    Result<DeviceBuffer> buffer = DeviceBuffer::allocate(stream.context(), pixel_bytes(tile.size));
    if (!buffer) return fail(buffer.error());
    targets.push_back(buffer->span());
    buffers.push_back(std::move(*buffer));
  }
  const auto counters = decode_into(stream, scratch, tiles, targets);
  if (!counters) return fail(counters.error());
  return KernelBatchOutput{std::move(buffers), *counters};
}

template <CodecSample Sample>
Result<KernelRangedOutput> TileDecoder<Sample>::decode_packed(const Stream& stream, const Pool& scratch,
                                                              std::span<const Tile> tiles) const {
  if (const Status usable = check_tiles(context(), stream, scratch, tiles); !usable)
    return fail(usable.error());
  Layout layout;
  for (const Tile& tile : tiles) layout.append(pixel_bytes(tile.size), kVectorBytes);
  Result<DeviceBuffer> buffer = DeviceBuffer::allocate(stream.context(), layout.bytes());
  if (!buffer) return fail(buffer.error());
  const auto counters = decode_into(stream, scratch, tiles, layout.cut(buffer->span()));
  if (!counters) return fail(counters.error());
  return KernelRangedOutput{std::move(*buffer), layout.ranges(), *counters};
}

template <CodecSample Sample>
Result<ExecutionCounters> TileDecoder<Sample>::decode_into(const Stream& stream, const Pool& scratch,
                                                           std::span<const Tile> tiles,
                                                           std::span<const DeviceSpan> targets) const {
  const Layout layout = workspace_for(tiles);
  const Result<PooledBuffer> workspace = scratch.take(layout.bytes());
  if (!workspace) return fail(workspace.error());
  const std::vector<DeviceSpan> parts = layout.cut(workspace->span());
  const ComponentPlanes samples{parts[0], parts[1], parts[2]};

  const auto queue = [&](std::size_t item, DeviceSpan status) -> Result<ExecutionCounters> {
    const Tile& tile = tiles[item];
    ExecutionCounters total;
    for (std::size_t component = 0; component < samples.size(); ++component) {
      auto lifted = wavelet_.inverse(stream, samples[component], tile.coefficients[component], parts.back(),
                                     tile.size, tile.levels);
      if (!lifted) return lifted;
      total += *lifted;
    }
    auto stored = colour_.store(stream, targets[item], samples, status, tile.size);
    if (stored) *stored += total;
    return stored;
  };
  return run_with_status(stream, scratch, "decode_tiles", tiles.size(), queue);
}

template class TileDecoder<std::int32_t>;
template class TileDecoder<float>;

}  // namespace misfire::kernels
