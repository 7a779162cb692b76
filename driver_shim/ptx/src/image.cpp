#include <misfire/ptx/image.h>

#include <lz4.h>
#include <zstd.h>

#include <cstdint>
#include <cstring>
#include <optional>

namespace misfire::ptx {
namespace {

constexpr std::string_view kFatbinMagic = "\x50\xed\x55\xba";
constexpr std::string_view kElfMagic = "\177ELF";
constexpr std::size_t kMagicBytes = 4;

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t content_bytes;
};

/// Precedes each PTX text or cubin in a fatbin.
struct MemberHeader {
  static constexpr std::uint16_t kPtx = 1;
  static constexpr std::uint16_t kCubin = 2;
  static constexpr std::uint64_t kLz4 = 0x2000;
  static constexpr std::uint64_t kZstd = 0x8000;

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_bytes;
  std::uint64_t padded_bytes;
  std::uint32_t compressed_bytes;
  std::uint32_t unused_20[2];
  std::uint32_t architecture;
  std::uint64_t unused_32;
  std::uint64_t flags;
  std::uint64_t unused_48;
  std::uint64_t unpacked_bytes;
};
static_assert(sizeof(FatbinHeader) == 16 && sizeof(MemberHeader) == 64);

struct Member {
  MemberHeader header;
  std::string_view payload;
};

template <class Header>
std::optional<Header> read_header(std::string_view bytes) {
  if (bytes.size() < sizeof(Header)) return std::nullopt;
  Header header{};
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.header_bytes < sizeof header || header.header_bytes > bytes.size()) return std::nullopt;
  return header;
}

tl::unexpected<Error> damaged(std::string_view what) {
  return tl::unexpected{Error{Error::Code::invalid_image, "the fatbin is damaged: " + std::string{what}}};
}

tl::unexpected<Error> too_large() {
  return tl::unexpected{Error{Error::Code::invalid_image, "the module image is over the limit of 256 MiB"}};
}

tl::unexpected<Error> machine_code_only() {
  return tl::unexpected{Error{Error::Code::not_supported,
                              "the module image has machine code and no PTX for this device; add PTX, as "
                              "with nvcc -gencode arch=compute_75,code=compute_75"}};
}

std::string_view before_nul(std::string_view text) { return text.substr(0, text.find('\0')); }

Result<std::string> unpack(const Member& member) {
  const MemberHeader& header = member.header;
  if ((header.flags & (MemberHeader::kLz4 | MemberHeader::kZstd)) == 0) {
    return std::string{before_nul(member.payload)};
  }
  if (header.unpacked_bytes > kMaxImageBytes) return too_large();
  if (header.compressed_bytes > member.payload.size()) return damaged("its compressed PTX is cut short");

  std::string text(header.unpacked_bytes, '\0');
  const std::string_view packed = member.payload.substr(0, header.compressed_bytes);
  const bool whole =
      (header.flags & MemberHeader::kZstd) != 0
          ? ZSTD_decompress(text.data(), text.size(), packed.data(), packed.size()) == text.size()
          : LZ4_decompress_safe(packed.data(), text.data(), static_cast<int>(packed.size()),
                                static_cast<int>(text.size())) == static_cast<int>(text.size());
  if (!whole) return damaged("its PTX does not decompress");
  text.resize(before_nul(text).size());
  return text;
}

Result<std::string> extract_from_fatbin(std::string_view image, unsigned architecture) {
  const auto fatbin = read_header<FatbinHeader>(image);
  if (!fatbin || fatbin->content_bytes > image.size() - fatbin->header_bytes)
    return damaged("it is cut short");

  std::optional<Member> best;
  bool has_machine_code = false;
  for (std::string_view rest = image.substr(fatbin->header_bytes, fatbin->content_bytes); !rest.empty();) {
    const auto header = read_header<MemberHeader>(rest);
    if (!header || header->padded_bytes > rest.size() - header->header_bytes) {
      return damaged("a member runs past its end");
    }
    const Member member{*header, rest.substr(header->header_bytes, header->padded_bytes)};
    rest.remove_prefix(header->header_bytes + header->padded_bytes);

    if (header->architecture > architecture) continue;
    // Machine code runs only within its own major architecture.
    has_machine_code |=
        header->kind == MemberHeader::kCubin && header->architecture / 10 == architecture / 10;
    if (header->kind == MemberHeader::kPtx && (!best || header->architecture > best->header.architecture)) {
      best = member;
    }
  }
  if (best) return unpack(*best);
  if (has_machine_code) return machine_code_only();
  return tl::unexpected{Error{Error::Code::no_code_for_device,
                              "the fatbin has no code for sm_" + std::to_string(architecture)}};
}

}  // namespace

ImageKind kind_of(std::string_view image) noexcept {
  if (image.starts_with(kFatbinMagic)) return ImageKind::fatbin;
  return image.starts_with(kElfMagic) ? ImageKind::cubin : ImageKind::text;
}

Result<std::string_view> image_at(const void* start) {
  const auto* bytes = static_cast<const char*>(start);
  // Neither magic number holds a NUL, so this never reads past a short text.
  const std::string_view magic{bytes, strnlen(bytes, kMagicBytes)};
  const ImageKind kind = kind_of(magic);
  if (kind == ImageKind::cubin) return magic;
  if (kind == ImageKind::fatbin) {
    FatbinHeader header{};
    std::memcpy(&header, bytes, sizeof header);
    if (header.content_bytes > kMaxImageBytes) return too_large();
    return std::string_view{bytes, header.header_bytes + header.content_bytes};
  }
  const std::size_t length = strnlen(bytes, kMaxImageBytes + 1);
  if (length > kMaxImageBytes) return too_large();
  return std::string_view{bytes, length};
}

Result<std::string> extract_ptx(std::string_view image, unsigned architecture) {
  if (image.size() > kMaxImageBytes) return too_large();
  const ImageKind kind = kind_of(image);
  if (kind == ImageKind::cubin) return machine_code_only();
  if (kind == ImageKind::fatbin) return extract_from_fatbin(image, architecture);
  return std::string{before_nul(image)};
}

}  // namespace misfire::ptx
