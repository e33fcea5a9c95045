//! The report of a run. Its JSON is this module's types; the other forms are drawn from them.

pub mod charts;
mod figures;
mod html;
pub mod predictions_file;
mod run_folder;
mod statement;
mod tables;
pub mod terminal;

pub use run_folder::Run;

use crate::config::{Placement, word};
use crate::evaluation::Diagnostics;
use crate::pipeline::losses::Totals;
use har_eval::audit::{self, Sharing, Warning};
use har_eval::{BoutScore, Cohort, Fold, Gap, Predictions, Score};
use har_features::RowInfo;
use ndarray::ArrayView2;
use rayon::prelude::*;
use serde::Serialize;
use sha2::{Digest, Sha256};
use std::collections::HashSet;

/// The version of `report.json`, of the files beside it, and of every other JSON output.
pub const FORMAT: u32 = 1;
pub const NOT_DEFINED: &str = "not defined";

pub fn figure(value: Option<f64>) -> String {
    value.map_or(NOT_DEFINED.into(), |value| format!("{value:.3}"))
}

pub fn interval(ci: Option<[f64; 2]>) -> String {
    ci.map_or(format!("[{NOT_DEFINED}]"), |[low, high]| format!("[{low:.3}, {high:.3}]"))
}

pub fn signed(estimate: &har_eval::Estimate) -> String {
    estimate.value.map_or(NOT_DEFINED.into(), |value| format!("{value:+.3} {}", interval(estimate.ci)))
}

/// Never rounds a share that is not none or all to 0% or 100%.
pub fn percent(share: Option<f64>) -> String {
    match share {
        None => "unknown".into(),
        Some(share) if share > 0.0 && share < 0.005 => "<1%".into(),
        Some(share) if (0.995..1.0).contains(&share) => ">99%".into(),
        Some(share) => format!("{:.0}%", 100.0 * share),
    }
}

/// With commas between thousands.
pub fn count(number: impl ToString) -> String {
    let digits = number.to_string();
    digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect::<Vec<_>>().join(",")
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Labels {
    pub model: String,
    pub split: String,
    pub smoothing: String,
}

impl std::fmt::Display for Labels {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.model, self.split)?;
        if self.is_smoothed() { write!(f, "/{}", self.smoothing) } else { Ok(()) }
    }
}

impl Labels {
    pub fn is_smoothed(&self) -> bool {
        self.smoothing != "none"
    }
}

/// The fewest and most of something over the folds.
#[derive(Serialize)]
pub struct Sides {
    pub train_rows: [usize; 2],
    pub train_subjects: [usize; 2],
    pub test_rows: [usize; 2],
    pub test_subjects: [usize; 2],
    /// The mean share of the labelled rows that a fold trains on.
    pub train_share: f64,
}

#[derive(Serialize)]
pub struct Bouts {
    #[serde(flatten)]
    pub score: BoutScore,
    pub delay_s: Option<f64>,
}

/// One model under one split.
#[derive(Serialize)]
pub struct Evaluated {
    #[serde(flatten)]
    pub labels: Labels,
    #[serde(flatten)]
    pub score: Score,
    pub sides: Option<Sides>,
    pub audit: Sharing,
    /// Each fold's parameters, where there was a grid.
    pub chosen: Vec<toml::Table>,
    pub bouts: Option<Bouts>,
    #[serde(skip)]
    pub predictions: Predictions,
    #[serde(skip)]
    warnings: Vec<Warning>,
}

