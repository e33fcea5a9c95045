//! Class means and scatter for many folds at once.
//!
//! The folds are halved again and again, and each half adds the rows that all of its folds train on. A row is so
//! visited about log2(folds) times, not once a fold. Nothing is ever subtracted, so a held-out row cannot touch a
//! fold's sums even through rounding.

use crate::Examples;
use crate::algebra::add_outer_products;
use crate::scaler::{Scaler, inverse_spread};
use faer::Mat;

/// Rows that are centred and multiplied at a time.
const BLOCK: usize = 384;

#[derive(Clone)]
pub struct Moments {
    pub counts: Vec<f64>,
    pub means: Vec<Vec<f64>>,
    /// Lower triangles of the sums of squares about the class means: one for all classes, or one each.
    pub scatters: Vec<Mat<f64>>,
}

impl Moments {
    fn add(&mut self, examples: &Examples, mut rows: Vec<usize>) {
        rows.sort_by_key(|&row| examples.labels[row]);
        let (columns, mut centred) = (examples.columns, Vec::new());
        let blocks =
            rows.chunk_by(|&a, &b| examples.labels[a] == examples.labels[b]).flat_map(|class| class.chunks(BLOCK));
        for block in blocks {
            let (class, added) = (examples.labels[block[0]], block.len() as f64);
            let mut mean = vec![0.0; columns];
            block.iter().for_each(|&row| mean.iter_mut().zip(examples.row(row)).for_each(|(sum, value)| *sum += value));
            mean.iter_mut().for_each(|sum| *sum /= added);
            block
                .iter()
                .for_each(|&row| centred.extend(examples.row(row).iter().zip(&mean).map(|(value, mean)| value - mean)));
            // Chan's update: the shift between the old mean and the block's enters as one more row.
            let (before, after) = (self.counts[class], self.counts[class] + added);
            let weight = (before * added / after).sqrt();
            for (old, new) in self.means[class].iter_mut().zip(mean) {
                centred.push(weight * (new - *old));
                *old += (new - *old) * (added / after);
            }
            self.counts[class] = after;
            if self.scatters.len() > 1 || centred.len() >= BLOCK * columns || block.last() == rows.last() {
                let scatter = class.min(self.scatters.len() - 1);
                add_outer_products(&mut self.scatters[scatter], &centred);
                centred.clear();
            }
        }
    }

    pub fn standard_scaler(&self) -> Scaler {
        let total: f64 = self.counts.iter().sum();
        let column = |j: usize| {
            let classes = || self.counts.iter().zip(&self.means).map(|(count, mean)| (count, mean[j]));
            let mean = classes().map(|(count, mean)| count * mean).sum::<f64>() / total;
            let between: f64 = classes().map(|(count, own)| count * (own - mean).powi(2)).sum();
            let within: f64 = self.scatters.iter().map(|scatter| scatter[(j, j)]).sum();
            (mean, inverse_spread(((within + between) / total).sqrt(), mean))
        };
        let (centre, factor) = (0..self.means[0].len()).map(column).unzip();
        Scaler { centre, factor }
    }
}

/// Calls `finish` with each fold's position and moments.
pub fn for_each_fold<T: Send>(
    examples: &Examples,
    training_sets: &[&[usize]],
    by_class: bool,
    finish: &(impl Fn(usize, Moments) -> T + Sync),
) -> Vec<T> {
    let (columns, classes, words) = (examples.columns, examples.classes, examples.labels.len().div_ceil(64));
    let bitset = |rows: &&[usize]| {
        let mut bits = vec![0u64; words];
        rows.iter().for_each(|row| bits[row / 64] |= 1 << (row % 64));
        bits
    };
    let folds: Vec<_> = training_sets.iter().map(bitset).enumerate().collect();
    let scatters = vec![Mat::zeros(columns, columns); if by_class { classes } else { 1 }];
    let empty = Moments { counts: vec![0.0; classes], means: vec![vec![0.0; columns]; classes], scatters };
    if folds.is_empty() { Vec::new() } else { descend(examples, &folds, &vec![0; words], empty, finish) }
}

fn descend<T: Send>(
    examples: &Examples,
    folds: &[(usize, Vec<u64>)],
    added: &[u64],
    mut moments: Moments,
    finish: &(impl Fn(usize, Moments) -> T + Sync),
) -> Vec<T> {
    let shared: Vec<u64> =
        (0..added.len()).map(|word| folds.iter().fold(u64::MAX, |all, fold| all & fold.1[word])).collect();
    let is_new = |row: &usize| (shared[row / 64] & !added[row / 64]) >> (row % 64) & 1 == 1;
    moments.add(examples, (0..examples.labels.len()).filter(is_new).collect());
    if let [(fold, _)] = folds {
        return vec![finish(*fold, moments)];
    }
    let ((left, right), copy) = (folds.split_at(folds.len() / 2), moments.clone());
    let (mut results, rest) = rayon::join(
        || descend(examples, left, &shared, copy, finish),
        || descend(examples, right, &shared, moments, finish),
    );
    results.extend(rest);
    results
}
