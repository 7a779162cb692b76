#include <cuda.h>

CUresult cuInit(unsigned /*flags*/) { return CUDA_SUCCESS; }
CUresult cuStreamQuery(CUstream /*stream*/) { return CUDA_SUCCESS; }
