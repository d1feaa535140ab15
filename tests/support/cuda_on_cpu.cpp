// Runs the CUDA source on the CPU. Each thread of each block is a fibre that runs until it must wait.
// They take turns in changing order, so that a missing barrier tends to change the result.
#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <vector>

#define __device__
#define __global__
#define __noinline__
#define __launch_bounds__(...)
#define __fdividef(a, b) ((a) / (b))
#define __threadfence()
#define __nanosleep(time) pass()
#define __syncthreads() meet(self->block, blockDim.x, __LINE__, 0)
#define __syncthreads_or(vote) meet(self->block, blockDim.x, __LINE__, vote)
#define __syncwarp() meet(self->warp, WARP, __LINE__, 0)
#define __shfl_sync(mask, value, lane) (int)shuffle(value, lane, __LINE__)
#define __shfl_xor_sync(mask, value, gap) (float)shuffle(value, (threadIdx.x % WARP) ^ gap, __LINE__)
using std::min;

const unsigned WARP = 32, THREADS = 2 * WARP, STACK = 1 << 15;
static struct { unsigned x; } threadIdx, blockIdx, blockDim = {THREADS};
struct Barrier { unsigned arrived, round; int line, votes, outcome; double values[2][WARP]; };
static struct Fibre { jmp_buf at; Barrier *block, *warp, *waits_at; unsigned round; bool ended; } *self;
static jmp_buf scheduler;
static bool diverged;
static std::function<void()> kernel;

static void pass() {
    if (!_setjmp(self->at)) _longjmp(scheduler, 1);
}

static int meet(Barrier* barrier, unsigned size, int line, bool vote) {
    diverged |= barrier->arrived && barrier->line != line;
    barrier->line = line, barrier->votes |= vote;
    self->waits_at = barrier, self->round = barrier->round;
    if (++barrier->arrived == size) {
        barrier->outcome = barrier->votes, barrier->votes = barrier->arrived = 0, barrier->round++;
    }
    pass();
    return barrier->outcome;
}

static double shuffle(double value, unsigned lane, int line) {
    double* values = self->warp->values[self->warp->round % 2];
    values[threadIdx.x % WARP] = value;
    meet(self->warp, WARP, line, 0);
    return values[lane];
}

static int atomicExch(int* place, int value) { return std::swap(*place, value), value; }
static int atomicAdd(int* place, int value) { return atomicExch(place, *place + value); }

static void thread() {
    pass();
    kernel();
    self->ended = true;
    pass();
}

// Returns false if threads waited at different barriers, or for ever.
static bool run_blocks(unsigned first, unsigned n_blocks) {
    const unsigned n = n_blocks * THREADS;
    std::vector<Fibre> fibres(n);
    std::vector<Barrier> blocks(n_blocks), warps(n / WARP);
    std::unique_ptr<char[]> stacks(new char[n * STACK]);
    ucontext_t context;
    for (unsigned f = 0; f < n; f++) {
        self = &fibres[f], self->block = &blocks[f / THREADS], self->warp = &warps[f / WARP];
        getcontext(&context);
        context.uc_stack = {&stacks[f * STACK], 0, STACK};
        makecontext(&context, thread, 0);
        if (!_setjmp(scheduler)) setcontext(&context);
    }
    diverged = false;
    for (unsigned turn = 0, n_run = 1; n_run && !diverged; turn++) {
        n_run = 0;
        for (unsigned place = 0; place < n; place++) {
            const unsigned f = turn % 3 ? place : n - 1 - place;
            self = &fibres[f];
            if (self->ended || (self->waits_at && self->waits_at->round == self->round)) continue;
            self->waits_at = nullptr, threadIdx.x = f % THREADS, blockIdx.x = first + f / THREADS, n_run++;
            if (!_setjmp(scheduler)) _longjmp(self->at, 1);
        }
    }
    return !diverged && std::all_of(fibres.begin(), fibres.end(), [](Fibre& f) { return f.ended; });
}

#include "kernels.cu"

// So many blocks run at once, as on a card that holds no more.
extern "C" bool launch(void* function, unsigned n_blocks, unsigned at_once, void** a) {
    kernel = [=] { ((decltype(&measure))function)((Net*)a[0], (Team*)a[1], *(int*)a[2]); };
    if (function == (void*)sweep_nodes) kernel = [=] { sweep_nodes((Net*)a[0]); };
    if (function == (void*)draw_weights) {
        kernel = [=] { draw_weights((unsigned*)a[0], (unsigned*)a[1], *(int*)a[2], *(float*)a[3], (float*)a[4]); };
    }
    for (unsigned first = 0; first < n_blocks; first += at_once) {
        if (!run_blocks(first, min(at_once, n_blocks - first))) return false;
    }
    return true;
}
