// A thread has one row. Task 0 gives the result, 1 the slopes of x, and 2 this row's terms of the gain's.
uint first = item * cols;
float share = 1.0f / float(cols);
float mean = 0.0f;
for (uint col = 0u; col < cols; col++) mean += share * x[first + col];
float variance = 0.0f;
float level = 0.0f;
float along = 0.0f;
for (uint col = 0u; col < cols; col++) {
    float centred = x[first + col] - mean;
    variance += share * centred * centred;
    level += share * by[first + col] * gain[col];
    along += share * by[first + col] * gain[col] * centred;
}
float scale = 1.0f / sqrt(variance + 1e-5f);
for (uint col = 0u; col < cols; col++) {
    float z = (x[first + col] - mean) * scale;
    if (task == 0u) result[first + col] = z * gain[col] + shift[col];
    if (task == 1u) result[first + col] = (by[first + col] * gain[col] - level - along * scale * z) * scale;
    if (task == 2u) result[first + col] = by[first + col] * z;
}
