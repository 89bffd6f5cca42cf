// A thread has one head of one query, whose keys are the rows that `spans` gives.
// The result is the mean value or, as a summary, the log of the softmax's denominator.
uint row = item / (cols / 16u);
float query[16];
float sums[16];
for (uint at = 0u; at < 16u; at++) {
    query[at] = 0.25f * q[item * 16u + at];
    sums[at] = 0.0f;
}
float top = leaky == 1u ? 0.0f : -1e30f;
float total = float(leaky);
for (uint key = spans[2u * row]; key < spans[2u * row + 1u]; key++) {
    uint first = key * cols + item * 16u % cols;
    float score = 0.0f;
    for (uint at = 0u; at < 16u; at++) score += query[at] * k[first + at];
    float kept = exp(max(min(top - score, 0.0f), -80.0f));
    top = max(top, score);
    float odds = exp(score - top);
    total = total * kept + odds;
    for (uint at = 0u; at < 16u; at++) sums[at] = sums[at] * kept + odds * v[first + at];
}
total = max(total, 1e-30f);
if (is_summary == 1u) {
    result[item] = top + log(total);
} else {
    for (uint at = 0u; at < 16u; at++) result[item * 16u + at] = sums[at] / total;
}
