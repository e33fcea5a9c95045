//! Burg's method.

use super::{Lanes, dot, splat, unless_flat, vectorised};
use fearless_simd::prelude::*;

/// Once the prediction error is this small a share of the signal's energy, what is left is rounding.
pub const EXHAUSTED: f64 = 1e-26;

/// a1..a4 of `1 + a1 z^-1 + ...`, with the mean left in. `forward` and `backward` are scratch as long as `x`.
pub fn burg<S: Simd>(
    simd: S,
    x: &[Lanes<S>],
    std: Lanes<S>,
    forward: &mut [Lanes<S>],
    backward: &mut [Lanes<S>],
) -> [Lanes<S>; 4] {
    vectorised!(simd, {
        let (n, zero) = (x.len(), splat(simd, 0.0));
        let (mut cross, energy) = (dot(simd, &x[1..], x), dot(simd, x, x));
        let mut power = energy * 2.0 - x[0] * x[0] - x[n - 1] * x[n - 1];
        let mut a = [zero; 4];
        for order in 0..4 {
            let k = unless_flat(simd, std, power.simd_gt(energy * EXHAUSTED).select(cross * -2.0 / power, zero));
            let before = a;
            for i in 0..order {
                a[i] = k.mul_add(before[order - 1 - i], before[i]);
            }
            a[order] = k;
            if order == 3 {
                break;
            }
            // The denominator is summed afresh: its usual recursion loses every digit on a smooth signal like gravity.
            let mut errors = Errors::<S> { k, cross: zero, forward_power: zero, backward_power: zero, behind: zero };
            if order == 0 {
                errors.behind = k.mul_add(x[1], x[0]);
                for ((pair, forward), backward) in x[1..].array_windows::<2>().zip(&mut *forward).zip(&mut *backward) {
                    (*forward, *backward) = errors.advance(pair[1], pair[0]);
                }
            } else {
                errors.behind = k.mul_add(forward[0], backward[0]);
                let (forward, backward) = (&mut forward[..n - 1 - order], &mut backward[..n - 1 - order]);
                for i in 1..forward.len() {
                    (forward[i - 1], backward[i - 1]) = errors.advance(forward[i], backward[i]);
                }
            }
            (cross, power) = (errors.cross, errors.forward_power + errors.backward_power);
        }
        a
    })
}

/// Updates both prediction errors and sums the next order's products in one pass.
struct Errors<S: Simd> {
    k: Lanes<S>,
    cross: Lanes<S>,
    forward_power: Lanes<S>,
    backward_power: Lanes<S>,
    behind: Lanes<S>,
}

impl<S: Simd> Errors<S> {
    #[inline(always)]
    fn advance(&mut self, forward: Lanes<S>, backward: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
        let (ahead, behind) = (self.k.mul_add(backward, forward), self.behind);
        self.behind = self.k.mul_add(forward, backward);
        self.cross = ahead.mul_add(behind, self.cross);
        self.forward_power = ahead.mul_add(ahead, self.forward_power);
        self.backward_power = behind.mul_add(behind, self.backward_power);
        (ahead, behind)
    }
}
