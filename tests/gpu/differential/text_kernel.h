// A kernel for sm_90 around a few lines of PTX.
#pragma once

#include "case.h"

#include <fmt/core.h>

namespace misfire::differential {

/// The body has `input` and `output`; `thread`, counted through the grid; `from` and `to`, which point to
/// that thread's `words` words of each; 4 KiB of shared memory, `tile`, which is also in `s`; and registers
/// to spare. The input is random, and as large as the output.
[[nodiscard]] inline Case text_case(std::string name, std::string_view body, unsigned words,
                                    unsigned threads = 32, unsigned blocks = 1,
                                    std::string_view directives = "") {
  const std::size_t all_words = std::size_t{words} * threads * blocks;
  return {.name = std::move(name),
          .ptx = fmt::format(R"(.version 8.7
.target sm_90
.address_size 64
.visible .entry run(.param .u64 first, .param .u64 second) {3} {{
  .shared .align 128 .b8 tile[4096];
  .reg .b64 input, output, from, to, q<32>;
  .reg .b32 thread, s, r<32>;
  .reg .pred p<4>;
  ld.param.u64 input, [first];
  ld.param.u64 output, [second];
  mov.u32 thread, %tid.x;
  mov.u32 s, %ctaid.x;
  mad.lo.u32 thread, s, {2}, thread;
  mad.wide.u32 from, thread, {1}, input;
  mad.wide.u32 to, thread, {1}, output;
  mov.u32 s, tile;
  {0}
}})",
                             body, words * 4, threads, directives),
          .kernel = "run",
          .grid = {blocks, 1, 1},
          .block = {threads, 1, 1},
          .input = [all_words] { return random_words(all_words, 17); },
          .output_bytes = all_words * 4,
          .origin =
              [words](std::size_t index) {
                return fmt::format("word {} of thread {}", index % words, index / words);
              }};
}

}  // namespace misfire::differential
