// The GPU's counterparts of elmscreen/compute/kernels/, which explains the terms.
//
// A launch takes a batch of networks, and a team of blocks for each. The first block to arrive leads:
// it makes every decision of a sweep. Any warp of the team takes strips of the hidden layer from it.
// The leader waits only for strips that were taken, so a block that never gets to run does no harm.
// Strips are summed in a fixed order, so neither the batch nor the team changes a result.

#define GROUP 8     // Subjects that share each weight that is drawn.
#define STRIP 512   // Nodes that a warp takes at a time,
#define DEPTH 4     // and how many of them a thread holds at once.
#define BLOCK 64    // The most inputs between two verifications.
#define LANES 32
#define ALL_LANES 0xFFFFFFFFu
#define CLOSEST 12  // Watched besides the wrong subjects, and a quarter as many again.
#define NO_CHANGE -1e-9
#define EACH(i, n) for (int i = threadIdx.x; i < (n); i += blockDim.x)
#define UNROLLED(i, n) _Pragma("unroll") for (int i = 0; i < (n); i++)
#define KERNEL extern "C" __global__ void __launch_bounds__(256, 2)

// Filled in by gpu_sweeps.py, in this order. Every field takes eight bytes.
//
// Each subject has three copies of its state: as the block of inputs found it (home), as last
// accepted (current), and a trial. Accepting or undoing only changes which is which.
struct Net {
    const float* columns;  // (features, subjects)
    const long long* y;
    const double* sample_weight;
    const double* direct;  // (features, outputs)
    const unsigned* input_keys;
    unsigned* node_keys;
    float* beta;      // (outputs, width)
    float* z;         // (3, subjects, width)
    double* linear;   // (3, subjects, outputs)
    double* margins;  // (3, subjects)
    float* parts;     // (subjects, outputs, strips)
    double* sums;     // (subjects, outputs, 2)
    double* gains;    // (subjects)
    int* gone;        // (BLOCK)
    int* inputs;      // The survivors, in order.
    int* nodes;       // The survivors' first places.
    int* kept;        // (width)
    int* home;        // (subjects), like the next three.
    int* current;
    int* watched;
    int* rows;
    long long n_subjects, n_outputs, width, block_size;
    double scale;
    long long n_inputs, n_nodes;
};

// All zeros at a launch. Each part has a cache line to itself.
struct Team {
    alignas(128) int waiting;  // Strips that nobody has taken; 0 or less for none.
    int arrived, ended;
    alignas(128) int unfinished;
    alignas(128) const int* rows;
    const int* inputs;
    int n_rows, n_inputs;
};

__device__ inline float weight(unsigned input_key, unsigned node_key, float scale) {
    unsigned x = (input_key ^ node_key) * 0x7FEB352Du;
    x = (x ^ (x >> 15)) * 0x846CA68Bu;
    return (float)((int)x >> 24 | 1) * scale;
}

__device__ inline float sigmoid(float z) {
    z = fminf(fmaxf(z, -16.0f), 16.0f);
    const float s = z * z;
    const float p = ((4.41803947e-08f * s + 4.59191176e-05f) * s + 0.00807102329f) * s;
    const float q = ((9.46807853e-10f * s + 3.70356085e-06f) * s + 0.0014852381f) * s;
    return 0.5f + __fdividef(z * (p + 0.249999841f), (q + 0.11561684f) * s + 1.0f);
}

KERNEL draw_weights(
    const unsigned* input_keys, const unsigned* node_keys, int n_nodes, float scale, float* out) {
    EACH(h, n_nodes) {
        out[(long long)blockIdx.x * n_nodes + h] = weight(input_keys[blockIdx.x], node_keys[h], scale);
    }
}

__device__ inline int spare(const Net& net, int i) {
    const int home = net.home[i], current = net.current[i];
    return home == current ? (home + 1) % 3 : 3 - home - current;
}

__device__ inline long long now(const Net& net, int i) { return net.current[i] * net.n_subjects + i; }
__device__ inline long long next(const Net& net, int i) { return spare(net, i) * net.n_subjects + i; }

__device__ inline int strips(const Net& net) { return (net.n_nodes + STRIP - 1) / STRIP; }
__device__ inline int peek(const int& shared) { return *(const volatile int*)&shared; }

