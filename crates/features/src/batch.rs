//! Runs the kernels over one register's worth of windows, in the schema's order.

use crate::kernels::fourier::{self, Fourier};
use crate::kernels::moments::{self, Moments};
use crate::kernels::shape::Shape;
use crate::kernels::{Lanes, MAX_LANES, autoregression, dot, ln, order, splat, transpose, vectorised};
use crate::schema::{BANDS, LOG_FLOOR, band_range};
use crate::{Extractor, Family};
use fearless_simd::prelude::*;
use har_signal::Frame;

/// The vectors of a frame, in its order.
const BODY: usize = 0;
const GRAVITY: usize = 1;
const JERK: usize = 2;
const GYRO: usize = 3;
const GYRO_JERK: usize = 4;
const VECTORS: usize = 5;
/// Series 0 to 15 are a frame's values; the magnitude of vector `v` is series `MAGNITUDES + v`.
const MAGNITUDES: usize = 16;

pub struct Batch<'a, S: Simd> {
    series: Vec<Lanes<S>>,
    spectra: Vec<Lanes<S>>,
    fourier: Fourier<'a, S>,
    shape: Option<Shape<S>>,
    summaries: Summaries<'a, S>,
}

/// Collects the values of a batch, and owns the scratch that summarising a series needs.
struct Summaries<'a, S: Simd> {
    simd: S,
    plan: &'a Extractor,
    slots: Vec<Lanes<S>>,
    scratch: Vec<Lanes<S>>,
}

/// One more than the length, or every series would compete for the same cache sets.
fn stride(len: usize) -> usize {
    len + 1
}

fn series_from<T, const AXES: usize>(all: &[T], first: usize, len: usize) -> [&[T]; AXES] {
    std::array::from_fn(|axis| &all[(first + axis) * stride(len)..][..len])
}

/// Slots as one row of axes for each statistic.
fn by_statistic<T, const AXES: usize, const COUNT: usize>(slots: &mut [T]) -> &mut [[T; AXES]; COUNT] {
    slots.as_chunks_mut().0.first_chunk_mut().expect("the slots were just added")
}

impl<'a, S: Simd> Batch<'a, S> {
    pub fn new(simd: S, plan: &'a Extractor) -> Self {
        let (zero, len) = (splat(simd, 0.0), plan.len);
        Self {
            series: vec![zero; (MAGNITUDES + VECTORS) * stride(len)],
            spectra: vec![zero; 3 * stride(len / 2)],
            fourier: Fourier::new(simd, &plan.fourier),
            shape: plan.needs(Family::Shape).then(|| Shape::new(simd, len)),
            summaries: Summaries { simd, plan, slots: Vec::new(), scratch: vec![zero; 2 * order::padded_len(len)] },
        }
    }

    pub fn run(&mut self, windows: &[&[Frame]], out: &mut [f64]) {
        let width = self.summaries.plan.schema.columns().len();
        for (windows, out) in windows.chunks(Lanes::<S>::LEN).zip(out.chunks_mut(Lanes::<S>::LEN * width)) {
            self.load(windows);
            self.compute();
            self.store(windows.len(), out);
        }
    }

    /// Transposes frames into series, and adds their magnitudes. Spare lanes repeat the last window.
    fn load(&mut self, windows: &[&[Frame]]) {
        let (simd, len) = (self.summaries.simd, self.summaries.plan.len);
        let windows: [&[Frame]; MAX_LANES] = std::array::from_fn(|lane| &windows[lane.min(windows.len() - 1)][..len]);
        let series = self.series.as_mut_slice();
        vectorised!(simd, {
            for time in 0..len {
                let mut values = [splat(simd, 0.0); MAGNITUDES];
                for part in 0..MAGNITUDES / Lanes::<S>::LEN {
                    let (mut block, lanes) = ([splat(simd, 0.0); MAX_LANES], Lanes::<S>::LEN);
                    for (row, window) in block.iter_mut().zip(windows).take(lanes) {
                        *row = Lanes::<S>::from_slice(simd, &window[time].as_array()[part * lanes..][..lanes]);
                    }
                    transpose::<S>(&mut block);
                    values[part * lanes..][..lanes].copy_from_slice(&block[..lanes]);
                }
                for (index, &value) in values[..3 * VECTORS].iter().enumerate() {
                    series[index * stride(len) + time] = value;
                }
                for vector in [BODY, JERK, GYRO, GYRO_JERK] {
                    let [x, y, z] = values.as_chunks().0[vector];
                    series[(MAGNITUDES + vector) * stride(len) + time] = x.mul_add(x, y.mul_add(y, z * z)).sqrt();
                }
            }
        })
    }

