// A row has sixteen gates, then the sixteen values that they scale, and so on.
uint at = item / 16u * 32u + item % 16u;
float open = 2.0f / (1.0f + exp(-max(x[at], -30.0f)));
if (is_slope == 0u) {
    result[item] = open * x[at + 16u];
} else {
    result[at] = by[item] * x[at + 16u] * open * (1.0f - 0.5f * open);
    result[at + 16u] = by[item] * open;
}
