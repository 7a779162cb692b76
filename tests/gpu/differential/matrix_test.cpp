// Every form of the matrix instructions.
#include "suite.h"
#include "text_kernel.h"

#include <random>

namespace misfire::differential {
namespace {

struct MatrixType {
  std::string_view name;
  unsigned bits;
  /// 0 for an integer.
  unsigned exponent_bits = 0;
};

constexpr MatrixType kHalves{"f16", 16, 5};
constexpr MatrixType kBrainHalves{"bf16", 16, 8};
constexpr MatrixType kTensorFloats{"tf32", 32, 8};
constexpr MatrixType kFloats{"f32", 32, 8};
constexpr MatrixType kDoubles{"f64", 64, 11};
constexpr MatrixType kSums{"s32", 32};
constexpr MatrixType kSingleBits{"b1", 1};
constexpr std::array<MatrixType, 2> kByteFloats{{{"e4m3", 8, 4}, {"e5m2", 8, 5}}};
constexpr std::array<MatrixType, 2> kWholeBytes{{{"s8", 8}, {"u8", 8}}};
constexpr std::array<MatrixType, 2> kNibbles{{{"s4", 4}, {"u4", 4}}};

struct Sides {
  unsigned m;
  unsigned n;
  unsigned k;

  [[nodiscard]] std::string name() const { return fmt::format("m{}n{}k{}", m, n, k); }
};

constexpr Sides kLibraryShapes[] = {{16, 16, 16}, {8, 32, 16}, {32, 8, 16}};

/// Each warp gets numbers of one of these kinds.
enum class Numbers { whole, whole_factors, near_one, spread, tiny, huge, edges, zeros };
constexpr unsigned kKindsOfNumbers = 8;
/// What a thread has of each matrix.
constexpr unsigned kMatrixWords = 16;

std::uint64_t matrix_element(MatrixType type, Numbers kind, bool is_addend, std::mt19937_64& random) {
  const std::uint64_t noise = random();
  if (type.exponent_bits == 0)
    return is_addend && kind >= Numbers::huge ? 0x80000000 + noise % 4000 - 2000 : noise;
  const unsigned fraction_bits = type.bits - 1 - type.exponent_bits;
  const std::uint64_t all = (std::uint64_t{1} << fraction_bits) - 1;
  const std::uint64_t top = (1U << type.exponent_bits) - 1;
  const std::uint64_t one = top / 2;
  const std::uint64_t choice = random();
  const auto number = [&](std::uint64_t exponent, std::uint64_t fraction) {
    return (noise >> 63) << (type.bits - 1) | exponent << fraction_bits | (fraction & all);
  };
  if (kind == Numbers::whole || (kind == Numbers::whole_factors && !is_addend))
    return choice % 5 == 0 ? number(0, 0) : number(one + 1 + choice % 2, noise << (fraction_bits - 1));
  const std::uint64_t reach = std::min<std::uint64_t>(one - 1, 9);
  switch (kind) {
    case Numbers::whole_factors: return number(one + 3 + choice % 6, noise);
    case Numbers::spread: return number(one - reach + choice % (reach * 3 / 2), noise);
    case Numbers::tiny:
      return number(is_addend || choice % 8 == 0
                        ? choice / 8 % 3
                        : (one + 1) / 2 - choice / 8 % std::min<std::uint64_t>(one / 2, 12) - one / 32,
                    noise);
    case Numbers::huge: return number(is_addend ? top - 1 - choice % 4 : one + one / 2 - choice % 3, noise);
    case Numbers::edges:
      if (choice % 24 != 0) break;
      return number(choice / 24 % 2 * top, choice / 48 % 3 == 0 ? noise : 0);
    case Numbers::zeros:
      if (choice % 8 >= (is_addend ? 4 : 1)) return number(0, 0);
      return choice / 8 % 2 == 0 ? number(0, noise >> choice / 16 % fraction_bits) : number(top - 2, noise);
    default: break;
  }
  return number(one - 2 + choice % 4, noise);
}

Words product_input(const std::array<MatrixType, 3>& types) {
  std::mt19937_64 random{23};
  Words words;
  for (unsigned thread = 0; thread < 32 * kKindsOfNumbers; ++thread) {
    for (std::size_t matrix = 0; matrix < types.size(); ++matrix) {
      const MatrixType type = types[matrix];
      for (unsigned pair = 0; pair < kMatrixWords / 2; ++pair) {
        std::uint64_t bits = 0;
        for (unsigned shift = 0; shift < 64; shift += type.bits) {
          const std::uint64_t element =
              matrix_element(type, static_cast<Numbers>(thread / 32), matrix == 2, random);
          bits |= (element & ~std::uint64_t{0} >> (64 - type.bits)) << shift;
        }
        words.insert(words.end(), {static_cast<std::uint32_t>(bits), static_cast<std::uint32_t>(bits >> 32)});
      }
    }
  }
  return words;
}

/// The registers that hold a thread's part of a matrix.
struct MatrixRegisters {
  MatrixRegisters(MatrixType type, unsigned elements, unsigned from)
      : bits{std::max(type.bits, 32U)}, count{elements * type.bits / bits / 32}, first{from} {}

