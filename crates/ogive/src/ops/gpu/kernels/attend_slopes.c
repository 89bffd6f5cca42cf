// A thread has one head of one query (task 0), key (1) or value (2). `spans` gives the rows of its partners.
uint row = item / (cols / 16u);
float sums[16];
for (uint at = 0u; at < 16u; at++) sums[at] = 0.0f;
for (uint other = spans[2u * row]; other < spans[2u * row + 1u]; other++) {
    uint partner = other * cols + item * 16u % cols;
    uint query = task == 0u ? item * 16u : partner;
    uint key = task == 0u ? partner : item * 16u;
    float score = 0.0f;
    float pull = 0.0f;
    for (uint at = 0u; at < 16u; at++) {
        score += 0.25f * q[query + at] * k[key + at];
        pull += 0.25f * by[query + at] * (v[key + at] - found[query + at]);
    }
    float share = exp(score - logs[query / 16u]);
    for (uint at = 0u; at < 16u; at++) {
        if (task == 0u) sums[at] += share * pull * k[key + at];
        if (task == 1u) sums[at] += share * pull * q[query + at];
        if (task == 2u) sums[at] += share * by[query + at];
    }
}
for (uint at = 0u; at < 16u; at++) result[item * 16u + at] = sums[at];
