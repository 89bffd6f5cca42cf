// A group sums a tile of 64 by 64, over one slice of the terms. Each thread has 4 by 4 of it.
//
// A window is a row of x or, if per_row is not 0, the rows that `taps` lists, side by side.
// Task 0 is windows * w. Task 1 takes each tap's block of w transposed. Task 2 is windows' * w.
uint lane = item % 256u;
uint across = (cols + 63u) / 64u;
uint down = (rows + 63u) / 64u;
uint first_col = item / 256u % across * 64u;
uint first_row = item / 256u / across % down * 64u;
uint part = item / 256u / across / down;
uint end = min(depth, (part + 1u) * slice);
float sums[16];
for (uint at = 0u; at < 16u; at++) sums[at] = 0.0f;

for (uint first = part * slice; first < end; first += 16u) {
    for (uint at = lane; at < 1024u; at += 256u) {
        // Neighbouring threads read neighbouring values.
        uint row = task == 2u ? at % 64u : at / 16u;
        uint term = task == 2u ? at / 64u : at % 16u;
        float value = 0.0f;
        if (first_row + row < rows && first + term < end) {
            uint source = task == 2u ? first + term : first_row + row;
            uint entry = task == 2u ? first_row + row : first + term;
            if (per_row != 0u) source = taps[source * per_row + entry / width];
            if (source != ABSENT) value = x[source * width + entry % width];
        }
        left[term * 65u + row] = value;

        uint col = first_col + at % 64u;
        term = first + at / 64u;
        value = 0.0f;
        if (col < cols && term < end) {
            value = w[task == 1u ? (term / width * cols + col) * width + term % width : term * cols + col];
        }
        right[at] = value;
    }
    barrier();
    for (uint term = 0u; term < 16u; term++) {
        for (uint at = 0u; at < 16u; at++) {
            sums[at] += left[term * 65u + lane / 16u * 4u + at / 4u] * right[term * 64u + lane % 16u + at % 4u * 16u];
        }
    }
    barrier();
}

for (uint at = 0u; at < 16u; at++) {
    uint row = first_row + lane / 16u * 4u + at / 4u;
    uint col = first_col + lane % 16u + at % 4u * 16u;
    if (row < rows && col < cols) {
        float sum = sums[at];
        if (has_bias == 1u) sum += bias[col];
        result[(part * rows + row) * cols + col] = relu == 1u && sum < 0.0f ? 0.0f : sum;
    }
}
