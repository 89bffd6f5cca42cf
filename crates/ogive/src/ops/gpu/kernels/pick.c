uint source = index[item / cols];
float sum = 0.0f;
if (has_start == 1u) sum = start[item];
if (source != ABSENT) sum += x[source * cols + item % cols];
result[item] = sum;
