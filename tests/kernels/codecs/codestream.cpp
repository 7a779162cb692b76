#include "codestream.h"

#include <openjpeg.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <stdexcept>

namespace misfire::test {
namespace {

using OpjCodec = std::unique_ptr<opj_codec_t, decltype(&opj_destroy_codec)>;
using OpjImage = std::unique_ptr<opj_image_t, decltype(&opj_image_destroy)>;
using OpjStream = std::unique_ptr<opj_stream_t, decltype(&opj_stream_destroy)>;
using Unread = std::span<const std::uint8_t>;

void require(OPJ_BOOL succeeded, const char* step) {
  if (succeeded == OPJ_FALSE) throw std::runtime_error{std::string{"OpenJPEG failed to "} + step};
}

OPJ_SIZE_T append_bytes(void* bytes, OPJ_SIZE_T count, void* codestream) {
  std::copy_n(static_cast<const std::uint8_t*>(bytes), count,
              std::back_inserter(*static_cast<Codestream*>(codestream)));
  return count;
}

OPJ_SIZE_T take_bytes(void* bytes, OPJ_SIZE_T most, void* source) {
  Unread& unread = *static_cast<Unread*>(source);
  if (unread.empty()) return static_cast<OPJ_SIZE_T>(-1);
  const std::size_t count = std::min(most, unread.size());
  std::copy_n(unread.begin(), count, static_cast<std::uint8_t*>(bytes));
  unread = unread.subspan(count);
  return count;
}

}  // namespace

Codestream encode(const std::vector<std::int32_t>& samples, kernels::PlaneSize size, unsigned levels,
                  Filter filter) {
  opj_image_cmptparm_t component{.dx = 1, .dy = 1, .w = size.width, .h = size.height, .prec = 16, .sgnd = 1};
  const OpjImage image{opj_image_create(1, &component, OPJ_CLRSPC_GRAY), opj_image_destroy};
  image->x1 = size.width;
  image->y1 = size.height;
  std::ranges::copy(samples, image->comps[0].data);

  opj_cparameters_t parameters;
  opj_set_default_encoder_parameters(&parameters);
  parameters.numresolution = static_cast<int>(levels) + 1;
  parameters.irreversible = filter == Filter::irreversible ? 1 : 0;
  parameters.tcp_numlayers = 1;
  parameters.cp_disto_alloc = 1;
  parameters.prog_order = OPJ_RLCP;
  parameters.tp_on = 1;
  parameters.tp_flag = 'R';

  Codestream codestream;
  const OpjCodec codec{opj_create_compress(OPJ_CODEC_J2K), opj_destroy_codec};
  const OpjStream stream{opj_stream_default_create(OPJ_FALSE), opj_stream_destroy};
  opj_stream_set_user_data(stream.get(), &codestream, nullptr);
  opj_stream_set_write_function(stream.get(), append_bytes);
  require(opj_setup_encoder(codec.get(), &parameters, image.get()), "set up its encoder");
  require(opj_start_compress(codec.get(), image.get(), stream.get()), "start encoding");
  require(opj_encode(codec.get(), stream.get()), "encode");
  require(opj_end_compress(codec.get(), stream.get()), "finish encoding");
  return codestream;
}

std::vector<std::int32_t> decode(const Codestream& codestream, unsigned reduction) {
  opj_dparameters_t parameters;
  opj_set_default_decoder_parameters(&parameters);
  parameters.cp_reduce = reduction;

  Unread unread{codestream};
  const OpjCodec codec{opj_create_decompress(OPJ_CODEC_J2K), opj_destroy_codec};
  const OpjStream stream{opj_stream_default_create(OPJ_TRUE), opj_stream_destroy};
  opj_stream_set_user_data(stream.get(), &unread, nullptr);
  opj_stream_set_user_data_length(stream.get(), unread.size());
  opj_stream_set_read_function(stream.get(), take_bytes);
  require(opj_setup_decoder(codec.get(), &parameters), "set up its decoder");
  require(opj_decoder_set_strict_mode(codec.get(), OPJ_FALSE), "allow a cut codestream");
  opj_image_t* header = nullptr;
  require(opj_read_header(stream.get(), codec.get(), &header), "read the header");
  const OpjImage image{header, opj_image_destroy};
  require(opj_decode(codec.get(), stream.get(), image.get()), "decode");

  const opj_image_comp_t& component = image->comps[0];
  return {component.data, component.data + std::size_t{component.w} * component.h};
}

// Coded data cannot hold a marker, so the last start of a tile-part is found by its bytes.
Codestream without_finest_bands(Codestream codestream) {
  constexpr std::array<std::uint8_t, 4> kStartOfTilePart{0xff, 0x90, 0, 10};
  codestream.erase(
      std::find_end(codestream.begin(), codestream.end(), kStartOfTilePart.begin(), kStartOfTilePart.end()),
      codestream.end());
  codestream.insert(codestream.end(), {0xff, 0xd9});
  return codestream;
}

}  // namespace misfire::test
