// Runs the CUDA source on the CPU. Each thread is a fibre that runs up to its next barrier.
// They take turns in alternating order, so that a missing barrier tends to change the result.
#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <vector>

#define __device__
#define __global__
#define __shared__ static
#define __launch_bounds__(n)
#define __fdividef(a, b) ((a) / (b))
#define __syncthreads() barrier(__LINE__, 0)
#define __syncthreads_or(vote) barrier(__LINE__, vote)
using std::min;

static struct { unsigned x; } threadIdx, blockIdx, blockDim;
static struct Fibre { jmp_buf at; int line; char stack[1 << 16]; } fibres[64];
static jmp_buf scheduler;
static int votes, outcome;
static std::function<void()> kernel;

static int barrier(int line, int vote) {
    votes |= vote != 0;
    fibres[threadIdx.x].line = line;
    if (!_setjmp(fibres[threadIdx.x].at)) _longjmp(scheduler, 1);
    return outcome;
}

static void thread() {
    barrier(0, 0);
    kernel();
    barrier(-1, 0);
}

// Returns false if the threads did not all wait at the same barrier.
static bool run_block() {
    for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++) {
        ucontext_t context;
        getcontext(&context);
        context.uc_stack = {fibres[threadIdx.x].stack, 0, sizeof(Fibre::stack)};
        makecontext(&context, thread, 0);
        if (!_setjmp(scheduler)) setcontext(&context);
    }
    for (unsigned turn = 0; fibres[0].line != -1; turn++) {
        outcome = votes, votes = 0;
        for (unsigned n = 0; n < blockDim.x; n++) {
            threadIdx.x = turn % 3 ? n : blockDim.x - 1 - n;
            if (!_setjmp(scheduler)) _longjmp(fibres[threadIdx.x].at, 1);
        }
        for (unsigned n = 0; n < blockDim.x; n++) {
            if (fibres[n].line != fibres[0].line) return false;
        }
    }
    return true;
}

#include "kernels.cu"

extern "C" bool launch(void* function, unsigned n_blocks, unsigned n_threads, void** a) {
    kernel = [=] { ((void (*)(Net*))function)((Net*)a[0]); };
    if (function == (void*)draw_weights) {
        kernel = [=] { draw_weights((unsigned*)a[0], (unsigned*)a[1], *(int*)a[2], *(float*)a[3], (float*)a[4]); };
    }
    blockDim.x = min(n_threads, 40u);  // More than the lanes, and no multiple of them.
    for (blockIdx.x = 0; blockIdx.x < n_blocks; blockIdx.x++) {
        if (!run_block()) return false;
    }
    return true;
}