  [[nodiscard]] std::string name(unsigned index) const {
    return fmt::format("{}{}", bits == 64 ? 'q' : 'r', first + index);
  }
  [[nodiscard]] std::string list() const {
    std::string names = name(0);
    for (unsigned index = 1; index < count; ++index) names += ", " + name(index);
    return "{" + names + "}";
  }
  [[nodiscard]] std::string loads(unsigned offset = 0) const {
    std::string text;
    for (unsigned index = 0; index < count; ++index)
      text += fmt::format("ld.b{} {}, [from+{}];\n", bits, name(index), offset + index * bits / 8);
    return text;
  }
  [[nodiscard]] std::string stores() const {
    std::string text;
    for (unsigned index = 0; index < count; ++index)
      text += fmt::format("st.b{} [to+{}], {};\n", bits, index * bits / 8, name(index));
    return text;
  }

  unsigned bits;
  unsigned count;
  unsigned first;
};

/// The types are those of the factors, of the addend and of the result.
Case product_case(const std::string& word, Sides sides, std::array<MatrixType, 4> types) {
  const bool repeats = word.starts_with("wmma") && types[0].name == "f16";
  const unsigned products = types[0].name == "f16" && sides.k == 4 ? 4 : 1;
  const MatrixRegisters a{types[0], repeats ? 512 : products * sides.m * sides.k, 0};
  const MatrixRegisters b{types[1], repeats ? 512 : products * sides.n * sides.k, 8};
  const MatrixRegisters c{types[2], products * sides.m * sides.n, 16};
  const MatrixRegisters d{types[3], products * sides.m * sides.n, 24};
  Case made = text_case(
      word,
      fmt::format("{}{}{}{} {}, {}, {}, {};\n{}", a.loads(), b.loads(kMatrixWords * 4),
                  c.loads(kMatrixWords * 8), word, d.list(), a.list(), b.list(), c.list(), d.stores()),
      3 * kMatrixWords, 32, kKindsOfNumbers);
  made.input = [types] { return product_input({types[0], types[1], types[2]}); };
  return made;
}

class Products {
 public:
  void add(std::string_view start, Sides sides, MatrixType a, MatrixType b, MatrixType sum,
           std::string_view end = "") {
    cases.push_back(product_case(fmt::format("{}.sync.aligned.{}.row.col.{}.{}.{}.{}{}", start, sides.name(),
                                             sum.name, a.name, b.name, sum.name, end),
                                 sides, {a, b, sum, sum}));
  }

  void add_integers(std::string_view start, Sides sides, std::span<const MatrixType> types) {
    for (const MatrixType a : types) {
      for (const MatrixType b : types) {
        if (start != "mma" && a.name != b.name) continue;
        for (const std::string_view end : {"", ".satfinite"}) add(start, sides, a, b, kSums, end);
      }
    }
  }

