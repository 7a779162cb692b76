#include "lifetimes.h"

#include <array>
#include <string>

namespace misfire::detail {
namespace {

constexpr Lifetime kLifetimes[] = {
    {"device memory",
     " cuMemAlloc cuMemAllocPitch cuMemAllocManaged cuMemAllocAsync cuMemAllocFromPoolAsync ",
     " cuMemFree cuMemFreeAsync "},
    {"pinned memory", " cuMemAllocHost cuMemHostAlloc ", " cuMemFreeHost "},
    {"registered memory", " cuMemHostRegister ", " cuMemHostUnregister "},
    {"physical memory", " cuMemCreate ", " cuMemRelease "},
    {"reserved addresses", " cuMemAddressReserve ", " cuMemAddressFree "},
    {"mapped memory", " cuMemMap ", " cuMemUnmap "},
    {"a memory pool", " cuMemPoolCreate ", " cuMemPoolDestroy "},
    {"an array", " cuArrayCreate cuArray3DCreate ", " cuArrayDestroy "},
    {"a mipmapped array", " cuMipmappedArrayCreate ", " cuMipmappedArrayDestroy "},
    {"a texture object", " cuTexObjectCreate ", " cuTexObjectDestroy "},
    {"a surface object", " cuSurfObjectCreate ", " cuSurfObjectDestroy "},
    {"a stream", " cuStreamCreate cuStreamCreateWithPriority cuGreenCtxStreamCreate ", " cuStreamDestroy "},
    {"an event", " cuEventCreate ", " cuEventDestroy "},
    {"a module", " cuModuleLoad cuModuleLoadData cuModuleLoadDataEx cuModuleLoadFatBinary ",
     " cuModuleUnload "},
    {"a library", " cuLibraryLoadData cuLibraryLoadFromFile ", " cuLibraryUnload "},
    {"a linker", " cuLinkCreate ", " cuLinkDestroy ", 3},
    {"a graph", " cuGraphCreate cuGraphClone ", " cuGraphDestroy "},
    {"an executable graph", " cuGraphInstantiate cuGraphInstantiateWithFlags cuGraphInstantiateWithParams ",
     " cuGraphExecDestroy "},
    {"a context", " cuCtxCreate ", " cuCtxDestroy ", 0, true},
    {"a hold on the primary context", " cuDevicePrimaryCtxRetain ", " cuDevicePrimaryCtxRelease ", 1, true},
};

std::array<LifetimeRole, kEntryCount> find_lifetime_roles() {
  std::array<LifetimeRole, kEntryCount> roles{};
  for (const EntryInfo& entry : all_entries()) {
    const std::string word = ' ' + std::string{entry.name} + ' ';
    for (const Lifetime& lifetime : kLifetimes) {
      const bool creates = lifetime.creators.find(word) != std::string_view::npos;
      if (creates || lifetime.releasers.find(word) != std::string_view::npos) {
        roles[index_of(entry.entry)] = {&lifetime, creates};
      }
    }
  }
  return roles;
}

}  // namespace

LifetimeRole lifetime_role(Entry entry) {
  static const std::array<LifetimeRole, kEntryCount> roles = find_lifetime_roles();
  return roles[index_of(entry)];
}

}  // namespace misfire::detail
