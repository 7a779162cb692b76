// Copies and fills. A query after a call answers 0 if the call waited, and 600 if not.
#include "asking.h"

#include <numeric>

CASE(copy_kinds) {
  Gpu g;
  unsigned a = 5, b = 0;
  static char big[(1 << 20) + 1];
  ASK(cudaMemcpy(g.buf, &a, 4, ANY));
  ASK(g.read(g.buf));
  ASK(cudaMemcpy(&b, &a, 4, H2H));
  ASK(b);
  ASK(cudaMemcpy(g.buf, &a, 4, (cudaMemcpyKind)7));
  ASK(cudaMemcpy(g.buf, &a, 4, D2H));
  ASK(cudaMemcpy(g.buf + 1, g.buf, 4, H2D));
  ASK(cudaMemcpy(g.buf, &a, 4, D2D));
  ASK(cudaMemcpy(&b, g.buf, 4, H2H));
  ASK(cudaMemcpy(nullptr, nullptr, 0, H2D));
  ASK(cudaMemcpy(g.buf, nullptr, 4, H2D));
  ASK(cudaMemcpy(g.buf, big, sizeof big, H2D));
  ASK(cudaMemcpy2D(g.buf, 4, big, 8, 8, 2, H2D));
  ASK(cudaMemset(nullptr, 0, 0));
  ASK(cudaMemset(&a, 0, 4));
  MUST(cudaMemset(g.buf, 0x1ff, 2));
  ASK(g.read(g.buf));
}

CASE(copy_waits) {
  Gpu g;
  unsigned v = 0, w = 0;
  g.busy(g.blocking);
  MUST(cudaMemcpy(g.buf + 1, g.buf, 4, D2D));
  ASK(cudaStreamQuery(g.blocking));
  MUST(cudaMemcpy(g.buf, &v, 4, H2D));
  ASK(cudaStreamQuery(g.blocking));
  MUST(cudaDeviceSynchronize());
  g.busy(g.blocking);
  MUST(cudaMemcpy(&w, &v, 4, H2H));
  ASK(cudaStreamQuery(g.blocking));
  MUST(cudaDeviceSynchronize());
  g.busy(g.nonblocking);
  g.read(g.buf);
  ASK(cudaStreamQuery(g.nonblocking));
}

CASE(copy_directions) {
  Gpu g;
  unsigned a = 5, b = 0, *pinned;
  MUST(cudaMallocHost(&pinned, 64));
  *pinned = 9;
  ASK(cudaMemcpy(nullptr, nullptr, 0, NO_KIND));
  ASK(cudaMemcpyAsync(nullptr, nullptr, 0, NO_KIND));
  ASK(cudaMemcpyAsync(g.buf, &a, 4, NO_KIND));
  ASK(cudaMemcpy(&b, &a, 4, ANY));
  ASK(b);
  ASK(cudaMemcpy(&b, &a, 4, H2D));
  ASK(cudaMemcpy(&b, &a, 4, D2H));
  ASK(cudaMemcpy(g.buf, pinned, 4, D2D));
  ASK(g.read(g.buf));
  ASK(cudaMemcpy(g.buf, &a, 4, H2H));
  ASK(g.read(g.buf));
  ASK(cudaMemcpy(g.buf + 1, g.buf, 4, D2H));
  ASK(cudaMemcpyAsync(pinned + 1, pinned, 4, H2H, g.blocking));
  MUST(cudaStreamSynchronize(g.blocking));
  ASK(pinned[1]);
  ASK(cudaMemcpyAsync(pinned, g.buf, 4, ANY, g.blocking));
  MUST(cudaStreamSynchronize(g.blocking));
  ASK(*pinned);
  ASK(cudaMemcpyAsync(g.buf, &a, 4, D2H, g.blocking));
  ASK(cudaMemcpyPeer(g.buf + 2, 0, g.buf, 0, 4));
  ASK(g.read(g.buf + 2));
  ASK(cudaMemcpyPeer(g.buf + 2, 99, g.buf, 0, 4));
  ASK(cudaMemcpyPeer(nullptr, 99, nullptr, 0, 0));
  ASK(cudaMemcpyPeerAsync(g.buf + 3, 0, g.buf, 0, 4, g.blocking));
  ASK(g.read(g.buf + 3));
  ASK(cudaMemcpyPeerAsync(g.buf + 3, 0, g.buf, 99, 4, g.blocking));
}

