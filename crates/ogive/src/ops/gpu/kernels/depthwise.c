// A thread has one channel of one block: up to eight adjacent outputs.
// A block is listed as its first row, its length, and where each line of the kernel starts in `padded`.
uint col = item % cols;
uint block = item / cols * (lines + 2u);
uint count = blocks[block + 1u];
float sums[8];
float window[8];
for (uint at = 0u; at < 8u; at++) {
    sums[at] = 0.0f;
    window[at] = 0.0f;
    if (has_bias == 1u) sums[at] = bias[col];
}
for (uint line = 0u; line < lines; line++) {
    uint start = blocks[block + 2u + line];
    for (uint next = 0u; next < taps + 7u; next++) {
        uint source = ABSENT;
        if (next + 1u < taps + count) source = padded[start + next];
        for (uint at = 0u; at < 7u; at++) window[at] = window[at + 1u];
        window[7] = 0.0f;
        if (source != ABSENT) window[7] = x[source * cols + col];
        if (next >= 7u) {
            uint tap = line * taps + next - 7u;
            float factor = w[(flipped == 1u ? lines * taps - 1u - tap : tap) * cols + col];
            for (uint at = 0u; at < 8u; at++) sums[at] += factor * window[at];
        }
    }
}
for (uint at = 0u; at < 8u; at++) {
    if (at < count) result[(blocks[block] + at) * cols + col] = sums[at];
}
