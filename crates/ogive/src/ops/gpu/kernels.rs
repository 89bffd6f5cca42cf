//! The kernels: what each reads, and its body.
//!
//! A body sees `result`, its arrays and sizes, its thread's number `item`, `ABSENT`, and `barrier()`.

/// The threads in a group. `product.c` relies on this number.
pub const GROUP: usize = 256;

pub struct Kernel {
    pub name: &'static str,
    /// Each array's type and name.
    pub arrays: &'static [(&'static str, &'static str)],
    pub sizes: &'static [&'static str],
    /// Arrays of floats that a group shares.
    pub shared: &'static [&'static str],
    pub body: &'static str,
}

macro_rules! kernel {
    ($name:ident ($($type:ident $array:ident),+ ; $($size:ident),*) $(shares $shared:expr)? => $body:expr) => {
        pub static $name: Kernel = Kernel {
            name: stringify!($name),
            arrays: &[$((stringify!($type), stringify!($array))),+],
            sizes: &[$(stringify!($size)),*],
            shared: [$(&$shared,)? &[] as &[&str]][0],
            body: $body,
        };
    };
}

kernel!(PLUS(float a, float b;) => "result[item] = a[item] + b[item];");
kernel!(RELU(float x;) => "result[item] = x[item] < 0.0f ? 0.0f : x[item];");
kernel!(WHERE_ACTIVE(float by, float x;) => "result[item] = x[item] > 0.0f ? by[item] : 0.0f;");
kernel!(GATE(float x, float by; is_slope) => include_str!("kernels/gate.c"));
kernel!(PICK(float x, uint index, float start; cols, has_start) => include_str!("kernels/pick.c"));
kernel!(BLEND(float x, uint ends, uint sources, float shares; cols) => include_str!("kernels/blend.c"));
kernel!(COLUMN_SUMS(float x; rows, cols, slice) => include_str!("kernels/column_sums.c"));
kernel!(
    PRODUCT(float x, uint taps, float w, float bias; rows, cols, depth, slice, width, per_row, task, has_bias, relu)
    shares ["left[16 * 65]", "right[16 * 64]"] => include_str!("kernels/product.c")
);
kernel!(
    DEPTHWISE(float x, uint padded, uint blocks, float w, float bias; cols, lines, taps, flipped, has_bias)
    => include_str!("kernels/depthwise.c")
);
kernel!(
    DEPTHWISE_SLOPES(float x, uint padded, uint blocks, float by; cols, lines, taps, count, slice)
    => include_str!("kernels/depthwise_slopes.c")
);
kernel!(LAYER_NORM(float x, float gain, float shift, float by; cols, task) => include_str!("kernels/layer_norm.c"));
kernel!(ATTEND(float q, float k, float v, uint spans; cols, leaky, is_summary) => include_str!("kernels/attend.c"));
kernel!(
    ATTEND_SLOPES(float q, float k, float v, uint spans, float found, float logs, float by; cols, task)
    => include_str!("kernels/attend_slopes.c")
);