impl Evaluated {
    /// `folds` is `None` where the training rows are unknown.
    pub fn new(labels: Labels, cohort: &Cohort, predictions: Predictions, folds: Option<&[Fold]>, seed: u64) -> Self {
        let score = Score::new(cohort, &predictions, seed);
        let sides = folds.map(|folds| {
            let range = |size: &dyn Fn(&Fold) -> usize| {
                folds.iter().map(size).fold([usize::MAX, 0], |[low, high], size| [low.min(size), high.max(size)])
            };
            Sides {
                train_rows: range(&|fold| fold.train.len()),
                train_subjects: range(&|fold| cohort.subjects_of(&fold.train).len()),
                test_rows: range(&|fold| cohort.class_counts(&fold.test).iter().sum()),
                test_subjects: range(&|fold| cohort.subjects_of(&fold.test).len()),
                train_share: folds.iter().map(|fold| fold.train.len()).sum::<usize>() as f64
                    / (folds.len() * cohort.labelled().len()) as f64,
            }
        });
        let mut warnings = audit::score_warnings(&score, &labels.split);
        warnings.extend(folds.into_iter().flat_map(|folds| audit::fold_warnings(cohort, folds, &labels.split)));
        let audit = folds.map(|folds| Sharing::new(cohort, folds)).unwrap_or_default();
        Self { labels, score, sides, audit, chosen: Vec::new(), bouts: None, predictions, warnings }
    }

    pub fn follow_bouts(&mut self, cohort: &Cohort, rate_hz: Option<f64>) {
        let with_seconds = |score: BoutScore| Bouts {
            delay_s: score.delay_samples.zip(rate_hz).map(|(samples, rate)| samples / rate),
            score,
        };
        self.bouts = BoutScore::new(cohort, &self.predictions).map(with_seconds);
    }

    /// By the audit where there is one, and otherwise by the split's name.
    pub fn on_new_people(&self) -> bool {
        self.audit.subject.map_or(["loso", "holdout"].contains(&self.labels.split.as_str()), |shared| shared == 0.0)
    }

    /// The question that this score answers.
    pub fn question(&self) -> &'static str {
        match self.labels.split.as_str() {
            _ if self.on_new_people() && self.labels.is_smoothed() => "New people, smoothed",
            _ if self.on_new_people() => "New people",
            "stratified" => "Shuffled windows",
            "purged" => "Known bouts, new samples",
            "bouts" => "Known people, new bouts",
            "chronological" => "Known people, later",
            _ if self.audit.subject.is_some() => "Known people",
            _ => "Split not known",
        }
    }
}

/// A model's shuffled score minus its score on new people.
#[derive(Serialize)]
pub struct ShuffleGap {
    pub model: String,
    pub from: String,
    pub to: String,
    #[serde(flatten)]
    pub gap: Gap,
}

#[derive(Serialize)]
pub struct DataSummary {
    pub source: String,
    pub simulated: bool,
    pub subjects: usize,
    pub recordings: Option<usize>,
    /// Those with a label, which are trained on and scored.
    pub windows: usize,
    pub unlabelled_windows: usize,
    pub features: Option<usize>,
    pub classes: Vec<String>,
    pub placement: Option<Placement>,
    pub time: Option<Totals>,
    /// SHA-256 of the rows' subjects, labels and values.
    pub digest: String,
}

impl DataSummary {
    pub fn new(source: &str, rows: &[RowInfo], values: Option<ArrayView2<f64>>, cohort: &Cohort) -> Self {
        let row_digest = |(index, row): (usize, &RowInfo)| {
            let ids = [row.origin.subject.as_deref(), row.label.as_deref()].map(Option::unwrap_or_default);
            let bytes: Vec<_> =
                values.map_or(Vec::new(), |values| values.row(index).iter().map(|value| value.to_le_bytes()).collect());
            Sha256::new().chain_update(ids.join("\0")).chain_update(bytes.as_flattened()).finalize()
        };
        let (labelled, digests) = (cohort.labelled(), rows.par_iter().enumerate().map(row_digest).collect::<Vec<_>>());
        let recordings: Option<HashSet<_>> =
            rows.iter().map(|row| Some((&row.origin.subject, row.origin.recording.as_ref()?))).collect();
        Self {
            source: source.into(),
            simulated: crate::pipeline::is_simulated(rows),
            subjects: cohort.subjects_of(&labelled).len(),
            recordings: recordings.map(|names| names.len()),
            windows: labelled.len(),
            unlabelled_windows: rows.len() - labelled.len(),
            features: values.map(|values| values.ncols()),
            classes: cohort.class_names().to_vec(),
            placement: None,
            time: None,
            digest: format!("{:x}", Sha256::digest(digests.concat())),
        }
    }

