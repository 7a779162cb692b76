#include <misfire/ptx/image.h>

#include "loading/cubin.h"

#include <misfire/detail/image_header.h>

#include <lz4.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

namespace misfire::ptx {
namespace {

using misfire::detail::FatbinHeader;
using misfire::detail::kBundleMagic;
using misfire::detail::kCubinMagic;
using misfire::detail::kFatbinMagic;

constexpr std::size_t kMagicBytes = 4;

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
  return tl::unexpected{
      Error{Error::Code::invalid_image, "the module image is damaged: " + std::string{what}}};
}

tl::unexpected<Error> too_large() {
  return tl::unexpected{Error{Error::Code::invalid_image, "the module image is over the limit of 256 MiB"}};
}

std::string_view before_nul(std::string_view text) { return text.substr(0, text.find('\0')); }

Result<std::string> unpack(const Member& member) {
  const MemberHeader& header = member.header;
  if ((header.flags & (MemberHeader::kLz4 | MemberHeader::kZstd)) == 0) {
    return std::string{member.payload};
  }
  if (header.unpacked_bytes > kMaxImageBytes) return too_large();
  if (header.compressed_bytes > member.payload.size()) return damaged("a compressed member is cut short");

  std::string text(header.unpacked_bytes, '\0');
  const std::string_view packed = member.payload.substr(0, header.compressed_bytes);
  const bool whole =
      (header.flags & MemberHeader::kZstd) != 0
          ? ZSTD_decompress(text.data(), text.size(), packed.data(), packed.size()) == text.size()
          : LZ4_decompress_safe(packed.data(), text.data(), static_cast<int>(packed.size()),
                                static_cast<int>(text.size())) == static_cast<int>(text.size());
  if (!whole) return damaged("a member does not decompress");
  return text;
}

Result<std::string_view> content_of(std::string_view image) {
  const auto fatbin = read_header<FatbinHeader>(image);
  if (!fatbin || fatbin->content_bytes > image.size() - fatbin->header_bytes)
    return damaged("it is cut short");
  return image.substr(fatbin->header_bytes, fatbin->content_bytes);
}

Result<std::vector<std::string>> alone(Result<std::string> text) {
  if (!text) return tl::unexpected{std::move(text.error())};
  std::vector<std::string> texts;
  texts.push_back(std::move(*text));
  return texts;
}

Result<std::vector<std::string>> extract_from_fatbin(std::string_view content, unsigned architecture) {
  std::optional<Member> best;
  std::optional<Member> cubin;
  for (std::string_view rest = content; !rest.empty();) {
    const auto header = read_header<MemberHeader>(rest);
    if (!header || header->padded_bytes > rest.size() - header->header_bytes) {
      return damaged("a member runs past its end");
    }
    const Member member{*header, rest.substr(header->header_bytes, header->padded_bytes)};
    rest.remove_prefix(header->header_bytes + header->padded_bytes);

    if (header->architecture > architecture) continue;
    // Machine code runs only within its own major architecture.
    if (header->kind == MemberHeader::kCubin && header->architecture / 10 == architecture / 10)
      cubin = member;
    if (header->kind == MemberHeader::kPtx && (!best || header->architecture > best->header.architecture)) {
      best = member;
    }
  }
  if (best) {
    Result<std::string> text = unpack(*best);
    if (text) text->resize(before_nul(*text).size());
    return alone(std::move(text));
  }
  if (cubin) {
    const Result<std::string> elf = unpack(*cubin);
    return elf ? texts_of_cubin(*elf, architecture) : tl::unexpected{elf.error()};
  }
  return tl::unexpected{Error{Error::Code::no_code_for_device,
                              "the fatbin has no code for sm_" + std::to_string(architecture)}};
}

Result<std::vector<std::string>> split_bundle(std::string_view content) {
  if (!content.empty() && !content.ends_with('\0')) return damaged("its last text has no end");
  std::vector<std::string> texts;
  for (; !content.empty(); content.remove_prefix(texts.back().size() + 1)) {
    if (content.front() == '\0') return damaged("it holds an empty text");
    texts.emplace_back(before_nul(content));
  }
  return texts;
}

/// A damaged header can claim any size, and the host must not crash on reading that much.
Result<std::string_view> claimed(const char* start, std::uint64_t bytes) {
  if (bytes > kMaxImageBytes) return too_large();
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  const std::uintptr_t skew = address % static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  if (msync(reinterpret_cast<void*>(address - skew), skew + bytes, MS_ASYNC) != 0 && errno == ENOMEM) {
    return damaged("it is cut short");
  }
  return std::string_view{start, bytes};
}

/// No magic number holds a NUL, so this never reads past a short text.
bool has_magic(const char* start, std::string_view magic) {
  return std::strncmp(start, magic.data(), magic.size()) == 0;
}

}  // namespace

