// The decoders of the instruction families, one for each file here.
#pragma once

#include "decoding/statement.h"

namespace misfire::ptx {

/// Gives false, having taken nothing, if the statement belongs to another family.
using Family = bool(Statement& statement);

Family decode_move;               // mov
Family decode_address_space;      // cvta, isspacep, mapa, getctarank
Family decode_memory;             // ld, ldu, st
Family decode_async_copy;         // cp, st.async, red.async
Family decode_memory_barrier;     // mbarrier
Family decode_stack;              // alloca, stacksave, stackrestore
Family decode_matrix_product;     // mma, wmma.mma
Family decode_matrix_move;        // wmma.load, wmma.store, ldmatrix, stmatrix, movmatrix
Family decode_hint;               // fences and cache hints, which do nothing here
Family decode_control;            // bra, brx, call, ret, exit, trap, nanosleep
Family decode_barrier;            // bar, barrier
Family decode_collective;         // shfl, vote, match, redux, activemask, elect
Family decode_atomic;             // atom, red
Family decode_texture;            // tex, tld4, txq
Family decode_surface;            // suld, sust, sured, suq
Family decode_carry;              // add.cc, sub.cc, mad.cc, addc, subc, madc
Family decode_integer;            // the rest of the arithmetic on integers
Family decode_logic;              // and, or, xor, not, cnot, lop3, shl, shr, shf
Family decode_bit_field;          // popc, clz, bfind, brev, bfe, bfi, prmt, fns, bmsk, szext
Family decode_comparison;         // setp, set, selp, slct, testp
Family decode_approximation;      // the forms with .approx or .full
Family decode_real_arithmetic;    // add, sub, mul, fma, mad, div, rcp and sqrt on floats
Family decode_real_choice;        // abs, neg, min, max and copysign on floats
Family decode_packed_conversion;  // cvt with .pack, .tf32 or an 8-bit float
Family decode_conversion;         // any other cvt
Family decode_video;              // vadd, vadd2, vadd4 and their kin

struct Decoder {
  std::string_view opcode;
  void (*decode)(Statement& statement);
};

/// For a family whose instructions differ in their opcodes.
[[nodiscard]] bool decode_by_opcode(Statement& statement, std::span<const Decoder> decoders);

/// Asks each family in turn, and refuses the statement if none wants it.
void decode_statement(Statement& statement);
/// If the statement is a fence, or has one before it as a releasing store does.
void emit_any_fence(Statement& statement);

/// A function that the driver provides, or null.
[[nodiscard]] Builtin find_builtin(std::string_view name) noexcept;

/// Follows such a function's name in a refusal.
inline constexpr const char* kOfDeviceRuntime = ", of the device runtime behind dynamic parallelism";

/// Such a function may be declared and not defined. Only a kernel that calls it is refused.
[[nodiscard]] inline bool is_of_device_runtime(std::string_view name) noexcept {
  return name.starts_with("__cudaCDP") || name.starts_with("cudaGraph") || name.starts_with("cudaCG") ||
         name == "cudaLaunchDevice" || name == "cudaGetParameterBuffer";
}

}  // namespace misfire::ptx
