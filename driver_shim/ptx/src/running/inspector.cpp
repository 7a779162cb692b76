#include "running/inspector.h"

#include <misfire/detail/text.h>
#include "running/rehearsal.h"

#include <cstring>

namespace misfire::ptx {
namespace inspection {
namespace {

constexpr std::size_t kWordBytes = WordHistories::kWordBytes;
/// Past either of these, the accesses to global memory so far are forgotten. Together they take 128 MiB.
constexpr std::size_t kMostTouches = std::size_t{1} << 21;
constexpr std::size_t kMostPages = 1024;
constexpr std::uint64_t kMostRehearsedInstructions = 4'000'000;

/// A bit for each byte of an aligned access within its word.
std::uint8_t bytes_in_word(Range access) {
  return static_cast<std::uint8_t>(((1U << std::min(access.bytes, kWordBytes)) - 1)
                                   << access.address % kWordBytes);
}

std::size_t words_in(std::size_t bytes) { return (bytes + kWordBytes - 1) / kWordBytes; }

const char* verb_of(Touch::Kind kind) {
  return kind == Touch::Kind::read ? "read" : kind == Touch::Kind::sum ? "atomically changed" : "wrote";
}

/// Whether the cluster would leave anything else behind if those bytes of shared memory had started with
/// other values. Libraries often compute with unwritten values and then throw the result away.
bool makes_a_difference(Grid& grid, std::uint64_t number,
                        const std::function<void(Cluster&, std::byte)>& fill) {
  using End = Rehearsal::Effects::End;
  Rehearsal rehearsal{grid.code, grid.own_launch(), grid.device};
  const Rehearsal::Effects usual = rehearsal.run(number, number + 1, kMostRehearsedInstructions);
  if (usual.end == End::cut_short) return false;
  // As numbers of any type, these are zero, huge, and -1 or a NaN.
  constexpr std::byte kOtherValues[] = {std::byte{0}, std::byte{0x7f}, std::byte{0xff}};
  return std::ranges::any_of(kOtherValues, [&](std::byte value) {
    const Rehearsal::Effects other = rehearsal.run(number, number + 1, kMostRehearsedInstructions,
                                                   [&](Cluster& cluster) { fill(cluster, value); });
    return other.end != End::cut_short && (other.end != usual.end || other.output != usual.output);
  });
}

}  // namespace
}  // namespace inspection

Inspector::Inspector(Grid& grid) noexcept : grid_{grid} {
  if (grid.launch.inspected_accesses != 0) grid.inspector = this;
}

unsigned Inspector::number_of(const Warp& warp) const noexcept {
  return warp.block().rank() * static_cast<unsigned>(grid_.thread_ids.size()) + warp.index();
}

Inspector::OfCluster& Inspector::state_of(const Warp& warp) {
  judge_pending();
  const Cluster* const cluster = &warp.block().cluster();
  if (last_cluster_.first != cluster) last_cluster_ = {cluster, &clusters_.at(cluster)};
  return *last_cluster_.second;
}

void Inspector::count(std::uint64_t accesses) noexcept {
  accesses_ += accesses;
  if (accesses_ >= grid_.launch.inspected_accesses) grid_.inspector = nullptr;
}

void Inspector::start_cluster(const Cluster& cluster) {
  shared_words_ = inspection::words_in(grid_.shared_bytes());
  const std::size_t words = shared_words_ * cluster.size();
  clusters_.emplace(&cluster,
                    OfCluster{ThreadOrder{cluster.size() * static_cast<unsigned>(grid_.thread_ids.size())},
                              std::vector<List>(words), std::vector<std::uint8_t>(words)});
}

void Inspector::end_cluster(const Cluster& cluster) {
  judge_pending();
  clusters_.erase(&cluster);
  last_cluster_ = {};
  // A kernel that makes few accesses must not stay on one thread for long either.
  constexpr std::uint64_t kCheapSteps = 32;
  const std::uint64_t instructions =
      grid_.instructions - std::exchange(counted_instructions_, grid_.instructions);
  count((instructions + shared_words_ * cluster.size()) / kCheapSteps);
}

void Inspector::meet(const Warp& warp, Mask lanes, bool are_all) {
  state_of(warp).order.meet(number_of(warp), lanes, are_all, now_++);
}

void Inspector::arrive(const Warp& warp, Gate gate) {
  state_of(warp).order.arrive(number_of(warp), gate, now_++);
}

void Inspector::pass(const Warp& warp, Gate gate) { state_of(warp).order.pass(number_of(warp), gate); }

/// A warp that has ended counts as having come to every barrier.
void Inspector::end_warp(const Warp& warp) {
  arrive(warp, gate_of(warp.block(), Block::kBarriers));
  if (grid_.launch.cluster) arrive(warp, kClusterGate);
}

void Inspector::open(Block& block, unsigned barrier) {
  for (const Warp& warp : block.warps()) {
    if (!warp.waits_at(barrier)) continue;
    pass(warp, gate_of(block, barrier));
    pass(warp, gate_of(block, Block::kBarriers));
  }
  state_of(block.warps().front()).order.forget(gate_of(block, barrier));
}

void Inspector::fence(const Warp& warp, bool reaches_all) {
  state_of(warp).fenced = now_;
  if (reaches_all) published_[static_cast<std::uint32_t>(warp.block().cluster().number())].all = now_;
  ++now_;
}

void Inspector::use_heap(const Warp& warp) {
  state_of(warp).order.read_flag(number_of(warp), now_);
  fence(warp, true);
}

void Inspector::note_global(const Visit& visit, const Page& page) {
  using namespace inspection;
  judge_pending();
  if (histories_.size() >= kMostTouches || lists_.size() >= kMostPages) {
    histories_ = {};
    lists_.clear();
    last_page_ = {};
  }
  const std::uint64_t first_word = page.range.address / kWordBytes;
  if (last_page_.first != &page) {
    std::vector<List>& lists = lists_[&page];
    lists.resize(words_in(page.range.bytes) + 1);
    last_page_ = {&page, lists.data()};
  }
  hold(visit, last_page_.second + (visit.range.address / kWordBytes - first_word), false, true);
}

void Inspector::note_shared(const Visit& visit, const Block& owner) {
  using namespace inspection;
  OfCluster& cluster = state_of(visit.warp);
  const std::size_t word = owner.rank() * shared_words_ + visit.range.address / kWordBytes;
  std::uint8_t* const written = &cluster.written[word];
  const bool has_value = (*written & bytes_in_word(visit.range)) != 0;
  if (visit.access != Access::write) look_for_unwritten(visit, owner, written);
  for (std::size_t index = 0; visit.access != Access::read && index < words_in(visit.range.bytes); ++index)
    written[index] |= bytes_in_word(visit.range);
  hold(visit, &cluster.lists[word], true, has_value);
}

void Inspector::hold(const Visit& visit, List* lists, bool is_shared, bool has_value) {
  using Kind = Touch::Kind;
  OfCluster& cluster = state_of(visit.warp);
  count(1);
  const bool synchronises = visit.instruction.synchronises;
  const unsigned warp = number_of(visit.warp);
  if (visit.access == Access::update || (visit.access == Access::read && synchronises))
    cluster.order.read_flag(warp, now_);
  if ((visit.access == Access::read && synchronises) || visit.range.bytes > pending_.before.size()) return;

  pending_.touch = {.instruction = &visit.instruction,
                    .moment = now_,
                    .cluster = static_cast<std::uint32_t>(visit.warp.block().cluster().number()),
                    .lanes = kLaneBits[visit.lane],
                    .warp = static_cast<std::uint16_t>(warp),
                    .bytes = inspection::bytes_in_word(visit.range),
                    .kind = synchronises                    ? Kind::signal
                            : visit.access == Access::read  ? Kind::read
                            : visit.access == Access::write ? Kind::write
                                                            : Kind::sum};
  if (pending_.touch.is_atomic() && !is_shared) published_[pending_.touch.cluster].reads = now_;
  pending_.cluster = &cluster;
  pending_.lists = lists;
  pending_.is_shared = is_shared;
  pending_.range = visit.range;
  pending_.data = visit.data;
  // The host may be changing a flag at this moment.
  pending_.may_be_echo = has_value && visit.access != Access::read &&
                         (is_shared || !pending_.touch.is_atomic() || !last_page_.first->is_host_visible);
  if (pending_.may_be_echo) std::memcpy(pending_.before.data(), visit.data, visit.range.bytes);
}

void Inspector::judge_pending() {
  using inspection::kWordBytes;
  if (pending_.cluster == nullptr) return;
  WordHistories& histories = pending_.is_shared ? pending_.cluster->histories : histories_;
  const std::size_t bytes = pending_.range.bytes;
  for (std::size_t offset = 0; offset < bytes; offset += kWordBytes) {
    Touch touch = pending_.touch;
    const std::byte* const word = pending_.data + offset;
    if (pending_.may_be_echo &&
        std::equal(word, word + std::min(bytes, kWordBytes), &pending_.before[offset])) {
      // An atomic that changes nothing only reads a flag.
      if (touch.is_atomic()) continue;
      touch.kind = Touch::Kind::echo;
    }
    if (const auto earlier = histories.add(pending_.lists[offset / kWordBytes], touch,
                                           [this](const Touch& other) { return unordered(other); })) {
      report_race(*earlier);
      break;
    }
  }
  pending_.cluster = nullptr;
}

/// Which flag a thread has read is not followed: after any, it comes after all that has been fenced before.
Mask Inspector::unordered(const Touch& earlier) const {
  const Touch& later = pending_.touch;
  const OfCluster& cluster = *pending_.cluster;
  const bool is_near = earlier.cluster == later.cluster;
  if (is_near && earlier.warp == later.warp && grid_.code.has_lanes_in_step) return 0;
  if (earlier.moment <= cluster.order.last_flag_read(later.warp)) {
    if (earlier.is_atomic() || (is_near && earlier.moment <= cluster.fenced)) return 0;
    if (const auto other = published_.find(earlier.cluster);
        other != published_.end() &&
        (earlier.moment <= other->second.all ||
         (!is_near && earlier.kind == Touch::Kind::read && earlier.moment <= other->second.reads)))
      return 0;
  }
  return is_near ? cluster.order.unordered(later.warp, first_lane(later.lanes), earlier.warp, earlier.lanes,
                                           earlier.moment)
                 : earlier.lanes;
}

std::string Inspector::thread_of(const Touch& touch) const {
  const auto warps = static_cast<unsigned>(grid_.thread_ids.size());
  return thread_name(grid_.thread_id(touch.warp % warps, first_lane(touch.lanes)),
                     grid_.block_id(grid_.cluster_id(touch.cluster), touch.warp / warps));
}

void Inspector::report_race(const Touch& earlier) {
  using inspection::verb_of;
  const Touch& later = pending_.touch;
  grid_.note(Mistake::Kind::race,
             thread_of(later) + " " + verb_of(later.kind) + " " +
                 text::counted(pending_.range.bytes, "byte") + " at " + text::hex(pending_.range.address) +
                 (pending_.is_shared ? " of shared memory" : "") + ", at " +
                 place_of(grid_.code, *later.instruction) + "; nothing orders that with " +
                 thread_of(earlier) + ", which " + verb_of(earlier.kind) + " there at " +
                 place_of(grid_.code, *earlier.instruction));
  // A load that has overtaken a store finds nothing written, and that is the same mistake.
  std::erase_if(grid_.mistakes,
                [](const Mistake& mistake) { return mistake.kind == Mistake::Kind::unwritten_shared; });
  trials_left_ = 0;
  grid_.inspector = nullptr;
}

void Inspector::look_for_unwritten(const Visit& visit, const Block& owner, const std::uint8_t* written) {
  using namespace inspection;
  std::optional<bool>& minds = state_of(visit.warp).minds_unwritten;
  const std::size_t bytes = visit.range.bytes / visit.instruction.elements;
  for_each_lane(visit.access == Access::update ? 1 : visit.instruction.computed_with, [&](unsigned element) {
    const Range part{visit.range.address + element * bytes, bytes};
    const std::span words{written + (part.address / kWordBytes - visit.range.address / kWordBytes),
                          words_in(bytes)};
    if (std::ranges::any_of(words, [&](std::uint8_t word) { return (word & bytes_in_word(part)) != 0; }) ||
        trials_left_ == 0)
      return;
    const std::uint64_t number = owner.cluster().number();
    if (!minds) {
      minds = makes_a_difference(grid_, number, [](Cluster& cluster, std::byte value) {
        for (unsigned rank = 0; rank < cluster.size(); ++rank)
          std::ranges::fill(cluster.block(rank).shared(), value);
      });
    }
    if (!*minds) return;
    --trials_left_;
    if (!makes_a_difference(grid_, number, [&](Cluster& cluster, std::byte value) {
          std::ranges::fill(cluster.block(owner.rank()).shared().subspan(part.address, bytes), value);
        }))
      return;
    trials_left_ = 0;
    grid_.note(Mistake::Kind::unwritten_shared,
               visit.warp.describe(visit.lane, "computed from " + text::counted(bytes, "byte") + " at " +
                                                   text::hex(part.address) +
                                                   " of shared memory that nothing had written"));
  });
}

}  // namespace misfire::ptx
