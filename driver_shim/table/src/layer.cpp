#include <misfire/detail/runtime_entries.h>
#include <misfire/layer.h>

namespace misfire {
namespace {

CUresult enter_layer(void* layer, Call& call) { return static_cast<Layer*>(layer)->handle(call); }

class FunctionLayer final : public Layer {
 public:
  FunctionLayer(Driver next, std::function<CUresult(Call&, const Driver&)> handler)
      : Layer{std::move(next)}, handler_{std::move(handler)} {}

  CUresult handle(Call& call) override { return handler_(call, next()); }

 private:
  std::function<CUresult(Call&, const Driver&)> handler_;
};

}  // namespace

CUresult detail::perform_runtime_call(void* /*state*/, Call& call) {
  return static_cast<RuntimeCall&>(call).perform();
}

Driver Layer::stack(std::shared_ptr<Layer> layer) {
  auto table = std::make_shared<detail::Table>(*layer->next_.table_);
  for (const EntryInfo& entry : all_entries()) {
    if (!layer->wants(entry)) continue;
    table->slots[index_of(entry.entry)] = {enter_layer, layer.get()};
    table->is_direct[index_of(entry.entry)] = false;
  }
  if (layer->wants_runtime_calls()) table->runtime_slot = {enter_layer, layer.get()};
  table->hooks = std::move(layer);
  return Driver{std::move(table)};
}

Driver intercept(Driver next, std::function<CUresult(Call&, const Driver&)> handler) {
  return Layer::stack(std::make_shared<FunctionLayer>(std::move(next), std::move(handler)));
}

}  // namespace misfire