  std::vector<Case> cases;
};

std::vector<Case> mma_cases() {
  Products list;
  for (const unsigned k : {8U, 16U}) {
    for (const MatrixType sum : {kHalves, kFloats}) list.add("mma", {16, 8, k}, kHalves, kHalves, sum);
    list.add("mma", {16, 8, k}, kBrainHalves, kBrainHalves, kFloats);
    list.add("mma", {16, 8, k / 2}, kTensorFloats, kTensorFloats, kFloats);
  }
  for (const Sides sides : {Sides{8, 8, 4}, {16, 8, 4}, {16, 8, 8}, {16, 8, 16}}) {
    for (const std::string_view end : {"", ".rz", ".rm", ".rp"})
      list.add("mma", sides, kDoubles, kDoubles, kDoubles, end);
  }
  for (const Sides sides : {Sides{8, 8, 16}, {16, 8, 16}, {16, 8, 32}}) {
    list.add_integers("mma", sides, kWholeBytes);
    list.add_integers("mma", {sides.m, 8, sides.k * 2}, kNibbles);
    for (const std::string_view end : {".and.popc", ".xor.popc"})
      list.add("mma", {sides.m, 8, sides.k * 8}, kSingleBits, kSingleBits, kSums, end);
  }
  for (const MatrixType a : kByteFloats) {
    for (const MatrixType b : kByteFloats) {
      for (const MatrixType sum : {kHalves, kFloats}) {
        for (const unsigned k : {16U, 32U}) list.add("mma", {16, 8, k}, a, b, sum);
      }
    }
  }
  for (const std::string_view layouts : {"row.col", "row.row", "col.row", "col.col"}) {
    for (const auto& [d, c] : {std::pair{kHalves, kHalves}, {kFloats, kHalves}, {kFloats, kFloats}}) {
      list.cases.push_back(
          product_case(fmt::format("mma.sync.aligned.m8n8k4.{}.{}.f16.f16.{}", layouts, d.name, c.name),
                       {8, 8, 4}, {kHalves, kHalves, c, d}));
    }
  }
  return list.cases;
}

std::vector<Case> wmma_cases() {
  Products list;
  for (const Sides sides : kLibraryShapes) {
    for (const std::string_view layouts : {"row.col", "col.row"}) {
      for (const auto& [d, c] :
           {std::pair{kHalves, kHalves}, {kFloats, kHalves}, {kHalves, kFloats}, {kFloats, kFloats}}) {
        list.cases.push_back(product_case(
            fmt::format("wmma.mma.sync.aligned.{}.{}.{}.{}", layouts, sides.name(), d.name, c.name), sides,
            {kHalves, kHalves, c, d}));
      }
    }
    list.add("wmma.mma", sides, kBrainHalves, kBrainHalves, kFloats);
    list.add_integers("wmma.mma", sides, kWholeBytes);
  }
  list.add("wmma.mma", {16, 16, 8}, kTensorFloats, kTensorFloats, kFloats);
  for (const std::string_view end : {"", ".rz"})
    list.add("wmma.mma", {8, 8, 4}, kDoubles, kDoubles, kDoubles, end);
  list.add_integers("wmma.mma", {8, 8, 32}, kNibbles);
  for (const std::string_view start : {"wmma.mma.and.popc", "wmma.mma.xor.popc"})
    list.add(start, {8, 8, 128}, kSingleBits, kSingleBits, kSums);
  return list.cases;
}

/// Copies the input's first 4 KiB to `tile`, or `tile` to the output.
std::string whole_tile(bool is_filled) {
  std::string text = "bar.warp.sync -1; mad.lo.u32 r31, thread, 128, s;\n";
  for (unsigned offset = 0; offset < 128; offset += 8) {
    text += is_filled ? fmt::format("ld.b64 q31, [from+{0}]; st.shared.b64 [r31+{0}], q31;\n", offset)
                      : fmt::format("ld.shared.b64 q31, [r31+{0}]; st.b64 [to+{0}], q31;\n", offset);
  }
  return text + "bar.warp.sync -1;\n";
}

/// In each layout: with the stride left out in generic memory, and with a wide one in shared memory.
void add_fragment_moves(std::vector<Case>& cases, Sides sides, char matrix, MatrixType type) {
  const unsigned elements = matrix == 'a'   ? sides.m * sides.k
                            : matrix == 'b' ? sides.k * sides.n
                                            : sides.m * sides.n;
  const MatrixRegisters registers{type, type.name == "f16" && matrix < 'c' ? 512 : elements, 0};
  for (const std::string_view layout : {"row", "col"}) {
    if (type.bits < 8 && (layout == "row") != (matrix == 'a')) continue;
    for (const bool is_shared : {false, true}) {
      const std::string word =
          fmt::format("wmma.{}.{}.sync.aligned.{}.{}{}.{}", matrix == 'd' ? "store" : "load", matrix, layout,
                      sides.name(), is_shared ? ".shared" : "", type.name);
      const std::string stride =
          is_shared ? fmt::format(", {}", (type.bits == 32 ? 1024 : 768) / type.bits) : "";
      const std::string body =
          matrix == 'd'
              ? fmt::format("{}{} [{}], {}{};\n{}", registers.loads(), word, is_shared ? "s" : "output",
                            registers.list(), stride, is_shared ? whole_tile(false) : "")
              : fmt::format("{} {}, [{}]{};\n{}", word, registers.list(), is_shared ? "s" : "input", stride,
                            registers.stores());
      cases.push_back(text_case(word, (is_shared ? whole_tile(true) : "") + body, 32));
    }
  }
}

std::vector<Case> matrix_move_cases() {
  std::vector<Case> cases;
  const auto add = [&](Sides sides, std::initializer_list<MatrixType> factors,
                       std::initializer_list<MatrixType> sums) {
    for (const char matrix : {'a', 'b', 'c', 'd'}) {
      for (const MatrixType type : matrix < 'c' ? factors : sums)
        add_fragment_moves(cases, sides, matrix, type);
    }
  };
  for (const Sides sides : kLibraryShapes)
    add(sides, {kHalves, kBrainHalves, kWholeBytes[0], kWholeBytes[1]}, {kHalves, kFloats, kSums});
  add({16, 16, 8}, {kTensorFloats}, {kFloats});
  add({8, 8, 4}, {kDoubles}, {kDoubles});
  add({8, 8, 32}, {kNibbles[0], kNibbles[1]}, {kSums});
  add({8, 8, 128}, {kSingleBits}, {kSums});

  const std::string lines = whole_tile(true) +
                            "mul.lo.u32 r30, thread, 37; and.b32 r30, r30, 255; mad.lo.u32 r30, r30, 16, s;"
                            "cvt.u64.u32 q30, r30; cvta.shared.u64 q30, q30;\n";
  for (const unsigned count : {1U, 2U, 4U}) {
    const MatrixRegisters registers{kHalves, 64 * count, 0};
    for (const std::string_view way : {"", ".trans", ".shared", ".trans.shared::cta"}) {
      const std::string form = fmt::format("matrix.sync.aligned.m8n8.x{}{}.b16", count, way);
      const std::string_view address = way.find("shared") != std::string_view::npos ? "r30" : "q30";
      cases.push_back(text_case(
          "ld" + form,
          fmt::format("{}ld{} {}, [{}];\n{}", lines, form, registers.list(), address, registers.stores()),
          32));
      cases.push_back(text_case("st" + form,
                                fmt::format("{}{}st{} [{}], {};\n{}", lines, registers.loads(), form, address,
                                            registers.list(), whole_tile(false)),
                                32));
    }
  }
  cases.push_back(text_case(
      "movmatrix", "ld.b32 r0, [from]; movmatrix.sync.aligned.m8n8.trans.b16 r0, r0; st.b32 [to], r0;", 1));
  return cases;
}

DIFFERENTIAL_SUITE(Mma, mma_cases())
DIFFERENTIAL_SUITE(Wmma, wmma_cases())
DIFFERENTIAL_SUITE(MatrixMoves, matrix_move_cases())

}  // namespace
}  // namespace misfire::differential