    /// Transposes the schema's columns into rows.
    fn store(&self, windows: usize, rows: &mut [f64]) {
        let Summaries { simd, plan, ref slots, .. } = self.summaries;
        let (columns, lanes) = (plan.schema.columns(), Lanes::<S>::LEN);
        vectorised!(simd, {
            for (part, own) in columns.chunks(lanes).enumerate() {
                let mut block = [splat(simd, 0.0); MAX_LANES];
                for (value, column) in block.iter_mut().zip(own) {
                    *value = slots[column.slot];
                    if column.logged {
                        *value = ln(simd, value.max(splat(simd, LOG_FLOOR)));
                    }
                }
                transpose::<S>(&mut block);
                for (window, values) in block.iter().enumerate().take(windows) {
                    let row = &mut rows[window * columns.len() + part * lanes..];
                    if own.len() == Lanes::<S>::LEN {
                        values.store_slice(&mut row[..Lanes::<S>::LEN]);
                    } else {
                        row[..own.len()].copy_from_slice(&values.as_slice()[..own.len()]);
                    }
                }
            }
        })
    }

    fn compute(&mut self) {
        let (simd, plan) = (self.summaries.simd, self.summaries.plan);
        let (len, gyro) = (plan.len, plan.schema.gyro);
        let measured = |vector: &usize| gyro || *vector < GYRO;
        let moving = || [BODY, JERK, GYRO, GYRO_JERK].into_iter().filter(measured);
        self.summaries.slots.clear();
        let mut means = [[splat(simd, 0.0); 3]; VECTORS];
        for vector in (BODY..=GYRO_JERK).filter(measured) {
            means[vector] = self.summaries.in_time::<3>(series_from(&self.series, 3 * vector, len));
        }
        for vector in moving() {
            let start = self.summaries.slots.len();
            self.summaries.in_time::<1>(series_from(&self.series, MAGNITUDES + vector, len));
            if vector == BODY {
                // The published gravity magnitude is a copy of the body's.
                self.summaries.slots.extend_from_within(start..);
            }
        }
        moving().filter(|&vector| vector != GYRO_JERK).for_each(|vector| self.in_frequency::<3>(3 * vector));
        moving().for_each(|vector| self.in_frequency::<1>(MAGNITUDES + vector));
        let axes = [0, 1, 2].map(|axis| [0, 1, 2].map(|other| splat(simd, f64::from(axis == other))));
        for vector in moving().map(|vector| means[vector]).chain(axes) {
            self.summaries.slots.push(if plan.needs(Family::Angle) {
                angle(simd, vector, means[GRAVITY])
            } else {
                vector[0]
            });
        }
        if let Some(shape) = &mut self.shape {
            let (body, rotation) = (series_from(&self.series, 3 * BODY, len), series_from(&self.series, 3 * GYRO, len));
            shape.standardise(body, gyro.then_some(rotation), means[GRAVITY]);
            shape.describe(&plan.hann, &mut self.fourier, &mut self.spectra, &mut self.summaries.slots);
        }
    }