// Of the outputs that stand on one side of the subject's sums.
__device__ inline double margin(const Net& net, int i, int side) {
    const double* outputs = net.sums + i * net.n_outputs * 2 + side;
    const long long label = net.y[i];
    if (net.n_outputs == 1) return label == 1 ? outputs[0] : -outputs[0];
    double rival = -1e300;
    for (int k = 0; k < net.n_outputs; k++) {
        if (k != label) rival = fmax(rival, outputs[k * 2]);
    }
    return outputs[label * 2] - rival;
}

// One warp's share of a trial: a group of subjects on a strip of nodes. A short group repeats its last.
__device__ void try_strip(const Net& net, const Team& team, int number) {
    const int lane = threadIdx.x % LANES, n_strips = strips(net), strip = number % n_strips;
    const int end = min((int)net.n_nodes, (strip + 1) * STRIP), n_inputs = team.n_inputs;
    const float scale = (float)net.scale;
    int rows[GROUP];
    float *from[GROUP], *to[GROUP];
    UNROLLED(r, GROUP) {
        rows[r] = team.rows[min(number / n_strips * GROUP + r, team.n_rows - 1)];
        from[r] = net.z + now(net, rows[r]) * net.width;
        to[r] = net.z + next(net, rows[r]) * net.width;
    }
    for (int k = 0; k < net.n_outputs; k++) {
        float totals[GROUP] = {};
        for (int h = strip * STRIP + lane; h < end; h += DEPTH * LANES) {
            float z[DEPTH][GROUP], beta[DEPTH];
            unsigned keys[DEPTH];
            UNROLLED(d, DEPTH) {
                const int node = h + d * LANES < end ? h + d * LANES : h;
                keys[d] = net.node_keys[node];
                beta[d] = h + d * LANES < end ? net.beta[k * net.width + node] : 0.0f;
                UNROLLED(r, GROUP) z[d][r] = (k ? to[r] : from[r])[node];
            }
            for (int j = 0; j < (k ? 0 : n_inputs); j++) {
                const int input = team.inputs[j];
                const float* column = net.columns + input * net.n_subjects;
                float w[DEPTH];
                UNROLLED(d, DEPTH) w[d] = weight(net.input_keys[input], keys[d], scale);
                UNROLLED(r, GROUP) {
                    const float x = column[rows[r]];
                    UNROLLED(d, DEPTH) z[d][r] -= x * w[d];
                }
            }
            UNROLLED(d, DEPTH) UNROLLED(r, GROUP) {
                if (k == 0 && h + d * LANES < end) to[r][h + d * LANES] = z[d][r];
                totals[r] += beta[d] * sigmoid(z[d][r]);
            }
        }
        UNROLLED(r, GROUP) {
            for (int gap = LANES / 2; gap; gap /= 2) totals[r] += __shfl_xor_sync(ALL_LANES, totals[r], gap);
            if (lane == 0) net.parts[(rows[r] * net.n_outputs + k) * n_strips + strip] = totals[r];
        }
    }
}

// For a whole warp, until none is waiting.
__device__ __noinline__ void take_strips(const Net& net, Team& team) {
    const bool first = threadIdx.x % LANES == 0;
    for (;;) {
        int ticket = first && peek(team.waiting) > 0 ? atomicAdd(&team.waiting, -1) : 0;
        if ((ticket = __shfl_sync(ALL_LANES, ticket, 0)) <= 0) return;
        __threadfence();
        try_strip(net, team, ticket - 1);
        __threadfence();
        __syncwarp();
        if (first) atomicAdd(&team.unfinished, -1);
    }
}

// True in the leading block. The others return once it has ended.
__device__ bool lead_or_help(const Net& net, Team& team) {
    if (__syncthreads_or(threadIdx.x == 0 && atomicAdd(&team.arrived, 1) == 0)) return true;
    while (!__shfl_sync(ALL_LANES, peek(team.ended), 0)) {
        take_strips(net, team);
        __nanosleep(200);
    }
    return false;
}

