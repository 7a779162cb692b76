// The images that nvcc makes of the sources in this folder.
#pragma once

#include <cstddef>
#include <span>

namespace misfire::embedded {

using Image = std::span<const std::byte>;

/// What nvcc's host code registers.
struct Wrapper {
  int magic = 0x466243b1;
  int version = 1;
  const void* fatbin = nullptr;
  const void* unused = nullptr;
};

// Fatbins that hold only PTX.
[[nodiscard]] Image plain_fatbin();
[[nodiscard]] Image lz4_fatbin();
[[nodiscard]] Image zstd_fatbin();

// Machine code for sm_90.
[[nodiscard]] Image cubin();
[[nodiscard]] Image cubin_with_ptx();
/// Of weak.ptx, with its PTX.
[[nodiscard]] Image cubin_linked_twice();
[[nodiscard]] Image relocatable_cubin();
[[nodiscard]] Image machine_code_fatbin();

// Machine code for sm_80.
[[nodiscard]] Image foreign_cubin();
[[nodiscard]] Image foreign_fatbin();

// Host code with the relocatable PTX of called.cu.
[[nodiscard]] Image host_object();
[[nodiscard]] Image host_archive();

}  // namespace misfire::embedded
