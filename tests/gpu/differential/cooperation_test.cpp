// mbarrier, asynchronous copies and clusters, form by form. No case waits without a limit on a barrier of its
// own.
#include "suite.h"
#include "text_kernel.h"

namespace misfire::differential {
namespace {

constexpr std::string_view kPairs = ".reqnctapercluster 2";
constexpr std::string_view kClusterMeets = "barrier.cluster.arrive; barrier.cluster.wait;\n";

/// Thread 0 of each block is `p0`. It makes a barrier at `[s]` for that many arrivals.
std::string with_barrier(unsigned arrivals) {
  return fmt::format(
      "mov.u32 r31, %tid.x; setp.eq.u32 p0, r31, 0; @p0 mbarrier.init.shared.b64 [s], {};"
      "fence.mbarrier_init.release.cluster; fence.proxy.async; {}",
      arrivals, kClusterMeets);
}

/// Gives up after many tries. It leaves whether the first phase ended in `p1`.
constexpr std::string_view kWaitForPhase =
    "{ mov.u32 r30, 0; again: mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 p1, [s], 0, 1000; "
    "add.u32 r30, r30, 1;"
    "setp.lt.and.u32 p2, r30, 20000, !p1; @p2 bra again; }\n";

/// One thread does the steps. After each it notes the phase's parity, and whether the token in `q0` is old.
Case barrier_steps(std::string name, unsigned arrivals, std::initializer_list<std::string_view> steps) {
  std::string body = with_barrier(arrivals + 1) +
                     "cvta.shared.u64 q1, tile; mbarrier.arrive.shared.b64 q0, [s]; mov.u32 r3, 0;";
  for (unsigned offset = 0; const std::string_view step : steps) {
    body += fmt::format(
        "{}; nanosleep.u32 5000; mbarrier.test_wait.parity.shared.b64 p1, [s], 0; mbarrier.test_wait.b64 p2, "
        "[q1], q0;"
        "selp.u32 r0, 1, 0, p1; selp.u32 r1, 1, 0, p2; st.v4.u32 [to+{}], {{r0, r1, r3, r3}};\n",
        step, offset);
    offset += 16;
  }
  return text_case(std::move(name), body + "mbarrier.inval.shared.b64 [s];",
                   4 * static_cast<unsigned>(steps.size()), 1);
}

void add_barrier_steps(std::vector<Case>& cases) {
  constexpr std::string_view kArrive = "mbarrier.arrive.release.cta.b64 _, [q1]";
  cases.push_back(
      barrier_steps("arrivals", 2, {kArrive, kArrive, "mbarrier.arrive.shared.b64 q0, [s], 2", kArrive}));
  cases.push_back(barrier_steps("drops", 3,
                                {"mbarrier.arrive_drop.shared.b64 q0, [s], 2", kArrive,
                                 "mbarrier.arrive.shared.b64 q0, [s]", kArrive}));
  cases.push_back(barrier_steps(
      "pending counts", 9,
      {"mbarrier.arrive.noComplete.shared.b64 q0, [s], 3; mbarrier.pending_count.b64 r3, q0",
       "mbarrier.arrive_drop.noComplete.shared.b64 q0, [s], 2; mbarrier.pending_count.b64 r3, q0",
       "mbarrier.arrive.shared.b64 _, [s], 4",
       "mbarrier.arrive.noComplete.shared.b64 q0, [s], 1; mbarrier.pending_count.b64 r3, q0"}));
  cases.push_back(barrier_steps("bytes", 2,
                                {"mbarrier.expect_tx.relaxed.cta.shared.b64 [s], 100",
                                 "mbarrier.arrive.expect_tx.shared.b64 q0, [s], 28",
                                 "mbarrier.arrive_drop.expect_tx.shared.b64 _, [s], 2",
                                 "mbarrier.complete_tx.relaxed.cta.shared.b64 [s], 128",
                                 "mbarrier.complete_tx.relaxed.cluster.b64 [q1], 2"}));
  cases.push_back(barrier_steps("bytes that come early", 1,
                                {"mbarrier.complete_tx.relaxed.cta.shared.b64 [s], 64",
                                 "mbarrier.arrive.expect_tx.shared.b64 q0, [s], 64"}));
  cases.push_back(barrier_steps("arrivals of copies", 1,
                                {"cp.async.mbarrier.arrive.shared.b64 [s]; cp.async.wait_all",
                                 "cp.async.mbarrier.arrive.noinc.b64 [q1]; cp.async.wait_all"}));
}

/// Two blocks of 32 threads with four words each, which start at `[s+512]` and, a little changed, at
/// `[s+1024]`. Thread 0 does the copy, which has the other block's `s` in `r20` and its own part of the
/// buffers in `from` and `to`. The barrier then expects that many bytes.
Case copy_case(std::string name, std::string_view copy, unsigned bytes, bool is_for_all = false) {
  std::string body = fmt::format(
      "mov.u32 r21, %tid.x; mad.lo.u32 r21, r21, 16, s; ld.v4.u32 {{r0, r1, r2, r3}}, [from];"
      "st.shared.v4.u32 [r21+512], {{r0, r1, r2, r3}}; st.shared.v4.u32 [r21+1024], {{r3, r2, r0, r0}};"
      "st.v4.u32 [to], {{r1, r3, r2, r1}}; mov.u32 r22, %cluster_ctarank; xor.b32 r22, r22, 1;"
      "mapa.shared::cluster.u32 r20, s, r22; mapa.shared::cluster.u32 r23, r21, r22; {}"
      "@p0 mbarrier.arrive.expect_tx.shared.b64 _, [s], {}; {} {}; cp.async.bulk.commit_group; "
      "cp.async.bulk.wait_group 0;"
      "done: {}{}",
      with_barrier(1), bytes, is_for_all ? "" : "@!p0 bra done;", copy, kWaitForPhase, kClusterMeets);
  if (bytes != 0)
    body += "ld.shared.v4.u32 {r0, r1, r2, r3}, [r21+512]; @p1 st.v4.u32 [to], {r0, r1, r2, r3};";
  return text_case(std::move(name), body, 4, 32, 2, kPairs);
}

void add_copies(std::vector<Case>& cases) {
  constexpr std::string_view kSignal = "mbarrier::complete_tx::bytes";
  const auto add = [&](const std::string& word, std::string_view operands, unsigned bytes,
                       bool is_for_all = false) {
    cases.push_back(copy_case(word, fmt::format("{} {}", word, operands), bytes, is_for_all));
  };
  add(fmt::format("cp.async.bulk.shared::cta.global.{}", kSignal), "[s+528], [from+64], 400, [s]", 400);
  add(fmt::format("cp.async.bulk.shared::cluster.global.{}", kSignal), "[r20+512], [from], 512, [r20]", 512);
  add(fmt::format("cp.async.bulk.shared::cluster.shared::cta.{}", kSignal), "[r20+512], [s+1040], 256, [r20]",
      256);
  add("cp.async.bulk.global.shared::cta.bulk_group", "[to+16], [s+1024], 480", 0);
  add("cp.async.bulk.prefetch.L2.global", "[from], 64", 0);
  cases.push_back(
      copy_case("multicast",
                fmt::format("createpolicy.fractional.L2::evict_last.b64 q0, 1.0; mad.lo.u32 r24, r22, 256, s;"
                            "cp.async.bulk.shared::cluster.global.{}.multicast::cluster.L2::cache_hint "
                            "[r24+512], [from], 256, [s], 3, q0;"
                            "cp.async.bulk.wait_group.read 0",
                            kSignal),
                512));
  for (const std::string_view form : {"add.u32", "add.s32", "add.u64", "min.s32", "max.u32", "inc.u32",
                                      "dec.u32", "and.b32", "or.b32", "xor.b32"}) {
    add(fmt::format("cp.reduce.async.bulk.shared::cluster.shared::cta.{}.{}", kSignal, form),
        "[r20+512], [s+1024], 512, [r20]", 512);
    const bool is_wide = form.ends_with("64");
    cases.push_back(copy_case(
        fmt::format("red.async.{}", form),
        fmt::format(
            "mov.b64 q0, {{r0, r1}}; red.async.relaxed.cluster.shared::cluster.{}.{} [r23+512], {}, [r20]",
            kSignal, form, is_wide ? "q0" : "r2"),
        is_wide ? 256 : 128, true));
  }
  for (const std::string_view form : {"add.u32", "min.s64", "max.u64", "inc.u32", "xor.b64", "add.f32",
                                      "add.f64", "add.noftz.f16", "add.noftz.bf16", "min.f16", "max.bf16"})
    add(fmt::format("cp.reduce.async.bulk.global.shared::cta.bulk_group.{}", form), "[to], [s+1024], 512", 0);
  add(fmt::format("st.async.weak.shared::cluster.{}.b32", kSignal), "[r23+516], r2, [r20]", 128, true);
  add(fmt::format("st.async.shared::cluster.{}.v4.f32", kSignal), "[r23+512], {r3, r2, r1, r0}, [r20]", 512,
      true);
  cases.push_back(
      copy_case("st.async.v2.b64",
                fmt::format("mov.b64 q0, {{r0, r2}}; mov.b64 q1, {{r1, r3}}; cvta.shared.u64 q2, tile; "
                            "mapa.u64 q2, q2, r22; mov.u32 r24, %tid.x;"
                            "mad.wide.u32 q3, r24, 16, q2; st.async.{}.v2.b64 [q3+512], {{q0, q1}}, [q2]",
                            kSignal),
                512, true));
}

std::vector<Case> cooperation_cases() {
  std::vector<Case> cases;
  add_barrier_steps(cases);
  add_copies(cases);
  cases.push_back(text_case(
      "a barrier of the other block",
      fmt::format("{}mov.u32 r1, %cluster_ctarank; xor.b32 r1, r1, 1; mapa.shared::cluster.u32 r2, s, r1; "
                  "getctarank.shared::cluster.u32 r3, r2;"
                  "mad.lo.u32 r4, r31, 4, r2; st.shared::cluster.u32 [r4+16], thread; "
                  "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [r2];"
                  "{}mad.lo.u32 r4, r31, 4, s; ld.shared.u32 r0, [r4+16]; @p1 st.v2.u32 [to], {{r0, r3}}; {}",
                  with_barrier(40), kWaitForPhase, kClusterMeets),
      2, 40, 4, kPairs));
  cases.push_back(
      text_case("threads that end count as arrived",
                "mov.u32 r0, %tid.x; setp.ge.u32 p0, r0, 21; @p0 exit; st.u32 [to], thread;"
                "barrier.cluster.arrive.release; barrier.cluster.wait.acquire;"
                "xor.b32 r1, thread, 64; mad.wide.u32 q0, r1, 8, output; ld.u32 r1, [q0]; st.u32 [to+4], r1;"
                "barrier.cluster.arrive.relaxed; barrier.cluster.wait;",
                2, 64, 2, kPairs));
  cases.push_back(text_case(
      "a launch without clusters",
      "mov.u32 r0, %clusterid.x; mov.u32 r1, %nclusterid.x; mov.u32 r2, %cluster_nctarank; mov.pred p0, "
      "%is_explicit_cluster;"
      "selp.u32 r3, 1, 0, p0; st.v4.u32 [to], {r0, r1, r2, r3}; mov.u32 r0, %envreg1; mov.u32 r1, %envreg2;"
      "mov.u32 r2, %aggr_smem_size; st.shared.u32 [s], r2; mapa.shared::cluster.u32 r3, s, 0; "
      "ld.shared::cluster.u32 r3, [r3];"
      "st.v4.u32 [to+16], {r0, r1, r2, r3}; griddepcontrol.launch_dependents; griddepcontrol.wait;",
      8, 1, 3));
  cases.push_back(text_case(
      "the stack is saved and restored",
      "mov.u32 r0, 0; mov.u32 r1, 0; again: stacksave.u64 q0; cvt.u64.u32 q1, thread; add.u64 q1, q1, 200; "
      "alloca.u64 q2, q1, 64;"
      "and.b64 q3, q2, 63; cvt.u32.u64 r2, q3; add.u32 r2, r2, r0; st.local.u32 [q2+196], r2; ld.local.u32 "
      "r2, [q2+196]; add.u32 r1, r1, r2;"
      "stackrestore.u64 q0; add.u32 r0, r0, 1; setp.lt.u32 p0, r0, 50; @p0 bra again; st.u32 [to], r1;",
      1));
  return cases;
}

DIFFERENTIAL_SUITE(Cooperation, cooperation_cases())

}  // namespace
}  // namespace misfire::differential