    fn in_frequency<const AXES: usize>(&mut self, first: usize) {
        let Summaries { simd, plan, .. } = self.summaries;
        if !plan.needs(Family::Spectrum) {
            return self.summaries.skip(12 * AXES + 1 + if AXES == 3 { 3 * BANDS.len() } else { 0 });
        }
        let bins = plan.len / 2;
        for (series, spectrum) in
            series_from::<_, AXES>(&self.series, first, plan.len).into_iter().zip(self.spectra.chunks_mut(stride(bins)))
        {
            self.fourier.magnitudes(simd, series, 2.0 / plan.len as f64, &mut spectrum[..bins]);
        }
        let spectra = series_from::<_, AXES>(&self.spectra, 0, bins);
        let (moments, maxima) = self.summaries.basics(spectra, true);
        let peaks: [_; AXES] =
            std::array::from_fn(|i| fourier::peak_and_mean_bin(simd, spectra[i], maxima[i], moments[i].mean));
        let slots = &mut self.summaries.slots;
        (0..2).for_each(|statistic| slots.extend(peaks.map(|peak| peak[statistic])));
        (0..AXES).for_each(|i| slots.extend(moments::skewness_and_kurtosis(simd, spectra[i], &moments[i])));
        if AXES == 3 {
            vectorised!(simd, {
                for spectrum in spectra {
                    for band in BANDS {
                        let band = &spectrum[band_range(band, bins)];
                        slots.push(dot(simd, band, band) * (1.0 / band.len() as f64));
                    }
                }
            })
        }
    }
}

impl<S: Simd> Summaries<'_, S> {
    fn skip(&mut self, count: usize) {
        self.slots.resize(self.slots.len() + count, splat(self.simd, 0.0));
    }

    /// Adds the nine summaries that time series and spectra share. Gives the moments and the maxima.
    fn basics<const AXES: usize>(
        &mut self,
        axes: [&[Lanes<S>]; AXES],
        ordered: bool,
    ) -> ([Moments<S>; AXES], [Lanes<S>; AXES]) {
        let (simd, len) = (self.simd, axes[0].len());
        let (moments, first) = (axes.map(|x| moments::moments(simd, x)), self.slots.len());
        self.skip(8 * AXES + 1);
        // Five statistics of each axis, one of all axes, and three more of each.
        let (before, rest) = self.slots[first..].split_at_mut(5 * AXES);
        let (magnitude_area, after) = rest.split_at_mut(1);
        let ([mean, std, mad, max, min], [energy, iqr, entropy]) =
            (by_statistic::<_, AXES, 5>(before), by_statistic::<_, AXES, 3>(after));
        for (i, (x, moments)) in axes.into_iter().zip(&moments).enumerate() {
            (mean[i], std[i], mad[i], energy[i]) = (moments.mean, moments.std, moments.mad, moments.energy);
            magnitude_area[0] += moments.mean_abs;
            if ordered {
                order::sort(simd, x, &mut self.scratch[..order::padded_len(len)]);
                let sorted = &mut self.scratch[..len];
                (min[i], max[i]) = (sorted[0], sorted[len - 1]);
                iqr[i] = vectorised!(simd, { order::quantile::<S>(sorted, 0.75) - order::quantile::<S>(sorted, 0.25) });
                entropy[i] = order::entropy(simd, sorted);
            }
        }
        (moments, *max)
    }

    /// Adds a signal's features in time, and gives its mean.
    fn in_time<const AXES: usize>(&mut self, axes: [&[Lanes<S>]; AXES]) -> [Lanes<S>; AXES] {
        let (moments, _) = self.basics(axes, self.plan.needs(Family::Order));
        if self.plan.needs(Family::Autoregression) {
            for (x, moments) in axes.into_iter().zip(&moments) {
                self.slots.extend(autoregression::burg(self.simd, x, moments, self.scratch.as_chunks_mut().0));
            }
        } else {
            self.skip(4 * AXES);
        }
        match (axes.as_slice(), moments.as_slice()) {
            (&[x, y, z], [a, b, c]) if self.plan.needs(Family::Correlation) => {
                self.slots.extend(moments::correlations(self.simd, [x, y, z], [a, b, c]))
            }
            _ => self.skip(if AXES == 3 { 3 } else { 0 }),
        }
        std::array::from_fn(|i| moments[i].mean)
    }
}

fn angle<S: Simd>(simd: S, a: [Lanes<S>; 3], b: [Lanes<S>; 3]) -> Lanes<S> {
    let cosine = vectorised!(simd, {
        let (a_length, b_length) = (dot(simd, &a, &a).sqrt(), dot(simd, &b, &b).sqrt());
        a_length.min(b_length).simd_gt(1e-12).select(dot(simd, &a, &b) / (a_length * b_length), splat(simd, 0.0))
    });
    Lanes::<S>::from_fn(simd, |lane| cosine.as_slice()[lane].clamp(-1.0, 1.0).acos())
}
