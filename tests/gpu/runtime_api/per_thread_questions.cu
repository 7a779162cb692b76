// It is compiled with -default-stream per-thread, so the null stream is each thread's own.
#include "asking.h"

// A launch takes its default stream from the file that defines the kernel.
__global__ void store_here(unsigned* to, unsigned value) { *to = value; }

CASE(per_thread_default_stream) {
  Gpu g;
  unsigned long long own, named;
  unsigned v = 0;
  void* function;
  cudaGraph_t graph;
  MUST(cudaStreamGetId(nullptr, &own));
  MUST(cudaStreamGetId(cudaStreamPerThread, &named));
  ASK(own == named);
  store_here<<<1, 1>>>(g.buf, 2);
  MUST(cudaDeviceSynchronize());
  g.busy(g.blocking);
  store_here<<<1, 1>>>(g.buf, 3);
  ASK(cudaMemcpy(&v, g.buf, 4, D2H));
  ASK(v);
  ASK(cudaStreamQuery(g.blocking));
  ASK(cudaMemset(g.buf, 1, 4));
  ASK(cudaMemcpy2D(&v, 4, g.buf, 4, 4, 1, D2H));
  ASK(v);
  ASK(cudaStreamSynchronize(nullptr));
  ASK(cudaStreamQuery(g.blocking));
  ASK(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  ASK(LAUNCH(store_here<<<1, 1>>>(g.buf, 4)));
  ASK(cudaStreamEndCapture(nullptr, &graph));
  MUST(cudaGetDriverEntryPointByVersion("cuStreamQuery", &function, 12000, cudaEnableDefault, nullptr));
  ASK(function == (void*)cuStreamQuery);
}
