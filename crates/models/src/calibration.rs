//! Scores to probabilities, by temperature scaling.

use crate::ABSENT_CLASS_SCORE;
use crate::algebra::log_softmax;
use ndarray::{ArrayView1, ArrayView2};
use serde::{Deserialize, Serialize};

/// One factor on the scores before a softmax. It changes confidence, never the best class.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    sharpness: f64,
}

impl Calibration {
    /// Finds the factor with the least log loss. The scores must come from rows that the model was not fitted to.
    pub fn fit(scores: ArrayView2<f64>, labels: &[usize]) -> Self {
        let knowable =
            |(row, label): &(ArrayView1<f64>, &usize)| row.get(**label).is_some_and(|&s| s > ABSENT_CLASS_SCORE);
        let rows: Vec<_> = scores.outer_iter().zip(labels).filter(knowable).collect();
        // As in Platt's method, targets stop just short of certainty, so that perfect scores give a finite factor.
        let doubt = 1.0 / (rows.len() + 2) as f64;
        let slope = |sharpness: f64| -> f64 {
            let row_slope = |(row, label): &(ArrayView1<f64>, &usize)| {
                let probabilities = Self { sharpness }.probabilities(*row);
                let others = row.iter().enumerate().filter(|&(class, &s)| class != **label && s > ABSENT_CLASS_SCORE);
                let rival = others.map(|(_, &score)| score).reduce(f64::max).unwrap_or(row[**label]);
                row.dot(&ndarray::aview1(&probabilities)) - (1.0 - doubt) * row[**label] - doubt * rival
            };
            rows.iter().map(row_slope).sum()
        };
        // The loss is convex in the factor, so its slope can be bisected.
        let (mut low, mut high) = (1e-6f64, 1e3f64);
        for _ in 0..16 {
            let middle = (low * high).sqrt();
            *(if slope(middle) < 0.0 { &mut low } else { &mut high }) = middle;
        }
        Self { sharpness: (low * high).sqrt() }
    }

    /// One probability a class.
    pub fn probabilities(&self, scores: ArrayView1<f64>) -> Vec<f64> {
        let mut scaled: Vec<f64> = scores.iter().map(|score| score * self.sharpness).collect();
        log_softmax(&mut scaled);
        scaled.iter_mut().for_each(|log| *log = log.exp());
        scaled
    }
}
