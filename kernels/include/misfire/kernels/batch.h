// Batched forms of the kernels, which allocate their output and wait for it.
//
// Every item is checked before any driver call. However a call ends, its work is complete or the context is
// poisoned. The first item whose status word is set fails the batch with KernelStatus. Temporary memory comes
// from the pool `scratch`, which suits `PoolOptions::scratch()`.
#pragma once

#include <misfire/kernels/byte_copy.h>
#include <misfire/kernels/colour_store.h>
#include <misfire/kernels/core_transform.h>
#include <misfire/kernels/wavelet.h>
#include <misfire/runtime/kernel_output.h>

#include <span>

namespace misfire::kernels {

/// The sources, end to end. No bytes are unusable, so there is no status word.
[[nodiscard]] Result<KernelOutput> gather(const ByteCopy& kernel, const Stream& stream,
                                          std::span<const DeviceSpan> sources);

/// The source of `CoreTransform::inverse`.
struct BlockPlane {
  DeviceSpan coefficients;
  PlaneSize size;
};

/// The planes of samples, end to end, in a buffer from `scratch`.
[[nodiscard]] Result<PooledKernelOutput> decode_blocks(const CoreTransform& kernel, const Stream& stream,
                                                       const Pool& scratch,
                                                       std::span<const BlockPlane> planes);

/// The wavelet coefficients of three components.
struct Tile {
  ComponentPlanes coefficients;
  PlaneSize size;
  unsigned levels = 0;
};

/// The inverse wavelet and then the colour store. Safe to copy and to use from any thread.
template <CodecSample Sample>
class TileDecoder {
 public:
  /// Loads the kernels into the context, which the result keeps alive. It fails as `Module::load` does.
  [[nodiscard]] static Result<TileDecoder> load(const Context& context);

  /// A buffer of pixels for each tile.
  [[nodiscard]] Result<KernelBatchOutput> decode_each(const Stream& stream, const Pool& scratch,
                                                      std::span<const Tile> tiles) const;
  /// One buffer, in which each tile's pixels start at a multiple of 16 bytes.
  [[nodiscard]] Result<KernelRangedOutput> decode_packed(const Stream& stream, const Pool& scratch,
                                                         std::span<const Tile> tiles) const;

  [[nodiscard]] const Context& context() const noexcept { return wavelet_.context(); }

 private:
  TileDecoder(Wavelet<Sample> wavelet, ColourStore<Sample> colour) noexcept
      : wavelet_{std::move(wavelet)}, colour_{std::move(colour)} {}

  [[nodiscard]] Result<ExecutionCounters> decode_into(const Stream& stream, const Pool& scratch,
                                                      std::span<const Tile> tiles,
                                                      std::span<const DeviceSpan> targets) const;

  Wavelet<Sample> wavelet_;
  ColourStore<Sample> colour_;
};

}  // namespace misfire::kernels
