// Numbers, sizes and durations as people write them. Each error is a cause that quotes the text.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <tl/expected.hpp>

namespace misfire::detail {

/// Decimal, or hexadecimal after "0x".
[[nodiscard]] tl::expected<std::uint64_t, std::string> parse_natural(std::string_view text);

/// Such as "4096", "64 KiB" or "1.5g". K and KiB are 1024 bytes and KB is 1000; likewise M, G and T.
/// A fraction of a byte is dropped.
[[nodiscard]] tl::expected<std::uint64_t, std::string> parse_size(std::string_view text);

/// Such as "250ms" or "1.5 s", in ns, us, ms, s, m or h. Only 0 may go without a unit.
[[nodiscard]] tl::expected<std::chrono::nanoseconds, std::string> parse_duration(std::string_view text);

/// These pick the largest unit that loses nothing.
[[nodiscard]] std::string size_text(std::uint64_t bytes);
[[nodiscard]] std::string duration_text(std::chrono::nanoseconds duration);

}  // namespace misfire::detail
