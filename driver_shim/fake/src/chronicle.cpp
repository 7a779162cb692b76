#include "chronicle.h"

#include <misfire/site.h>

namespace misfire::fake {
namespace {

constexpr std::size_t kMostGraves = 16384;
constexpr std::size_t kMostHostGraves = 1024;
constexpr std::size_t kMostHostGraveBytes = std::size_t{64} << 20;
constexpr std::size_t kMostFindings = 1000;

thread_local const Call* served_call = nullptr;

}  // namespace

Serving::Serving(const Call& call) noexcept : outer_{std::exchange(served_call, &call)} {}

Serving::~Serving() { served_call = outer_; }

Finding Incident::named() const {
  Finding finding{kind, message};
  for (const Part& part : parts)
    finding.steps.push_back({part.role, std::string{part.call}, site_name(part.site), part.detail});
  return finding;
}

Actor Chronicle::caller(std::string_view detail) {
  return served_call == nullptr ? Actor::unknown
                                : actor(info(served_call->entry).name, served_call->site, detail);
}

Actor Chronicle::actor(std::string_view call, const CallSite& site, std::string_view detail) {
  Key key{site.file != nullptr ? site.file : site.address, site.line, call.data(), detail};
  if (const auto known = actors_.find(key); known != actors_.end()) return known->second;
  parts_.push_back({nullptr, call, site, std::string{detail}});
  return actors_[std::move(key)] = static_cast<Actor>(parts_.size());
}

void Chronicle::bury(Grave grave) {
  grave.went_with_context = is_ending_context_;
  if (grave.storage) {
    buried_on_host_.emplace_back(grave.address, grave.bytes);
    host_bytes_ += grave.bytes;
  } else {
    buried_.push_back(grave.address);
  }
  graves_[grave.address] = std::move(grave);

  for (; buried_.size() > kMostGraves; buried_.pop_front()) graves_.erase(buried_.front());
  while (buried_on_host_.size() > kMostHostGraves ||
         (buried_on_host_.size() > 1 && host_bytes_ > kMostHostGraveBytes)) {
    graves_.erase(buried_on_host_.front().first);
    host_bytes_ -= buried_on_host_.front().second;
    buried_on_host_.pop_front();
  }
}

void Chronicle::exhume(std::uint64_t address, std::size_t bytes) {
  if (const Grave* first = grave_at(address)) graves_.erase(std::uint64_t{first->address});
  graves_.erase(graves_.lower_bound(address), graves_.lower_bound(address + bytes));
}

const Grave* Chronicle::grave_at(std::uint64_t address) const {
  auto above = graves_.upper_bound(address);
  if (above == graves_.begin()) return nullptr;
  const Grave& grave = (--above)->second;
  return address - grave.address < grave.bytes ? &grave : nullptr;
}

void Chronicle::report(FindingKind kind, std::string message, std::initializer_list<Role> roles) {
  Incident incident{kind, std::move(message)};
  std::vector<Actor> cast;
  for (const auto& [role, who] : roles) {
    if (who == Actor::unknown) continue;
    cast.push_back(who);
    incident.parts.emplace_back(parts_[static_cast<std::size_t>(who) - 1]).role = role;
  }
  if (reported_.size() < kMostFindings && reported_.emplace(kind, std::move(cast)).second)
    incidents_.push_back(std::move(incident));
}

}  // namespace misfire::fake
