// The GPU's counterparts of elmscreen/compute/kernels/, which explains the terms.
//
// One block of threads prunes one network, and makes every decision of a sweep by itself. A launch
// takes a batch of networks. All threads of a block follow the same path through the barriers.

#define GROUP 8     // Subjects that share each weight that is drawn.
#define BLOCK 64    // The most inputs between two verifications.
#define LANES 32
#define THREADS 1024
#define CLOSEST 12  // Watched besides the wrong subjects, and a quarter as many again.
#define NO_CHANGE -1e-9
#define EACH(i, n) for (int i = threadIdx.x; i < (n); i += blockDim.x)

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
    double* sums;     // (subjects, outputs, LANES)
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

extern "C" __global__ void draw_weights(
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

// Of the outputs that stand in one lane of the subject's sums.
__device__ inline double margin(const Net& net, int i, int lane) {
    const double* outputs = net.sums + i * net.n_outputs * LANES + lane;
    const long long label = net.y[i];
    if (net.n_outputs == 1) return label == 1 ? outputs[0] : -outputs[0];
    double rival = -1e300;
    for (int k = 0; k < net.n_outputs; k++) {
        if (k != label) rival = fmax(rival, outputs[k * LANES]);
    }
    return outputs[label * LANES] - rival;
}

// The trial state of these subjects becomes their current one less these inputs.
__device__ void try_without(const Net& net, const int* rows, int n_rows, const int* inputs, int n_inputs) {
    __shared__ float x[BLOCK][GROUP], parts[GROUP][THREADS];
    __shared__ unsigned keys[BLOCK];
    __shared__ long long from[GROUP], to[GROUP];
    const float scale = (float)net.scale;
    for (int first = 0; first < n_rows; first += GROUP) {
        const int size = min(GROUP, n_rows - first);
        EACH(t, n_inputs * GROUP) {
            const int j = t / GROUP, r = t % GROUP;
            x[j][r] = r < size ? net.columns[inputs[j] * net.n_subjects + rows[first + r]] : 0.0f;
            if (r == 0) keys[j] = net.input_keys[inputs[j]];
        }
        EACH(r, size) {
            from[r] = now(net, rows[first + r]) * net.width;
            to[r] = next(net, rows[first + r]) * net.width;
        }
        __syncthreads();
        for (int k = 0; k < net.n_outputs; k++) {
            float totals[GROUP] = {};
            EACH(h, net.n_nodes) {
                float z[GROUP];
#pragma unroll
                for (int r = 0; r < GROUP; r++) z[r] = r < size ? net.z[(k ? to[r] : from[r]) + h] : 0.0f;
                const unsigned node_key = net.node_keys[h];
                for (int j = 0; j < (k ? 0 : n_inputs); j++) {
                    const float w = weight(keys[j], node_key, scale);
#pragma unroll
                    for (int r = 0; r < GROUP; r++) z[r] -= x[j][r] * w;
                }
                const float beta = net.beta[k * net.width + h];
#pragma unroll
                for (int r = 0; r < GROUP; r++) {
                    if (k == 0 && r < size) net.z[to[r] + h] = z[r];
                    totals[r] += beta * sigmoid(z[r]);
                }
            }
#pragma unroll
            for (int r = 0; r < GROUP; r++) parts[r][threadIdx.x] = totals[r];
            __syncthreads();
            EACH(t, size * LANES) {
                double total = 0;
                for (int part = t % LANES; part < blockDim.x; part += LANES) total += parts[t / LANES][part];
                net.sums[(rows[first + t / LANES] * net.n_outputs + k) * LANES + t % LANES] = total;
            }
            __syncthreads();
        }
    }
    EACH(r, n_rows) {
        const int i = rows[r];
        for (int k = 0; k < net.n_outputs; k++) {
            double linear = net.linear[now(net, i) * net.n_outputs + k];
            for (int j = 0; j < n_inputs; j++) {
                linear -= net.columns[inputs[j] * net.n_subjects + i] * net.direct[inputs[j] * net.n_outputs + k];
            }
            net.linear[next(net, i) * net.n_outputs + k] = linear;
            double* lanes = net.sums + (i * net.n_outputs + k) * LANES;
            for (int lane = 1; lane < LANES; lane++) lanes[0] += lanes[lane];
            lanes[0] += linear;
        }
        net.margins[next(net, i)] = margin(net, i, 0);
    }
    __syncthreads();
}

__device__ void accept(const Net& net, const int* rows, int n_rows) {
    EACH(r, n_rows) net.current[rows[r]] = spare(net, rows[r]);
    __syncthreads();
}

// Everyone's margins, from their current z.
__device__ void measure(const Net& net) {
    EACH(i, net.n_subjects) net.rows[i] = i;
    __syncthreads();
    try_without(net, net.rows, net.n_subjects, net.inputs, 0);
    EACH(i, net.n_subjects) net.home[i] = net.current[i] = spare(net, i);
    __syncthreads();
}

extern "C" __global__ void __launch_bounds__(THREADS) start(Net* nets) { measure(nets[blockIdx.x]); }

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
__device__ unsigned long long try_block(const Net& net, const int* inputs, int size) {
    __shared__ int gone[BLOCK];
    watch_the_closest(net);
    for (;;) {
        const int n_watched = line_up(net), n_others = net.n_subjects - n_watched;
        const int* others = net.rows + n_watched;
        unsigned long long removed = 0;
        int n_gone = 0;
        for (int j = 0; j < size; j++) {
            try_without(net, net.rows, n_watched, inputs + j, 1);
            double gain = 0;
            if (threadIdx.x == 0) {
                for (int r = 0; r < n_watched; r++) {
                    const int i = net.rows[r];
                    gain += net.sample_weight[i] * ((net.margins[next(net, i)] > 0) - (net.margins[now(net, i)] > 0));
                }
                gone[n_gone] = inputs[j];
            }
            if (__syncthreads_or(gain < NO_CHANGE)) continue;
            removed |= 1ull << j;
            n_gone++;
            accept(net, net.rows, n_watched);
        }
        if (!n_gone) return 0;
        try_without(net, others, n_others, gone, n_gone);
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

extern "C" __global__ void __launch_bounds__(THREADS) sweep_inputs(Net* nets) {
    Net& net = nets[blockIdx.x];
    const int n_inputs = net.n_inputs, step = min((int)net.block_size, BLOCK);
    int n_kept = 0;
    for (int first = 0; first < n_inputs; first += step) {
        const int size = min(step, n_inputs - first);
        const unsigned long long removed = try_block(net, net.inputs + first, size);
        if (threadIdx.x == 0) {
            for (int j = 0; j < size; j++) {
                if (!(removed >> j & 1)) net.inputs[n_kept++] = net.inputs[first + j];
            }
        }
        __syncthreads();
    }
    if (threadIdx.x == 0 && n_inputs) net.n_inputs = n_kept;
}

// A thread keeps its subjects' outputs in two lanes of their sums: with and without the node.
extern "C" __global__ void __launch_bounds__(THREADS) sweep_nodes(Net* nets) {
    Net& net = nets[blockIdx.x];
    const int n_nodes = net.n_nodes;
    EACH(i, net.n_subjects) {
        const float* z = net.z + now(net, i) * net.width;
        for (int k = 0; k < net.n_outputs; k++) {
            double total = net.linear[now(net, i) * net.n_outputs + k];
            for (int h = 0; h < n_nodes; h++) total += (double)net.beta[k * net.width + h] * sigmoid(z[h]);
            net.sums[(i * net.n_outputs + k) * LANES] = total;
        }
    }
    int* changes = net.watched;
    int lane = 0, n_kept = 0;
    for (int h = 0; h < n_nodes; h++) {
        int changed = 0;
        EACH(i, net.n_subjects) {
            const float hidden = sigmoid(net.z[now(net, i) * net.width + h]);
            for (int k = 0; k < net.n_outputs; k++) {
                double* lanes = net.sums + (i * net.n_outputs + k) * LANES;
                lanes[1 - lane] = lanes[lane] - (double)net.beta[k * net.width + h] * hidden;
            }
            changed |= changes[i] = (margin(net, i, 1 - lane) > 0) - (margin(net, i, lane) > 0);
        }
        bool keep = n_kept == 0 && h == n_nodes - 1;
        if (__syncthreads_or(changed)) {
            double gain = 0;
            if (threadIdx.x == 0) {
                for (int i = 0; i < net.n_subjects; i++) gain += net.sample_weight[i] * changes[i];
            }
            keep |= __syncthreads_or(gain < NO_CHANGE) != 0;
        }
        if (keep && threadIdx.x == 0) net.kept[n_kept] = h;
        n_kept += keep;
        lane ^= !keep;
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
    __syncthreads();
    measure(net);
}
