// What a program has said about the pages of one managed allocation.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <functional>
#include <map>
#include <set>

namespace misfire::fake {

struct Advice {
  static constexpr CUmemLocation kNowhere{CU_MEM_LOCATION_TYPE_INVALID, CU_DEVICE_INVALID};

  bool is_read_mostly = false;
  CUmemLocation preferred = kNowhere;
  CUmemLocation prefetched = kNowhere;
  /// Devices, and CU_DEVICE_CPU.
  std::set<CUdevice> accessed_by;
};

/// Its size depends on how much advice was given, not on how many pages there are.
class AdviceMap {
 public:
  /// From `first` up to but not including `end`. Never empty.
  struct Pages {
    std::size_t first;
    std::size_t end;
  };

  void change(Pages pages, const std::function<void(Advice&)>& edit);
  /// What holds for every one of the pages.
  [[nodiscard]] Advice common(Pages pages) const;

 private:
  [[nodiscard]] Advice at(std::size_t page) const;

  /// By first page. Each run ends where the next starts.
  std::map<std::size_t, Advice> runs_;
};

}  // namespace misfire::fake
