// The members of Memory that export memory to other processes, and import theirs.
#include "memory/memory.h"

namespace misfire::fake {

std::uint64_t Memory::exporter_id() {
  if (exporter_id_ == 0) exporter_id_ = new_shared_id();
  return exporter_id_;
}

const SharedFile& Memory::share(Storage& storage, const SharedLabel& label) {
  has_shared_ = true;
  return storage.share(label);
}

Memory::OpenedKey Memory::opened_key(const Allocation& allocation) noexcept {
  const void* opener = allocation.context;
  if (allocation.pool) opener = allocation.pool->handle;
  return {opener, allocation.storage->file()->label().id};
}

Allocation* Memory::find_opened(const void* opener, std::uint64_t id) const {
  const auto found = opened_.find({opener, id});
  return found == opened_.end() ? nullptr : find(found->second).get();
}

std::optional<CUdeviceptr> Memory::open_shared(SharedFile file, CUcontext context, Pool* pool) {
  const SharedLabel label = file.label();
  const auto address = place(label.bytes, alignment_for(label.bytes, Storage::kAlignment));
  if (!address) return std::nullopt;
  has_shared_ = true;
  const Allocation& added = add({.range = {*address, label.bytes},
                                 .context = context,
                                 .device = label.properties.location.id,
                                 .use = pool != nullptr ? Use::pooled : Use::opened,
                                 .storage = std::make_shared<Storage>(std::move(file)),
                                 .pool = pool != nullptr ? pool->shared_from_this() : nullptr,
                                 .opens = 1});
  opened_[opened_key(added)] = *address;
  return address;
}

Physical& Memory::import_physical(SharedFile file) {
  const SharedLabel label = file.label();
  auto storage = std::make_shared<Storage>(std::move(file));
  has_shared_ = true;
  Physical& imported = *physicals_.create();
  imported.properties = label.properties;
  imported.properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_NONE;
  imported.bytes = label.bytes;
  imported.is_imported = true;
  imported.storage = std::move(storage);
  return imported;
}

}  // namespace misfire::fake