CASE(asynchronous_copy_waits) {
  Gpu g;
  unsigned v = 0, *pinned;
  MUST(cudaMallocHost(&pinned, 64));
  g.busy(g.blocking);
  MUST(cudaMemcpyAsync(pinned, g.buf, 4, D2H, g.blocking));
  ASK(cudaStreamQuery(g.blocking));
  MUST(cudaDeviceSynchronize());
  g.busy(g.blocking);
  MUST(cudaMemcpyAsync(&v, g.buf, 4, D2H, g.blocking));
  ASK(cudaStreamQuery(g.blocking));
  g.busy(g.blocking);
  MUST(cudaMemset(g.buf, 0, 4));
  ASK(cudaStreamQuery(g.blocking));
  MUST(cudaDeviceSynchronize());
  g.busy(g.blocking);
  MUST(cudaMemcpy(&v, g.buf, 0, D2H));
  ASK(cudaStreamQuery(g.blocking));
  MUST(cudaDeviceSynchronize());
}

CASE(copies_in_2d) {
  Gpu g;
  unsigned rows[16], back[16] = {};
  std::iota(rows, rows + 16, 100U);
  ASK(cudaMemcpy2D(g.buf, 32, rows, 16, 8, 4, H2D));
  ASK(g.read(g.buf + 9));
  ASK(cudaMemcpy2D(back, 8, g.buf, 32, 8, 4, ANY));
  ASK(back[7]);
  ASK(cudaMemcpy2D(back, 16, rows, 8, 8, 4, H2H));
  ASK(back[5]);
  ASK(cudaMemcpy2D(g.buf, 8, rows, 4, 8, 2, H2D));
  ASK(cudaMemcpy2D(g.buf, 4, rows, 4, 8, 1, H2D));
  ASK(cudaMemcpy2D(g.buf, 0, rows, 0, 8, 1, H2D));
  ASK(cudaMemcpy2D(nullptr, 0, nullptr, 0, 0, 2, NO_KIND));
  ASK(cudaMemcpy2D(nullptr, 4, nullptr, 4, 8, 0, H2D));
  ASK(cudaMemcpy2D(g.buf, 8, rows, 8, 8, 2, NO_KIND));
  ASK(cudaMemcpy2D(g.buf, 4, rows, 4, 8, 2, NO_KIND));
  ASK(cudaMemcpy2D(back, 8, rows, 8, 8, 2, D2H));
  ASK(cudaMemcpy2D(g.buf, 1 << 20, rows, 8, 8, 2, H2D));
  ASK(cudaMemcpy2DAsync(g.buf + 64, 8, g.buf, 32, 8, 4, D2D, g.blocking));
  ASK(g.read(g.buf + 66));
  ASK(cudaMemcpy2DAsync(g.buf, 4, rows, 8, 8, 2, H2D, g.blocking));
}

