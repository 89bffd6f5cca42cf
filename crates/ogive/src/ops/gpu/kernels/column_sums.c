// A row of sums for each slice of the rows.
uint first = item / cols * slice;
float sum = 0.0f;
for (uint row = first; row < min(rows, first + slice); row++) sum += x[row * cols + item % cols];
result[item] = sum;
