//! Runs the kernels over one register's worth of windows, in the schema's order.

use crate::kernels::fourier::{self, Complex, Fourier};
use crate::kernels::moments::{self, Moments};
use crate::kernels::shape::Shape;
use crate::kernels::{Lanes, autoregression, dot, ln, order, splat, vectorised};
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
/// Series 0 to 15 are a frame's values; the magnitude of vector `v` is series `MAGNITUDES + v`.
const MAGNITUDES: usize = 16;
const MAX_LANES: usize = 8;

pub struct Batch<'a, S: Simd> {
    series: Vec<Lanes<S>>,
    spectra: Vec<Lanes<S>>,
    bins: Vec<Complex<S>>,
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

impl<'a, S: Simd> Batch<'a, S> {
    pub fn new(simd: S, plan: &'a Extractor) -> Self {
        let (zero, len) = (splat(simd, 0.0), plan.len);
        Self {
            series: vec![zero; (MAGNITUDES + 5) * stride(len)],
            spectra: vec![zero; 3 * stride(len / 2)],
            bins: vec![[zero; 2]; len / 2],
            fourier: Fourier::new(simd, &plan.fourier),
            shape: plan.needs(Family::Shape).then(|| Shape::new(simd, len)),
            summaries: Summaries { simd, plan, slots: Vec::new(), scratch: vec![zero; 2 * order::padded_len(len) + 1] },
        }
    }

    pub fn run(&mut self, windows: &[&[Frame]], out: &mut [f64]) {
        let (simd, columns) = (self.summaries.simd, self.summaries.plan.schema.columns());
        for (windows, out) in windows.chunks(Lanes::<S>::LEN).zip(out.chunks_mut(Lanes::<S>::LEN * columns.len())) {
            self.load(windows);
            self.compute();
            vectorised!(simd, {
                for (index, column) in columns.iter().enumerate() {
                    let value = self.summaries.slots[column.slot];
                    let value = if column.logged { ln(simd, value.max(splat(simd, LOG_FLOOR))) } else { value };
                    for (lane, &value) in value.as_slice()[..windows.len()].iter().enumerate() {
                        out[lane * columns.len() + index] = value;
                    }
                }
            });
        }
    }

    /// Transposes frames into series. Spare lanes repeat the last window.
    fn load(&mut self, windows: &[&[Frame]]) {
        let (simd, len, lanes) = (self.summaries.simd, self.summaries.plan.len, Lanes::<S>::LEN);
        let windows: [&[Frame]; MAX_LANES] = std::array::from_fn(|lane| &windows[lane.min(windows.len() - 1)][..len]);
        vectorised!(simd, {
            for time in 0..len {
                for first in (0..MAGNITUDES).step_by(lanes) {
                    let mut block = [splat(simd, 0.0); MAX_LANES];
                    for (row, window) in block.iter_mut().zip(windows).take(Lanes::<S>::LEN) {
                        *row = Lanes::<S>::from_slice(simd, &window[time].as_array()[first..first + Lanes::<S>::LEN]);
                    }
                    for _ in 0..Lanes::<S>::LEN.ilog2() {
                        let (before, half) = (block, Lanes::<S>::LEN / 2);
                        for i in 0..half {
                            (block[2 * i], block[2 * i + 1]) = before[i].interleave(before[i + half]);
                        }
                    }
                    for (offset, &values) in block.iter().enumerate().take(Lanes::<S>::LEN) {
                        self.series[(first + offset) * stride(len) + time] = values;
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
        let mut means = [[splat(simd, 0.0); 3]; 5];
        for vector in (BODY..=GYRO_JERK).filter(measured) {
            let (axes, magnitudes) = self.series.split_at_mut(MAGNITUDES * stride(len));
            means[vector] = self.summaries.in_time::<3>(series_from(axes, 3 * vector, len));
            if vector != GRAVITY {
                moments::magnitude(
                    simd,
                    series_from(axes, 3 * vector, len),
                    &mut magnitudes[vector * stride(len)..][..len],
                );
            }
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
            shape.describe(&plan.hann, &mut self.fourier, &mut self.bins, &mut self.summaries.slots);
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
            self.fourier.transform(simd, series, &mut self.bins);
            fourier::magnitudes(simd, &self.bins, 2.0 / plan.len as f64, spectrum);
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
        let (moments, mut order) = (axes.map(|x| moments::moments(simd, x)), [[splat(simd, 0.0); 4]; AXES]);
        for (x, order) in axes.into_iter().zip(&mut order).filter(|_| ordered) {
            order::sort(simd, x, &mut self.scratch[..order::padded_len(len)]);
            let sorted = &mut self.scratch[..len];
            let iqr = vectorised!(simd, { order::quantile::<S>(sorted, 0.75) - order::quantile::<S>(sorted, 0.25) });
            *order = [sorted[len - 1], sorted[0], iqr, order::entropy(simd, sorted)];
        }
        let [max, min, iqr, entropy] = [0, 1, 2, 3].map(|statistic| order.map(|axis| axis[statistic]));
        self.slots.extend_from_slice(
            [moments.map(|m| m.mean), moments.map(|m| m.std), moments.map(|m| m.mad), max, min].as_flattened(),
        );
        self.slots.push(moments[1..].iter().fold(moments[0].mean_abs, |sum, m| sum + m.mean_abs));
        self.slots.extend_from_slice([moments.map(|m| m.energy), iqr, entropy].as_flattened());
        (moments, max)
    }

    /// Adds a signal's features in time, and gives its mean.
    fn in_time<const AXES: usize>(&mut self, axes: [&[Lanes<S>]; AXES]) -> [Lanes<S>; AXES] {
        let (moments, _) = self.basics(axes, self.plan.needs(Family::Order));
        if self.plan.needs(Family::Autoregression) {
            let (forward, backward) = self.scratch.split_at_mut(stride(self.plan.len));
            (0..AXES).for_each(|i| {
                self.slots.extend(autoregression::burg(self.simd, axes[i], moments[i].std, forward, backward))
            });
        } else {
            self.skip(4 * AXES);
        }
        match (axes.as_slice(), moments.as_slice()) {
            (&[x, y, z], [a, b, c]) if self.plan.needs(Family::Correlation) => {
                self.slots.extend(moments::correlations(self.simd, [x, y, z], [a, b, c]))
            }
            _ => self.skip(if AXES == 3 { 3 } else { 0 }),
        }
        moments.map(|m| m.mean)
    }
}

fn angle<S: Simd>(simd: S, a: [Lanes<S>; 3], b: [Lanes<S>; 3]) -> Lanes<S> {
    let cosine = vectorised!(simd, {
        let (a_length, b_length) = (dot(simd, &a, &a).sqrt(), dot(simd, &b, &b).sqrt());
        a_length.min(b_length).simd_gt(1e-12).select(dot(simd, &a, &b) / (a_length * b_length), splat(simd, 0.0))
    });
    Lanes::<S>::from_fn(simd, |lane| cosine.as_slice()[lane].clamp(-1.0, 1.0).acos())
}
