//! Burg's method.

use super::moments::Moments;
use super::{Lanes, dot, splat, unless_flat, vectorised};
use fearless_simd::prelude::*;

/// Once the prediction error is this small a share of the signal's energy, what is left is rounding.
pub const EXHAUSTED: f64 = 1e-26;

/// The forward and the backward prediction error at one time.
pub type Errors<S> = [Lanes<S>; 2];

/// a1..a4 of `1 + a1 z^-1 + ...`, with the mean left in. `errors` is scratch as long as `x`.
pub fn burg<S: Simd>(simd: S, x: &[Lanes<S>], moments: &Moments<S>, errors: &mut [Errors<S>]) -> [Lanes<S>; 4] {
    vectorised!(simd, {
        let (n, zero) = (x.len(), splat(simd, 0.0));
        let (mut cross, energy) = (dot(simd, &x[1..], x), moments.energy * n as f64);
        let mut power = energy * 2.0 - x[0] * x[0] - x[n - 1] * x[n - 1];
        let mut a = [zero; 4];
        for order in 0..4 {
            let k = power.simd_gt(energy * EXHAUSTED).select(cross * -2.0 / power, zero);
            let (k, before) = (unless_flat(simd, moments.std, k), a);
            for i in 0..order {
                a[i] = k.mul_add(before[order - 1 - i], before[i]);
            }
            a[order] = k;
            // The denominator is summed afresh: its usual recursion loses every digit on a smooth signal like gravity.
            (cross, power) = match order {
                0 => raise::<S, true>(simd, k, &mut errors[..n - 1], |_, time| [x[time + 1], x[time]]),
                1 => raise::<S, true>(simd, k, &mut errors[1..n - 1], |stored, _| stored),
                2 => raise::<S, false>(simd, k, &mut errors[2..n - 1], |stored, _| stored),
                _ => break,
            };
        }
        a
    })
}

/// Raises the errors by one order, and gives the sums of their products and of their squares. With `KEEP`, they are
/// stored from the second place on. `lower` gives the errors of the order before.
#[inline(always)]
fn raise<S: Simd, const KEEP: bool>(
    simd: S,
    k: Lanes<S>,
    errors: &mut [Errors<S>],
    lower: impl Fn(Errors<S>, usize) -> Errors<S>,
) -> (Lanes<S>, Lanes<S>) {
    let [forward, backward] = lower(errors[0], 0);
    let mut behind = k.mul_add(forward, backward);
    // Two sets of sums take turns, so that additions overlap.
    let [mut cross, mut squared_gap] = [[splat(simd, 0.0); 2]; 2];
    for (time, stored) in errors.iter_mut().enumerate().skip(1) {
        let [forward, backward] = lower(*stored, time);
        let ahead = k.mul_add(backward, forward);
        cross = [cross[1], ahead.mul_add(behind, cross[0])];
        squared_gap = [squared_gap[1], (ahead - behind).mul_add(ahead - behind, squared_gap[0])];
        if KEEP {
            *stored = [ahead, behind];
        }
        behind = k.mul_add(forward, backward);
    }
    // f² + b² is (f - b)² + 2fb, which saves a multiplication. Neither term exceeds twice the sum, so no digits cancel.
    let cross = cross[0] + cross[1];
    (cross, cross.mul_add(2.0, squared_gap[0] + squared_gap[1]))
}
