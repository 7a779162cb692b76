// JPEG XR's inverse core transform of one block (ICT4x4 in ITU-T T.832), for the device and the host.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define MISFIRE_HOST_DEVICE __host__ __device__
#else
#define MISFIRE_HOST_DEVICE
#endif

namespace misfire::device {

using Coefficient = std::int32_t;

/// A 2x2 Hadamard transform, which is its own inverse.
MISFIRE_HOST_DEVICE inline void hadamard(Coefficient& a, Coefficient& b, Coefficient& c, Coefficient& d,
                                         int rounding) {
  const Coefficient sum = a + d;
  const Coefficient difference = b - c;
  const Coefficient half = (sum - difference + rounding) >> 1;
  const Coefficient third = half - d;
  d = half - c;
  c = third;
  a = sum - d;
  b = difference + c;
}

/// By an eighth of pi, in two shears.
MISFIRE_HOST_DEVICE inline void rotate_back(Coefficient& x, Coefficient& y) {
  x -= (3 * y + 4) >> 3;
  y += (3 * x + 4) >> 3;
}

/// For the frequencies that are odd in one dimension.
MISFIRE_HOST_DEVICE inline void undo_odd(Coefficient& a, Coefficient& b, Coefficient& c, Coefficient& d) {
  b += d;
  d -= b >> 1;
  a -= c;
  c += (a + 1) >> 1;
  rotate_back(a, b);
  rotate_back(c, d);
  c -= (b + 1) >> 1;
  b += c;
  d = ((a + 1) >> 1) - d;
  a -= d;
}

/// For those that are odd in both.
MISFIRE_HOST_DEVICE inline void undo_odd_odd(Coefficient& a, Coefficient& b, Coefficient& c, Coefficient& d) {
  const Coefficient sum = d + a;
  const Coefficient difference = c - b;
  Coefficient x = a - (sum >> 1);
  Coefficient y = b + (difference >> 1);
  x -= (3 * y + 3) >> 3;
  y += (3 * x + 3) >> 2;
  x -= (3 * y + 4) >> 3;
  a = x + (sum >> 1);
  b = (difference >> 1) - y;
  c = b - difference;
  d = sum - a;
}

/// Takes 16 coefficients, and gives four rows of four samples.
MISFIRE_HOST_DEVICE inline void inverse_core_block(const Coefficient* coefficients, Coefficient (&s)[4][4]) {
  constexpr int kFrom[4][4]{{0, 8, 4, 6}, {2, 10, 14, 12}, {1, 11, 15, 13}, {9, 3, 7, 5}};
  for (int i = 0; i < 16; ++i) s[i / 4][i % 4] = coefficients[kFrom[i / 4][i % 4]];
  hadamard(s[0][0], s[0][1], s[1][0], s[1][1], 1);
  undo_odd(s[0][2], s[0][3], s[1][2], s[1][3]);
  undo_odd(s[2][0], s[3][0], s[2][1], s[3][1]);
  undo_odd_odd(s[2][2], s[2][3], s[3][2], s[3][3]);
  for (int y = 0; y < 2; ++y) {
    for (int x = 0; x < 2; ++x) hadamard(s[y][x], s[y][3 - x], s[3 - y][x], s[3 - y][3 - x], 0);
  }
}

}  // namespace misfire::device
