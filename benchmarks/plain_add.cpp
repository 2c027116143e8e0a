// The baseline of bench_ascend.py's element-wise kernel. The compiler vectorises it.
extern "C" void add(const float* __restrict x, const float* __restrict y, float* __restrict z,
                    unsigned count) {
    for (unsigned i = 0; i < count; ++i) {
        z[i] = x[i] + y[i];
    }
}