// The trial state of these subjects becomes their current one less these inputs.
__device__ void try_without(const Net& net, Team& team, const int* rows, int n_rows, const int* inputs, int n_inputs) {
    const int n_strips = strips(net);
    if (threadIdx.x == 0) {
        team.rows = rows, team.n_rows = n_rows, team.inputs = inputs, team.n_inputs = n_inputs;
        const int n = team.unfinished = (n_rows + GROUP - 1) / GROUP * n_strips;
        __threadfence();
        atomicExch(&team.waiting, n);
    }
    __syncthreads();
    take_strips(net, team);
    if (threadIdx.x == 0) {
        while (peek(team.unfinished)) __nanosleep(20);
        __threadfence();
    }
    __syncthreads();
    EACH(r, n_rows) {
        const int i = rows[r];
        for (int k = 0; k < net.n_outputs; k++) {
            double total = net.linear[now(net, i) * net.n_outputs + k];
            for (int j = 0; j < n_inputs; j++) {
                total -= net.columns[inputs[j] * net.n_subjects + i] * net.direct[inputs[j] * net.n_outputs + k];
            }
            net.linear[next(net, i) * net.n_outputs + k] = total;
            const float* parts = net.parts + (i * net.n_outputs + k) * n_strips;
#pragma unroll 16
            for (int strip = 0; strip < n_strips; strip++) total += parts[strip];
            net.sums[(i * net.n_outputs + k) * 2] = total;
        }
        net.margins[next(net, i)] = margin(net, i, 0);
    }
    __syncthreads();
}

// Whether the first n gains sum to a loss. Each thread says whether it wrote a negative one.
__device__ bool falls(const Net& net, int n, bool lost) {
    if (!__syncthreads_or(lost)) return false;
    double gain = 0;
    if (threadIdx.x == 0) {
#pragma unroll 16
        for (int r = 0; r < n; r++) gain += net.gains[r];
    }
    return __syncthreads_or(gain < NO_CHANGE);
}

__device__ void accept(const Net& net, const int* rows, int n_rows) {
    EACH(r, n_rows) net.current[rows[r]] = spare(net, rows[r]);
    __syncthreads();
}

// Everyone's margins, from their current z.
KERNEL measure(Net* nets, Team* teams, int n_nets) {
    const Net& net = nets[blockIdx.x % n_nets];
    Team& team = teams[blockIdx.x % n_nets];
    if (!lead_or_help(net, team)) return;
    EACH(i, net.n_subjects) net.rows[i] = i;
    __syncthreads();
    try_without(net, team, net.rows, net.n_subjects, net.inputs, 0);
    EACH(i, net.n_subjects) net.home[i] = net.current[i] = spare(net, i);
    if (threadIdx.x == 0) atomicExch(&team.ended, 1);
}

__device__ void watch_the_closest(const Net& net) {
    EACH(i, net.n_subjects) {
        const double own = net.margins[now(net, i)];
        int n_wrong = 0, rank = 0;
        for (int other = 0; other < net.n_subjects; other++) {
            const double theirs = net.margins[now(net, other)];
            n_wrong += theirs <= 0;
            rank += theirs < own || (theirs == own && other < i);
        }
        net.watched[i] = rank < n_wrong + n_wrong / 4 + CLOSEST;
    }
    __syncthreads();
}

// Puts the watched first among the rows, and returns how many they are.
__device__ int line_up(const Net& net) {
    int n_watched = 0, last = net.n_subjects;
    for (int i = 0; i < net.n_subjects; i++) {
        const int place = net.watched[i] ? n_watched++ : --last;
        if (threadIdx.x == 0) net.rows[place] = i;
    }
    __syncthreads();
    return n_watched;
}

// Tries each input on the watched, and verifies the block on the others. Bit j says that j went.
__device__ unsigned long long try_block(const Net& net, Team& team, const int* inputs, int size) {
    watch_the_closest(net);
    for (;;) {
        const int n_watched = line_up(net), n_others = net.n_subjects - n_watched;
        const int* others = net.rows + n_watched;
        unsigned long long removed = 0;
        int n_gone = 0;
        for (int j = 0; j < size; j++) {
            try_without(net, team, net.rows, n_watched, inputs + j, 1);
            bool lost = false;
            EACH(r, n_watched) {
                const int i = net.rows[r], change = (net.margins[next(net, i)] > 0) - (net.margins[now(net, i)] > 0);
                net.gains[r] = net.sample_weight[i] * change;
                lost |= change < 0;
            }
            if (falls(net, n_watched, lost)) continue;
            if (threadIdx.x == 0) net.gone[n_gone] = inputs[j];
            removed |= 1ull << j;
            n_gone++;
            accept(net, net.rows, n_watched);
        }
        if (!n_gone) return 0;
        try_without(net, team, others, n_others, net.gone, n_gone);
        int flipped = 0;
        EACH(r, n_others) {
            if (net.margins[next(net, others[r])] <= 0) flipped = net.watched[others[r]] = 1;
        }
        const bool stands = !__syncthreads_or(flipped);
        if (stands) accept(net, others, n_others);
        EACH(i, net.n_subjects) net.home[i] = net.current[i] = stands ? net.current[i] : net.home[i];
        __syncthreads();
        if (stands) return removed;
    }
}

