//! Loops over columns, compiled for each instruction set and chosen at run time.
//!
//! Every instruction set does the same arithmetic in the same order, so results agree bit for bit,
//! and a row gets the same value alone as in a batch.

pub mod elementary;

use std::sync::LazyLock;

use pulp::Arch;

/// Independent running sums in a reduction: enough to keep two AVX-512 or four AVX2 adders busy.
const LANES: usize = 16;

/// The widest instruction set of this processor. `LAWSMITH_SIMD=avx2` or `scalar` asks for a narrower one.
static ARCH: LazyLock<Arch> = LazyLock::new(|| match std::env::var("LAWSMITH_SIMD").as_deref() {
    Ok("scalar") => Arch::Scalar,
    #[cfg(target_arch = "x86_64")]
    Ok("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
    _ => Arch::new(),
});

/// Runs `kernel` with the chosen instruction set. Mark it, and what it calls, `#[inline(always)]`.
#[inline(always)]
pub fn dispatch<R>(kernel: impl FnOnce() -> R) -> R {
    ARCH.dispatch(kernel)
}

/// `out = f(out, x, y)`
///
/// A whole chunk is computed before any of it is stored. The compiler cannot tell that `out` is apart
/// from what `f` borrows, and would not vectorise a loop that stores after every row.
#[inline(always)]
fn combine<T: Copy, U: Copy>(out: &mut [U], x: &[T], y: &[T], f: impl Fn(U, T, T) -> U) {
    let rows = out.len().min(x.len()).min(y.len());
    let (chunks, rest) = out[..rows].as_chunks_mut::<LANES>();
    let ((xs, x_rest), (ys, y_rest)) = (x[..rows].as_chunks::<LANES>(), y[..rows].as_chunks::<LANES>());
    dispatch(
        #[inline(always)]
        move || {
            for ((out, x), y) in chunks.iter_mut().zip(xs).zip(ys) {
                let mut values = *out;
                for lane in 0..LANES {
                    values[lane] = f(values[lane], x[lane], y[lane]);
                }
                // Keeps the compiler from vectorising across chunks instead, with gathers.
                *std::hint::black_box(out) = values;
            }
            for ((out, &x), &y) in rest.iter_mut().zip(x_rest).zip(y_rest) {
                *out = f(*out, x, y);
            }
        },
    );
}

/// `out = f(x)`
#[inline]
pub fn map<T: Copy, U: Copy>(out: &mut [U], x: &[T], f: impl Fn(T) -> U) {
    combine(out, x, x, move |_, x, _| f(x));
}

/// `out = f(x, y)`
#[inline]
pub fn zip<T: Copy, U: Copy>(out: &mut [U], x: &[T], y: &[T], f: impl Fn(T, T) -> U) {
    combine(out, x, y, move |_, x, y| f(x, y));
}

/// `out = f(out, x)`
#[inline]
pub fn update<T: Copy, U: Copy>(out: &mut [U], x: &[T], f: impl Fn(U, T) -> U) {
    combine(out, x, x, move |out, x, _| f(out, x));
}

/// The sum of `f(x, y)` over the rows.
#[inline]
pub fn total(x: &[f64], y: &[f64], f: impl Fn(f64, f64) -> f64) -> f64 {
    fold(x, y, |sum, x, y| sum + f(x, y))
}

#[inline(always)]
fn fold(x: &[f64], y: &[f64], step: impl Fn(f64, f64, f64) -> f64) -> f64 {
    let ((xs, x_rest), (ys, y_rest)) = (x.as_chunks::<LANES>(), y[..x.len()].as_chunks::<LANES>());
    // The lanes leave the kernel unreduced: a reduction inside it makes the compiler narrow the loop.
    let lanes = dispatch(
        #[inline(always)]
        || {
            let mut lanes = [0.0; LANES];
            for (x, y) in xs.iter().zip(ys) {
                for lane in 0..LANES {
                    lanes[lane] = step(lanes[lane], x[lane], y[lane]);
                }
            }
            lanes
        },
    );
    let quarters: [f64; 4] =
        std::array::from_fn(|i| (lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12]));
    let whole = (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
    x_rest.iter().zip(y_rest).fold(whole, |sum, (&x, &y)| step(sum, x, y))
}

pub fn dot(x: &[f64], y: &[f64]) -> f64 {
    total(x, y, |x, y| x * y)
}

pub fn sum(x: &[f64]) -> f64 {
    total(x, x, |x, _| x)
}

/// `out += by * x`
pub fn add_scaled(out: &mut [f64], by: f64, x: &[f64]) {
    update(out, x, move |out, x| out + by * x);
}

/// `out *= x`
pub fn multiply(out: &mut [f64], x: &[f64]) {
    update(out, x, |out, x| out * x);
}

/// `out *= by`
pub fn scale(out: &mut [f64], by: f64) {
    dispatch(
        #[inline(always)]
        move || {
            for out in out {
                *out *= by;
            }
        },
    );
}

/// How many rows satisfy `test`.
#[inline]
pub fn count(x: &[f64], test: impl Fn(f64) -> bool) -> usize {
    dispatch(
        #[inline(always)]
        || x.iter().filter(|&&x| test(x)).count(),
    )
}

/// `x` if it is finite, and zero otherwise.
#[inline(always)]
pub fn finite_or_zero(x: f64) -> f64 {
    if x.abs() < f64::INFINITY { x } else { 0.0 }
}

/// The largest `|x|`, ignoring NaN.
pub fn largest_magnitude(x: &[f64]) -> f64 {
    // Floats that are not negative are ordered as their bits are, and a maximum of integers vectorises.
    let bits = dispatch(
        #[inline(always)]
        || x.iter().map(|x| if x.is_nan() { 0 } else { x.abs().to_bits() }).fold(0, u64::max),
    );
    f64::from_bits(bits)
}

#[cfg(test)]
mod tests;
