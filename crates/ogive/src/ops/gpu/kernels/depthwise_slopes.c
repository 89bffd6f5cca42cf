// A thread has one channel of one tap, over one slice of the `count` blocks that depthwise.c describes.
uint col = item % cols;
uint tap = item / cols % (lines * taps);
uint first = item / cols / (lines * taps) * slice;
float sum = 0.0f;
for (uint number = first; number < min(count, first + slice); number++) {
    uint block = number * (lines + 2u);
    uint start = blocks[block + 2u + tap / taps] + tap % taps;
    uint row = blocks[block];
    uint outputs = blocks[block + 1u];
    for (uint at = 0u; at < 8u; at++) {
        uint source = ABSENT;
        if (at < outputs) source = padded[start + at];
        if (source != ABSENT) sum += x[source * cols + col] * by[(row + at) * cols + col];
    }
}
result[item] = sum;