KERNEL sweep_inputs(Net* nets, Team* teams, int n_nets) {
    Net& net = nets[blockIdx.x % n_nets];
    Team& team = teams[blockIdx.x % n_nets];
    if (!lead_or_help(net, team)) return;
    const int n_inputs = net.n_inputs, step = min((int)net.block_size, BLOCK);
    int n_kept = 0;
    for (int first = 0; first < n_inputs; first += step) {
        const int size = min(step, n_inputs - first);
        const unsigned long long removed = try_block(net, team, net.inputs + first, size);
        if (threadIdx.x == 0) {
            for (int j = 0; j < size; j++) {
                if (!(removed >> j & 1)) net.inputs[n_kept++] = net.inputs[first + j];
            }
        }
        __syncthreads();
    }
    if (threadIdx.x == 0) {
        if (n_inputs) net.n_inputs = n_kept;
        atomicExch(&team.ended, 1);
    }
}

// One block for a network. A thread keeps its subjects' outputs on the two sides of their sums: with
// and without the node. If any node went, the margins must be measured anew.
KERNEL sweep_nodes(Net* nets) {
    Net& net = nets[blockIdx.x];
    const int n_nodes = net.n_nodes;
    EACH(i, net.n_subjects) {
        const float* z = net.z + now(net, i) * net.width;
        for (int k = 0; k < net.n_outputs; k++) {
            double total = net.linear[now(net, i) * net.n_outputs + k];
            for (int h = 0; h < n_nodes; h++) total += (double)net.beta[k * net.width + h] * sigmoid(z[h]);
            net.sums[(i * net.n_outputs + k) * 2] = total;
        }
    }
    int side = 0, n_kept = 0;
    for (int h = 0; h < n_nodes; h++) {
        bool lost = false;
        EACH(i, net.n_subjects) {
            const float hidden = sigmoid(net.z[now(net, i) * net.width + h]);
            for (int k = 0; k < net.n_outputs; k++) {
                double* sides = net.sums + (i * net.n_outputs + k) * 2;
                sides[1 - side] = sides[side] - (double)net.beta[k * net.width + h] * hidden;
            }
            const int change = (margin(net, i, 1 - side) > 0) - (margin(net, i, side) > 0);
            net.gains[i] = net.sample_weight[i] * change;
            lost |= change < 0;
        }
        const bool keep = falls(net, net.n_subjects, lost) || (n_kept == 0 && h == n_nodes - 1);
        if (keep && threadIdx.x == 0) net.kept[n_kept] = h;
        n_kept += keep;
        side ^= !keep;
    }
    if (n_kept == n_nodes) return;
    __syncthreads();
    for (int i = 0; i < net.n_subjects; i++) {
        EACH(m, n_kept) net.z[next(net, i) * net.width + m] = net.z[now(net, i) * net.width + net.kept[m]];
        EACH(k, net.n_outputs) {
            net.linear[next(net, i) * net.n_outputs + k] = net.linear[now(net, i) * net.n_outputs + k];
        }
    }
    __syncthreads();
    EACH(i, net.n_subjects) net.home[i] = net.current[i] = spare(net, i);
    if (threadIdx.x == 0) {
        for (int m = 0; m < n_kept; m++) {
            const int h = net.kept[m];
            net.node_keys[m] = net.node_keys[h];
            net.nodes[m] = net.nodes[h];
            for (int k = 0; k < net.n_outputs; k++) net.beta[k * net.width + m] = net.beta[k * net.width + h];
        }
        net.n_nodes = n_kept;
    }
}
