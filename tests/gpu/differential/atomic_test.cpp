// Every form of atom and red on pairs of edge values, and the collectives that need a newer GPU than nvcc's
// default.
#include "suite.h"

#include <fmt/core.h>

#include <cstring>

namespace misfire::differential {
namespace {

constexpr unsigned kAtomicEdges = 12;
constexpr unsigned kAtomicThreads = 256;
constexpr std::size_t kCellBytes = 16;

struct AtomicType {
  std::string name;
  unsigned bits;
  /// Of one number, which may be half of the type.
  unsigned number_bits;
  /// For an integer, any place at which to split its edge values.
  unsigned fraction_bits;
};

std::uint64_t atomic_edge(const AtomicType& type, unsigned index) {
  const std::uint64_t sign = std::uint64_t{1} << (type.number_bits - 1);
  const std::uint64_t normal = std::uint64_t{1} << type.fraction_bits;
  const std::uint64_t infinity = sign - normal;
  const std::array<std::uint64_t, kAtomicEdges> edges{0,
                                                      1,
                                                      sign,
                                                      sign | normal,
                                                      normal - 1,
                                                      normal + 1,
                                                      infinity - 1,
                                                      infinity,
                                                      sign | infinity,
                                                      infinity + 1,
                                                      sign | (sign - 1),
                                                      infinity >> 1};
  return edges[index % kAtomicEdges];
}

/// Each thread has three cells: what memory holds, the operand and the replacement.
Words atomic_input(const AtomicType& type) {
  Words words = random_words(std::size_t{kAtomicThreads} * 3 * kCellBytes / 4, 9);
  auto* bytes = reinterpret_cast<std::byte*>(words.data());
  for (unsigned thread = 0; thread < kAtomicEdges * kAtomicEdges; ++thread) {
    for (unsigned cell = 0; cell < 2; ++cell) {
      for (unsigned offset = 0; offset < kCellBytes; offset += type.number_bits / 8) {
        const std::uint64_t edge = atomic_edge(type, (cell == 0 ? thread : thread / kAtomicEdges) + offset);
        std::memcpy(bytes + (thread * 3 + cell) * kCellBytes + offset, &edge, type.number_bits / 8);
      }
    }
  }
  return words;
}

constexpr std::string_view kAtomicKernel = R"(
.version 8.4
.target sm_90
.address_size 64
.visible .entry run(.param .u64 input, .param .u64 output) {{
  .shared .align 16 .b8 cells[4096];
  .reg .b64 from, to, in_global, in_shared, to_shared, low, high;
  .reg .b32 thread;
  .reg .b{bits} d<8>, b<8>, c0;
  mov.u32 thread, %tid.x;
  ld.param.u64 from, [input];
  ld.param.u64 to, [output];
  mad.wide.u32 from, thread, 48, from;
  mad.wide.u32 to, thread, 32, to;
  mov.u64 in_shared, cells;
  mad.wide.u32 in_shared, thread, 16, in_shared;
  cvta.shared.u64 to_shared, in_shared;
  {body}
}})";

/// Leaves the result in one cell of the output and what became of the memory in the next.
std::string atomic_step(const std::string& operation, const AtomicType& type, unsigned count,
                        const std::string& opcode, const std::string& place) {
  const bool has_result = opcode.starts_with("atom");
  std::string text = fmt::format(
      "add.u64 in_global, to, 16; ld.v2.b64 {{low, high}}, [from]; st.v2.b64 [{}], {{low, high}};\n",
      place.ends_with("shared") ? "to_shared" : "in_global");
  std::string results;
  std::string operands;
  std::string stores;
  for (unsigned index = 0; index < count; ++index) {
    text += fmt::format("ld.b{} b{}, [from+{}];\n", type.bits, index, 16 + index * type.bits / 8);
    stores += fmt::format("st.b{} [to+{}], d{};\n", type.bits, index * type.bits / 8, index);
    results += fmt::format("{}d{}", index == 0 ? "" : ", ", index);
    operands += fmt::format("{}b{}", index == 0 ? "" : ", ", index);
  }
  const auto listed = [&](const std::string& names) { return count == 1 ? names : "{" + names + "}"; };
  text += fmt::format("ld.b{} c0, [from+32];\n{}.{}{}.{} {}[{}], {}{};\n{}", type.bits, opcode, operation,
                      count == 1 ? "" : fmt::format(".v{}", count), type.name,
                      has_result ? listed(results) + ", " : "", place, listed(operands),
                      operation == "cas" ? ", c0" : "", has_result ? stores : "");
  if (place.ends_with("shared"))
    text += "ld.volatile.shared.v2.b64 {low, high}, [in_shared]; st.v2.b64 [in_global], {low, high};\n";
  return text + fmt::format("add.u64 to, to, {};\n", std::size_t{kAtomicThreads} * 2 * kCellBytes);
}

Case atomic_case(const std::string& operation, const AtomicType& type, unsigned count = 1) {
  std::vector<std::pair<std::string, std::string>> steps{{"atom.global", "in_global"},
                                                         {"atom.acq_rel.sys", "in_global"}};
  if (count == 1)
    steps.insert(steps.end(), {{"atom.shared", "in_shared"}, {"atom.relaxed.cta", "to_shared"}});
  if (operation != "cas" && operation != "exch") {
    steps.emplace_back("red.release.gpu.global", "in_global");
    if (count == 1) steps.emplace_back("red.shared::cta", "in_shared");
  }
  std::string body;
  for (const auto& [opcode, place] : steps) body += atomic_step(operation, type, count, opcode, place);
  return {.name = fmt::format("{}.{}{}", operation, count == 1 ? "" : fmt::format("v{}.", count), type.name),
          .ptx = fmt::format(kAtomicKernel, fmt::arg("bits", type.bits), fmt::arg("body", body)),
          .kernel = "run",
          .block = {kAtomicThreads, 1, 1},
          .input = [type] { return atomic_input(type); },
          .output_bytes = steps.size() * std::size_t{kAtomicThreads} * 2 * kCellBytes,
          .origin =
              [steps](std::size_t index) {
                return fmt::format("word {} of thread {} in {}", index % 8, index / 8 % kAtomicThreads,
                                   steps[index / 8 / kAtomicThreads].first);
              }};
}

AtomicType atomic_integer_type(char kind, unsigned bits) {
  return {kind + std::to_string(bits), bits, std::min(bits, 64U), 3};
}

std::vector<Case> atomic_cases() {
  std::vector<Case> cases;
  for (const unsigned bits : {32U, 64U}) {
    for (const char* operation : {"and", "or", "xor", "exch", "cas"})
      cases.push_back(atomic_case(operation, atomic_integer_type('b', bits)));
    for (const char* operation : {"add", "min", "max"})
      cases.push_back(atomic_case(operation, atomic_integer_type('u', bits)));
    for (const char* operation : {"min", "max"})
      cases.push_back(atomic_case(operation, atomic_integer_type('s', bits)));
  }
  cases.push_back(atomic_case("add", atomic_integer_type('s', 32)));
  for (const char* operation : {"inc", "dec"})
    cases.push_back(atomic_case(operation, atomic_integer_type('u', 32)));
  for (const unsigned bits : {16U, 128U}) cases.push_back(atomic_case("cas", atomic_integer_type('b', bits)));
  cases.push_back(atomic_case("exch", atomic_integer_type('b', 128)));
  for (const unsigned count : {1U, 2U, 4U}) cases.push_back(atomic_case("add", {"f32", 32, 32, 23}, count));
  cases.push_back(atomic_case("add", {"f64", 64, 64, 52}));
  for (const AtomicType& type :
       {AtomicType{"f16", 16, 16, 10}, {"f16x2", 32, 16, 10}, {"bf16", 16, 16, 7}, {"bf16x2", 32, 16, 7}}) {
    cases.push_back(atomic_case("add.noftz", type));
    cases.push_back(atomic_case("add.noftz", type, 128 / type.bits));
    cases.push_back(atomic_case("min.noftz", type, 2));
    cases.push_back(atomic_case("max.noftz", type, 4));
  }
  return cases;
}

/// `instruction` computes `d0` from `b0`, once for the whole warp and once for each of two groups, `c0`.
Case collective_case(const std::string& name, const std::string& instruction) {
  const std::string body = fmt::format(R"(
  .reg .pred p;
  ld.b32 b0, [from];
  mov.b32 c0, -1;
  {0};
  st.b32 [to], d0;
  and.b32 d0, thread, 3;
  setp.eq.u32 p, d0, 0;
  selp.b32 c0, 0x11111111, 0xeeeeeeee, p;
  {0};
  st.b32 [to+4], d0;)",
                                       instruction);
  return {.name = name,
          .ptx = fmt::format(kAtomicKernel, fmt::arg("bits", 32), fmt::arg("body", body)),
          .kernel = "run",
          .block = {kAtomicThreads, 1, 1},
          .input = [] { return atomic_input(atomic_integer_type('u', 32)); },
          .output_bytes = std::size_t{kAtomicThreads} * 2 * kCellBytes};
}

std::vector<Case> reduction_cases() {
  std::vector<Case> cases;
  for (const std::string form :
       {"add.s32", "add.u32", "min.s32", "min.u32", "max.s32", "max.u32", "and.b32", "or.b32", "xor.b32"}) {
    cases.push_back(collective_case("redux." + form, "redux.sync." + form + " d0, b0, c0"));
  }
  cases.push_back(collective_case("elect", "elect.sync d0|p, c0; @p add.u32 d0, d0, 100"));
  return cases;
}

DIFFERENTIAL_SUITE(Atomics, atomic_cases())
DIFFERENTIAL_SUITE(WarpReductions, reduction_cases())

}  // namespace
}  // namespace misfire::differential
