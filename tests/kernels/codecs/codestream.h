// Grey images of signed 16-bit samples, through OpenJPEG's encoder and decoder. Failures throw.
#pragma once

#include <misfire/kernels/plane.h>

#include <cstdint>
#include <vector>

namespace misfire::test {

using Codestream = std::vector<std::uint8_t>;

enum class Filter : bool { reversible, irreversible };

/// With no limit on the rate, and a tile-part for each resolution.
[[nodiscard]] Codestream encode(const std::vector<std::int32_t>& samples, kernels::PlaneSize size,
                                unsigned levels, Filter filter);

/// The image with that many levels left undone.
[[nodiscard]] std::vector<std::int32_t> decode(const Codestream& codestream, unsigned reduction);

/// Cuts off the three finest bands, which a decoder then takes to be zero.
[[nodiscard]] Codestream without_finest_bands(Codestream codestream);

}  // namespace misfire::test
