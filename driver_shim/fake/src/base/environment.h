// The driver's environment variables, which it reads once, in cuInit.
#pragma once

#include <cuda.h>

#include <optional>
#include <string_view>
#include <vector>

namespace misfire::fake {

/// Boards are the devices of the machine, numbered before CUDA_VISIBLE_DEVICES picks from them.
[[nodiscard]] CUuuid uuid_of_board(int board) noexcept;

/// The boards that a value of CUDA_VISIBLE_DEVICES names, by number or by the start of a UUID, up to the
/// first word that names none. Nothing if it names one twice.
[[nodiscard]] std::optional<std::vector<int>> visible_boards(std::string_view list, int boards);

}  // namespace misfire::fake
