//! Exponentials, logarithms and waves without branches, good to a few units in the last place.

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, LOG2_E, PI};

use super::{count, dispatch};

/// Adding this rounds to an integer, and leaves that integer in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;
/// What the nearest doubles lack of ln 2 and of pi.
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;
const PI_REST: f64 = 1.224_646_799_147_353_2e-16;
/// Past this angle two doubles no longer hold enough of pi, and the standard library takes over.
const LARGEST_ANGLE: f64 = 1e12;

/// `sign^k / (first + step*k)!` for each `k`.
const fn taylor<const N: usize>(first: usize, step: usize, sign: f64) -> [f64; N] {
    let mut series = [0.0; N];
    let (mut k, mut order, mut value) = (0, 0, 1.0);
    while k < N {
        while order < first + step * k {
            order += 1;
            value /= order as f64;
        }
        series[k] = value;
        value *= sign;
        k += 1;
    }
    series
}

const EXP_SERIES: [f64; 12] = taylor(2, 1, 1.0);
const SIN_SERIES: [f64; 10] = taylor(3, 2, -1.0);
/// `2 / (2k + 3)`, the series of `2 atanh(s)` after its first term.
const LOG_SERIES: [f64; 10] = {
    let mut series = [0.0; 10];
    let mut k = 0;
    while k < 10 {
        series[k] = 2.0 / (2 * k + 3) as f64;
        k += 1;
    }
    series
};

/// Even and odd powers are summed apart, which halves the chain of dependent operations.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, series: &[f64; N]) -> f64 {
    let square = x * x;
    let (mut even, mut odd) = (series[N - 2], series[N - 1]);
    for k in (0..N / 2 - 1).rev() {
        even = even.mul_add(square, series[2 * k]);
        odd = odd.mul_add(square, series[2 * k + 1]);
    }
    odd.mul_add(x, even)
}

#[inline(always)]
fn nearest(x: f64) -> f64 {
    (x + ROUNDER) - ROUNDER
}

#[inline(always)]
fn two_to(integer: f64) -> f64 {
    f64::from_bits((integer + (ROUNDER + 1023.0)).to_bits() << 52)
}

/// The `q` and `k` for which `exp(x) = (1 + q) * 2^k`.
#[inline(always)]
fn exp_parts(x: f64) -> (f64, f64) {
    let k = nearest(x * LOG2_E);
    let r = k.mul_add(-LN_2_REST, k.mul_add(-LN_2, x));
    ((r * r).mul_add(polynomial(r, &EXP_SERIES), r), k)
}

#[inline(always)]
pub fn exp_of(x: f64) -> f64 {
    let (q, k) = exp_parts(x.clamp(-760.0, 720.0));
    // Two steps reach the denormals and infinity.
    let half = nearest(0.5 * k);
    (1.0 + q) * two_to(half) * two_to(k - half)
}

/// `exp(x) - 1` for `x` from 0 to 80; larger ones count as 80.
#[inline(always)]
fn exp_minus_one(x: f64) -> f64 {
    let (q, k) = exp_parts(x.clamp(0.0, 80.0));
    q.mul_add(two_to(k), two_to(k) - 1.0)
}

#[inline(always)]
pub fn log_of(x: f64) -> f64 {
    let (normal, shift) = if x < f64::MIN_POSITIVE { (x * two_to(54.0), 1077.0) } else { (x, 1023.0) };
    // normal = mantissa * 2^k, with the mantissa between sqrt(1/2) and sqrt(2).
    let bits = normal.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let k = f64::from_bits(ROUNDER.to_bits() | (bits >> 52)) - (ROUNDER + shift);
    let mantissa = f64::from_bits((bits & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let value = k.mul_add(LN_2, s * (s * s).mul_add(polynomial(s * s, &LOG_SERIES), 2.0));
    let at_edge = if x == 0.0 { f64::NEG_INFINITY } else { f64::NAN };
    let value = if x > 0.0 { value } else { at_edge };
    if x == f64::INFINITY { x } else { value }
}

/// `sin(x + offset * pi)`
#[inline(always)]
fn wave(x: f64, offset: f64) -> f64 {
    let rounded = x.mul_add(FRAC_1_PI, offset) + ROUNDER;
    let turns = (rounded - ROUNDER) - offset;
    let r = turns.mul_add(-PI_REST, turns.mul_add(-PI, x));
    let value = (-r * r * r).mul_add(polynomial(r * r, &SIN_SERIES), r);
    f64::from_bits(value.to_bits() ^ (rounded.to_bits() << 63))
}

#[inline(always)]
fn cosh_of(x: f64) -> f64 {
    // Squaring the half keeps the last finite values from overflowing.
    let root = exp_of(0.5 * x.abs());
    (0.5 * root) * root + 0.5 / (root * root)
}

#[inline(always)]
fn sinh_of(x: f64) -> f64 {
    let e = exp_minus_one(x.abs());
    (if x.abs() < 40.0 { 0.5 * (e + e / (e + 1.0)) } else { cosh_of(x) }).copysign(x)
}

#[inline(always)]
fn tanh_of(x: f64) -> f64 {
    let e = exp_minus_one(2.0 * x.abs());
    (e / (e + 2.0)).copysign(x)
}

/// The loop is spelled out in each kernel, since a function passed as a value may not be inlined.
macro_rules! over_rows {
    ($out:ident, $arguments:ident, $x:ident => $value:expr) => {
        dispatch(
            #[inline(always)]
            || {
                for (out, &$x) in $out.iter_mut().zip($arguments) {
                    *out = $value;
                }
            },
        )
    };
}

pub fn exp(out: &mut [f64], arguments: &[f64]) {
    over_rows!(out, arguments, x => exp_of(x));
}

pub fn log(out: &mut [f64], arguments: &[f64]) {
    over_rows!(out, arguments, x => log_of(x));
}

pub fn cosh(out: &mut [f64], arguments: &[f64]) {
    over_rows!(out, arguments, x => cosh_of(x));
}

pub fn sinh(out: &mut [f64], arguments: &[f64]) {
    over_rows!(out, arguments, x => sinh_of(x));
}

pub fn tanh(out: &mut [f64], arguments: &[f64]) {
    over_rows!(out, arguments, x => tanh_of(x));
}

pub fn sin(out: &mut [f64], arguments: &[f64]) {
    over_rows!(out, arguments, x => wave(x, 0.0));
    redo_large_angles(out, arguments, f64::sin);
}

pub fn cos(out: &mut [f64], arguments: &[f64]) {
    over_rows!(out, arguments, x => wave(x, 0.5));
    redo_large_angles(out, arguments, f64::cos);
}

fn redo_large_angles(out: &mut [f64], arguments: &[f64], exact: fn(f64) -> f64) {
    if count(arguments, |x| x.abs() > LARGEST_ANGLE) > 0 {
        for (out, &x) in out.iter_mut().zip(arguments).filter(|(_, x)| x.abs() > LARGEST_ANGLE) {
            *out = exact(x);
        }
    }
}