    pub fn sentence(&self) -> String {
        let parts = [
            Some(format!("{} {}people", count(self.subjects), if self.simulated { "simulated " } else { "" })),
            self.recordings.map(|recordings| format!("{} recordings", count(recordings))),
            Some(format!("{} {}", count(self.windows), if self.recordings.is_some() { "windows" } else { "rows" })),
            self.features.map(|features| format!("{} features", count(features))),
            Some(format!("{} classes", self.classes.len())),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    pub fn time_sentence(&self) -> Option<String> {
        let (time, placement) = (self.time.as_ref()?, word(self.placement?));
        Some(format!(
            "{:.1} h recorded, {} of it unlabelled; windows placed by `{placement}`",
            time.recorded_s / 3600.0,
            percent(Some(time.unlabelled_s / time.recorded_s))
        ))
    }
}

#[derive(Serialize)]
pub struct Report {
    pub format: u32,
    pub version: &'static str,
    pub seed: u64,
    pub data: DataSummary,
    pub results: Vec<Evaluated>,
    pub gaps: Vec<ShuffleGap>,
    #[serde(flatten)]
    pub diagnostics: Diagnostics,
    pub warnings: Vec<Warning>,
}

impl Report {
    /// `results` is not empty.
    pub fn new(
        data: DataSummary,
        cohort: &Cohort,
        results: Vec<Evaluated>,
        diagnostics: Diagnostics,
        mut warnings: Vec<Warning>,
        seed: u64,
    ) -> Self {
        for warning in results.iter().flat_map(|result| &result.warnings) {
            if !warnings.contains(warning) {
                warnings.push(warning.clone());
            }
        }
        if !results.iter().any(Evaluated::on_new_people) {
            warnings.push(Warning::new("no-new-people", "no result is known to hold people out, so none says how the model does on someone new; use the `loso` split"));
        }
        let mut report = Self {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION"),
            seed,
            data,
            results,
            gaps: Vec::new(),
            diagnostics,
            warnings,
        };
        let gap = |shuffled: &Evaluated| {
            let strict = report.headline_of(&shuffled.labels.model).filter(|strict| strict.on_new_people())?;
            let gap = Gap::new(cohort, &shuffled.predictions, &strict.predictions, seed);
            Some(ShuffleGap {
                model: shuffled.labels.model.clone(),
                from: shuffled.labels.split.clone(),
                to: strict.labels.split.clone(),
                gap,
            })
        };
        report.gaps =
            report.results.iter().filter(|result| result.labels.split == "stratified").filter_map(gap).collect();
        report
    }

    /// A model's unsmoothed result on new people, by LOSO if possible, or else its last result.
    pub fn headline_of(&self, model: &str) -> Option<&Evaluated> {
        let own = self.results.iter().filter(|result| result.labels.model == model);
        own.max_by_key(|result| (result.on_new_people(), !result.labels.is_smoothed(), result.labels.split == "loso"))
    }

    /// The first model's, and not the best model's: choosing by test score would flatter.
    pub fn headline(&self) -> &Evaluated {
        self.headline_of(&self.results[0].labels.model).unwrap_or(&self.results[0])
    }

    pub fn shuffled(&self) -> Option<&Evaluated> {
        let headline = self.headline();
        self.results.iter().find(|result| {
            result.labels.model == headline.labels.model
                && result.labels.split == "stratified"
                && result.labels != headline.labels
        })
    }

    /// Model by model, new people first, then from strict to leaky.
    pub fn in_reading_order(&self) -> Vec<&Evaluated> {
        let mut results: Vec<&Evaluated> = self.results.iter().rev().collect();
        let model_rank =
            |result: &Evaluated| self.results.iter().position(|own| own.labels.model == result.labels.model);
        results.sort_by_key(|result| {
            (model_rank(result), !result.on_new_people(), result.labels.is_smoothed(), result.labels.split != "loso")
        });
        results
    }
}