bool is_wrapper(const void* start) noexcept {
  return has_magic(static_cast<const char*>(start), misfire::detail::kWrapperMagic);
}

std::vector<const void*> linked_from(const void* start) {
  constexpr int kLinkedVersion = 2;
  misfire::detail::FatbinWrapper wrapper{};
  if (is_wrapper(start)) std::memcpy(&wrapper, start, sizeof wrapper.magic + sizeof wrapper.version);
  if (wrapper.version != kLinkedVersion) return {};
  std::memcpy(&wrapper, start, sizeof wrapper);
  std::vector<const void*> parts;
  for (const auto* part = static_cast<const void* const*>(wrapper.linked_fatbins);
       part != nullptr && *part != nullptr; ++part)
    parts.push_back(*part);
  return parts;
}

Result<std::string_view> image_at(const void* start) {
  const auto* bytes = static_cast<const char*>(start);
  if (is_wrapper(start)) {
    misfire::detail::FatbinWrapper wrapper{};
    std::memcpy(&wrapper, bytes, offsetof(misfire::detail::FatbinWrapper, linked_fatbins));
    bytes = static_cast<const char*>(wrapper.fatbin);
    if (bytes == nullptr || !claimed(bytes, sizeof(FatbinHeader)) || !has_magic(bytes, kFatbinMagic)) {
      return damaged("its wrapper points to no fatbin");
    }
  }
  if (has_magic(bytes, kCubinMagic)) return claimed(bytes, misfire::detail::size_of_cubin(bytes));
  if (has_magic(bytes, kFatbinMagic) || has_magic(bytes, kBundleMagic)) {
    FatbinHeader header{};
    std::memcpy(&header, bytes, sizeof header);
    if (header.content_bytes > kMaxImageBytes) return too_large();
    return claimed(bytes, header.header_bytes + header.content_bytes);
  }
  const std::size_t length = strnlen(bytes, kMaxImageBytes + 1);
  if (length > kMaxImageBytes) return too_large();
  return std::string_view{bytes, length};
}

Result<std::vector<std::string>> extract_ptx(std::string_view image, unsigned architecture) {
  if (image.size() > kMaxImageBytes) return too_large();
  if (is_cubin(image)) return texts_of_cubin(image, architecture);
  if (!is_bundle(image) && !image.starts_with(kFatbinMagic)) return alone(std::string{before_nul(image)});
  const Result<std::string_view> content = content_of(image);
  if (!content) return tl::unexpected{content.error()};
  return is_bundle(image) ? split_bundle(*content) : extract_from_fatbin(*content, architecture);
}

bool is_bundle(std::string_view image) noexcept { return image.starts_with(kBundleMagic); }

Result<std::string> bundle(std::span<const std::string> texts) {
  FatbinHeader header{.magic = 0, .version = 1, .header_bytes = sizeof header, .content_bytes = 0};
  for (const std::string& text : texts) header.content_bytes += text.size() + 1;
  if (sizeof header + header.content_bytes > kMaxImageBytes) return too_large();
  std::memcpy(&header.magic, kBundleMagic.data(), kMagicBytes);
  std::string image{reinterpret_cast<const char*>(&header), sizeof header};
  for (const std::string& text : texts) image.append(text).push_back('\0');
  return image;
}

}  // namespace misfire::ptx
