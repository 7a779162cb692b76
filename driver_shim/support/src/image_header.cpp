#include <misfire/detail/image_header.h>

#include <elf.h>

#include <algorithm>
#include <cstring>

namespace misfire::detail {
namespace {

template <class Record>
Record record_at(const char* start) noexcept {
  Record record{};
  std::memcpy(&record, start, sizeof record);
  return record;
}

/// It cannot overflow, and is beyond any image if either number is.
std::uint64_t end_of(std::uint64_t offset, std::uint64_t bytes) noexcept {
  constexpr std::uint64_t kBeyondAnyImage = std::uint64_t{1} << 62;
  return std::min(offset, kBeyondAnyImage) + std::min(bytes, kBeyondAnyImage);
}

bool is_cubin_cut_short(std::string_view image) noexcept {
  if (image.size() < sizeof(Elf64_Ehdr) || size_of_cubin(image.data()) > image.size()) return true;
  const auto header = record_at<Elf64_Ehdr>(image.data());
  if (header.e_shnum != 0 && header.e_shentsize < sizeof(Elf64_Shdr)) return true;
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const auto section = record_at<Elf64_Shdr>(image.data() + header.e_shoff + index * header.e_shentsize);
    // NVIDIA's own types include some, such as shared memory, that have a size and no bytes in the file.
    const bool is_in_file = section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC;
    if (is_in_file && end_of(section.sh_offset, section.sh_size) > image.size()) return true;
  }
  return false;
}

}  // namespace

std::uint64_t size_of_cubin(const char* start) noexcept {
  const auto header = record_at<Elf64_Ehdr>(start);
  return std::max({std::uint64_t{sizeof header},
                   end_of(header.e_shoff, std::uint64_t{header.e_shnum} * header.e_shentsize),
                   end_of(header.e_phoff, std::uint64_t{header.e_phnum} * header.e_phentsize)});
}

bool is_cut_short(std::string_view image) noexcept {
  if (image.starts_with(ELFMAG)) return is_cubin_cut_short(image);
  if (image.starts_with(kWrapperMagic)) return image.size() < sizeof(FatbinWrapper);
  if (!image.starts_with(kFatbinMagic) && !image.starts_with(kBundleMagic)) return false;
  if (image.size() < sizeof(FatbinHeader)) return true;
  const auto header = record_at<FatbinHeader>(image.data());
  return end_of(header.header_bytes, header.content_bytes) > image.size();
}

}  // namespace misfire::detail