CASE(copies_in_3d) {
  Gpu g;
  unsigned cube[64];
  std::iota(cube, cube + 64, 0U);
  cudaMemcpy3DParms good = {}, p;
  good.srcPtr = make_cudaPitchedPtr(cube, 16, 4, 4);
  good.dstPtr = make_cudaPitchedPtr(g.buf, 32, 8, 2);
  good.srcPos = make_cudaPos(4, 1, 2);
  good.extent = make_cudaExtent(8, 2, 2);
  good.kind = H2D;
  ASK(cudaMemcpy3D(&good));
  ASK(g.read(g.buf));
  ASK(g.read(g.buf + 25));
  ASK(cudaMemcpy3D(nullptr));
  ASK(cudaMemcpy3DAsync(&good, g.blocking));
  MUST(cudaDeviceSynchronize());
  ASK((p = good, p.kind = NO_KIND, cudaMemcpy3D(&p)));
  ASK((p = good, p.kind = ANY, cudaMemcpy3D(&p)));
  ASK((p = good, p.extent.depth = 0, p.kind = NO_KIND, cudaMemcpy3D(&p)));
  ASK((p = good, p.srcPtr.ptr = nullptr, cudaMemcpy3D(&p)));
  ASK((p = good, p.extent.width = 20, cudaMemcpy3D(&p)));
  ASK((p = good, p.extent.height = 3, cudaMemcpy3D(&p)));
  ASK((p = good, p.srcPos.x = 12, cudaMemcpy3D(&p)));
  ASK((p = good, p.srcPos = {}, p.extent = {20, 1, 1}, cudaMemcpy3D(&p)));
  ASK((p = good, p.extent = {8, 3, 1}, cudaMemcpy3D(&p)));
  cudaMemcpy3DPeerParms peer = {};
  peer.srcPtr = good.dstPtr;
  peer.dstPtr = make_cudaPitchedPtr(g.buf + 1024, 8, 2, 2);
  peer.extent = good.extent;
  ASK(cudaMemcpy3DPeer(&peer));
  ASK(g.read(g.buf + 1031));
  ASK(cudaMemcpy3DPeerAsync(&peer, g.blocking));
  peer.dstDevice = 99;
  ASK(cudaMemcpy3DPeer(&peer));
  ASK(cudaMemcpy3DPeer(nullptr));
}

CASE(fills) {
  Gpu g;
  const cudaPitchedPtr block = make_cudaPitchedPtr(g.buf + 256, 16, 4, 4);
  ASK(cudaMemsetAsync(g.buf, 1, 4, g.blocking));
  ASK(g.read(g.buf));
  ASK(cudaMemsetAsync(nullptr, 1, 0, g.blocking));
  ASK(cudaMemset(g.buf, 0, (1 << 20) + 1));
  ASK(cudaMemset2D(g.buf, 16, 2, 3, 2));
  ASK(g.read(g.buf + 4));
  ASK(cudaMemset2D(g.buf, 2, 2, 3, 2));
  ASK(cudaMemset2D(g.buf, 2, 2, 3, 1));
  ASK(cudaMemset2D(nullptr, 0, 2, 0, 2));
  ASK(cudaMemset2DAsync(g.buf, 16, 3, 1, 3, g.blocking));
  ASK(g.read(g.buf + 8));
  ASK(cudaMemset3D(block, 4, make_cudaExtent(4, 2, 2)));
  ASK(g.read(g.buf + 256 + 20));
  ASK(g.read(g.buf + 256 + 8));
  ASK(cudaMemset3D(block, 4, make_cudaExtent(4, 0, 2)));
  ASK(cudaMemset3D(block, 4, make_cudaExtent(20, 2, 2)));
  ASK(cudaMemset3D(block, 4, make_cudaExtent(4, 5, 2)));
  ASK(cudaMemset3D(block, 4, make_cudaExtent(4, 5, 1)));
  ASK(cudaMemset3D(block, 4, make_cudaExtent(20, 1, 2)));
  ASK(cudaMemset3DAsync(block, 5, make_cudaExtent(16, 4, 3), g.blocking));
  ASK(g.read(g.buf + 256 + 47));
  ASK(g.read(g.buf + 256 + 48));
}

CASE(batched_copies) {
  Gpu g;
  unsigned values[2] = {3, 4};
  void* to[] = {g.buf, g.buf + 8};
  const void* from[] = {values, values + 1};
  size_t sizes[] = {4, 4}, first = 0;
  cudaMemcpyAttributes how = {};
  how.srcAccessOrder = cudaMemcpySrcAccessOrderDuringApiCall;
  ASK(cudaMemcpyBatchAsync(to, from, sizes, 2, &how, &first, 1, g.blocking));
  ASK(g.read(g.buf + 8));
  ASK(cudaMemcpyBatchAsync(to, from, sizes, 2, &how, &first, 1, nullptr));
}
