#include "spare_contexts.h"

#include <misfire/layer.h>

#include <mutex>
#include <vector>

namespace misfire::test {
namespace {

class SpareContexts final : public Layer {
 public:
  using Layer::Layer;

  bool wants(const EntryInfo& entry) const override {
    return entry.entry == Entry::cuCtxCreate || entry.entry == Entry::cuCtxDestroy ||
           entry.entry == Entry::cuDevicePrimaryCtxRetain;
  }

  CUresult handle(Call& call) override {
    const std::scoped_lock lock{mutex_};
    if (call.entry == Entry::cuCtxCreate) return create(call);
    return call.entry == Entry::cuCtxDestroy ? keep(call.argument<CUcontext>(0)) : retain(call);
  }

 private:
  CUresult create(Call& call) {
    if (spares_.empty()) return next().invoke(call);
    CUcontext context = spares_.back();
    spares_.pop_back();
    *call.argument<CUcontext*>(0) = context;
    return next().cuCtxPushCurrent(context);
  }

  /// As destruction does, this ends the context's work, and pops it if it is current.
  CUresult keep(CUcontext context) {
    CUcontext current = nullptr;
    CUresult code = next().cuCtxGetCurrent(&current);
    if (code == CUDA_SUCCESS && current != context) code = next().cuCtxPushCurrent(context);
    if (code == CUDA_SUCCESS) code = next().cuCtxSynchronize();
    if (code == CUDA_SUCCESS) code = next().cuCtxPopCurrent(&current);
    if (code == CUDA_SUCCESS) spares_.push_back(context);
    return code;
  }

  CUresult retain(Call& call) {
    if (!keeps_primary_) keeps_primary_ = next().invoke(call) == CUDA_SUCCESS;
    return next().invoke(call);
  }

  std::mutex mutex_;
  std::vector<CUcontext> spares_;
  bool keeps_primary_ = false;
};

}  // namespace

Driver with_spare_contexts(Driver driver) {
  return Layer::stack(std::make_shared<SpareContexts>(std::move(driver)));
}

}  // namespace misfire::test
