// Runs PTX on one allocation, with no driver around it.
#pragma once

#include <gmock/gmock.h>
#include <misfire/ptx/execute.h>

#include <cstring>

namespace misfire::ptx {

inline constexpr std::uint64_t kStart = 0x70000 - 256;  // so that it spans two pages
inline constexpr std::string_view kHeader = ".version 8.0\n.target sm_90\n.address_size 64\n";

/// The body starts on line 5. It has `out`, the allocation's address; `id`, the thread's x; and `at`, which
/// is `out + 4 * id`.
inline std::string kernel_with(std::string_view body, std::string_view before = "") {
  return std::string{kHeader} + std::string{before} +
         ".entry k(.param .u64 a) { .reg .b64 out, at, %d<4>; .reg .b32 id, %r<8>; .reg .pred p, q; "
         "ld.param.u64 out, [a]; mov.u32 id, %tid.x; mad.wide.u32 at, id, 4, out;\n" +
         std::string{body} + "}";
}

inline Result<std::shared_ptr<const Code>> decoded(std::vector<std::string> texts) {
  const auto program = Program::link(std::move(texts));
  if (!program) return tl::unexpected{program.error()};
  Instance instance{*program, std::vector((*program)->variables().size(), kStart)};
  return instance.decode(*(*program)->find("k"));
}

class Bench : public testing::Test, public Device {
 protected:
  Outcome run(std::vector<std::string> texts, unsigned block = 32, unsigned blocks = 1) {
    const auto code = decoded(std::move(texts));
    if (!code) throw std::runtime_error{code.error().message};
    return execute(**code,
                   {.grid = {blocks, 1, 1},
                    .block = {block, 1, 1},
                    .parameters = std::as_bytes(std::span{&kStart, 1}),
                    .budget = budget,
                    .cluster = cluster,
                    .inspected_accesses = inspected_accesses},
                   *this, threads);
  }
  Outcome run(std::string_view body, unsigned block = 32, unsigned blocks = 1) {
    return run(std::vector{kernel_with(body)}, block, blocks);
  }

  std::optional<Piece> map(std::uint64_t address) override {
    const std::uint64_t end = kStart + words.size() * 4;
    if (address < kStart || address >= end) return std::nullopt;
    const std::uint64_t page = address / kPageBytes * kPageBytes;
    const std::uint64_t start = std::max(kStart, page);
    const Range range{start, std::min(end, page + kPageBytes) - start};
    return Piece{range, reinterpret_cast<std::byte*>(words.data()) + (start - kStart), true,
                 start == kStart ? unwritten : std::vector<Range>{}};
  }
  const Texture* texture(std::uint64_t /*handle*/) override { return nullptr; }
  void print(Output /*output*/, std::string_view /*text*/) override {}
  std::uint64_t allocate(std::size_t /*bytes*/) override { return 0; }
  bool release(std::uint64_t /*address*/) override { return false; }

  std::vector<std::uint32_t> words = std::vector<std::uint32_t>(256);
  std::vector<Range> unwritten;
  std::uint64_t budget = 100'000;
  std::optional<Extent> cluster;
  unsigned threads = 1;
  std::uint64_t inspected_accesses = 0;
};

MATCHER_P2(FaultsWith, code, text, "") {
  if (!arg.fault) return false;
  *result_listener << static_cast<int>(arg.fault->code) << ": " << arg.fault->message;
  return arg.fault->code == code && arg.fault->message.find(text) != std::string::npos;
}

MATCHER(Ends, "") {
  if (arg.fault) *result_listener << arg.fault->message;
  return !arg.fault;
}

inline void PrintTo(Range range, std::ostream* out) {
  *out << range.bytes << " bytes at " << range.address - kStart;
}
inline void PrintTo(const Outcome& /*outcome*/, std::ostream* out) { *out << "an outcome"; }

}  // namespace misfire::ptx
