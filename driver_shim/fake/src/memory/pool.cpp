#include "memory/pool.h"

#include <algorithm>

namespace misfire::fake {
namespace {

std::uint64_t padded(std::size_t bytes) { return rounded_up(bytes, Storage::kAlignment); }

void raise_gauge(Pool::Gauge& gauge, std::uint64_t bytes) {
  gauge.now += bytes;
  gauge.highest = std::max(gauge.highest, gauge.now);
}

}  // namespace

std::uint64_t Pool::shortfall(std::size_t bytes, std::uint64_t withheld) const noexcept {
  const std::uint64_t needed = saturated(padded(bytes), 1, occupied_ + withheld);
  if (needed >= SIZE_MAX || needed > rounded_up(most_bytes, kStep)) return SIZE_MAX;
  return needed - std::min(needed, reserved.now);
}

void Pool::take(std::size_t bytes, std::uint64_t missing, Account& account) noexcept {
  if (missing != 0) {
    // A fake can have less memory than a step.
    const std::uint64_t whole_steps = rounded_up(reserved.now + missing, kStep) - reserved.now;
    const std::uint64_t growth = std::min(whole_steps, account.room());
    account.used += growth;
    raise_gauge(reserved, growth);
  }
  occupied_ += padded(bytes);
  raise_gauge(used, bytes);
}

void Pool::put_back(const Allocation& allocation, StreamPosition freed) {
  const std::size_t bytes = allocation.range.bytes;
  used.now -= bytes;
  occupied_ -= padded(bytes);
  const bool is_queued = freed.lane != hazards::Lane::host;
  if (!is_queued && allocation.block_bytes == 0) return;
  free_blocks.add({.range = {allocation.range.address, allocation.block_bytes},
                   .pending_bytes = is_queued ? padded(bytes) : 0,
                   .freed = std::move(freed),
                   .freed_by = allocation.freed_by,
                   .is_open = !is_queued});
}

void Pool::trim_to_threshold(Account& account) noexcept {
  if (reserved.now > release_threshold) trim(release_threshold / kStep * kStep, account);
}

void Pool::trim(std::uint64_t kept, Account& account) noexcept {
  const std::uint64_t wanted = rounded_up(std::max(kept, occupied_ + free_blocks.pending_bytes()), kStep);
  const std::uint64_t spare = reserved.now - std::min(reserved.now, wanted);
  reserved.now -= spare;
  account.used -= spare;
}

CUmemAccess_flags Pool::rights_of(CUdevice device) const {
  const bool is_own = place.home() == Home::device && place.device == device;
  return is_own || place.home() == Home::managed ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : grants.of(device);
}

}  // namespace misfire::fake
