// Row r sums the entries from ends[r] to ends[r + 1].
uint row = item / cols;
float sum = 0.0f;
for (uint entry = ends[row]; entry < ends[row + 1u]; entry++) {
    sum += shares[entry] * x[sources[entry] * cols + item % cols];
}
result[item] = sum;
