//! Decides how one file is read: what the user states, then what the file says, then what its layout implies.

use super::header::{Role, Sensor, Unit, is_foreign, names_motion, role, sensor_of};
use super::layouts::{Evidence, describe, recognise};
use super::timebase::Timebase;
use crate::pattern::PathPattern;
use crate::text::number::Number;
use crate::text::{Expectation, Records, words};
use crate::tree::Reader;
use crate::{AccUnit, Column, Columns, Error, GyroUnit, Layout, Note, ReadOptions, TimeUnit, input_error, some_of};
use std::collections::BTreeMap;

const STANDARD_GRAVITY: f64 = 9.806_65;

/// The three axes of one sensor.
#[derive(Debug, Clone)]
pub struct Triple {
    pub sensor: Sensor,
    pub position: String,
    columns: [usize; 3],
    units: [Option<Unit>; 3],
}

/// One value of a sample: `(cell - offset) * factor`.
#[derive(Debug, Clone, Copy)]
pub struct Conversion {
    pub column: usize,
    pub offset: f64,
    pub factor: f64,
}

#[derive(Debug, Clone)]
pub struct Plan {
    pub layout: Layout,
    /// The user's settings, with gaps filled from the layout.
    pub settings: ReadOptions,
    pub triples: Vec<Triple>,
    /// An error waits until it is known that the file is needed.
    pub timebase: Result<Timebase, String>,
    pub id_columns: BTreeMap<&'static str, usize>,
    pub path_ids: BTreeMap<String, String>,
    pub notes: Vec<Note>,
    /// The rate that the config, a banner or the layout states, to compare with a clock's.
    pub nominal_rate_hz: Option<f64>,
    stated_units: (Option<AccUnit>, Option<GyroUnit>),
    shown: String,
}

/// What became of a file.
pub enum Verdict {
    Use(Box<Plan>),
    /// It has no motion in it, which is an error only if no other file has.
    PassOver(Error),
}

pub fn open_records(reader: Reader, shown: &str, options: &ReadOptions) -> Result<Records, Error> {
    let mapped = [Some(options), options.fallback.as_deref()]
        .into_iter()
        .flatten()
        .filter_map(|options| options.columns.as_ref());
    let names: Vec<&String> = mapped.flat_map(Columns::header_names).collect();
    let is_header = |cells: &[String]| {
        names_motion(cells) || (!names.is_empty() && names.iter().all(|name| cells.contains(name)) && cells.len() >= 3)
    };
    Records::new(reader, shown, options, &Expectation { is_header: &is_header, numbers: 3 })
}

impl Columns {
    pub(crate) fn header_names(&self) -> Vec<&String> {
        let Self::ByName(map) = self else { return Vec::new() };
        map.values().filter_map(|column| if let Column::Name(name) = column { Some(name) } else { None }).collect()
    }

    /// Each new name with its column, among the names in `header` or `width` unnamed columns.
    pub(crate) fn resolve(&self, header: &[String], width: usize) -> Result<Vec<(usize, &str)>, String> {
        let find = |column: &Column| match column {
            Column::Position(position) if (1..=width).contains(position) => Ok(position - 1),
            Column::Position(position) => {
                Err(format!("`data.columns` needs column {position}, but there are columns 1 to {width}"))
            }
            Column::Name(name) => (header.iter().position(|own| own == name))
                .or_else(|| header.iter().position(|own| words(own) == words(name)))
                .ok_or_else(|| {
                    format!("`data.columns` needs a column {name:?}, but the header has {}", some_of(header))
                }),
        };
        match self {
            Self::InOrder(names) => names
                .iter()
                .zip(1..)
                .map(|(name, position)| Ok((find(&Column::Position(position))?, name.as_str())))
                .collect(),
            Self::ByName(map) => map.iter().map(|(name, column)| Ok((find(column)?, name.as_str()))).collect(),
        }
    }
}

fn merged(user: &ReadOptions, defaults: ReadOptions) -> ReadOptions {
    let mut settings = ReadOptions { fallback: None, ..user.clone() };
    macro_rules! fill {
        ($($key:ident),*) => { $(settings.$key = settings.$key.or(defaults.$key);)* };
    }
    fill!(
        pattern,
        skip_bad_rows,
        rate_hz,
        clock,
        time_unit,
        date_order,
        acc_unit,
        acc_offset,
        acc_scale,
        acc_sign,
        gravity,
        gyro_unit,
        gyro_offset,
        gyro_scale,
        axes
    );
    // The user renames what the layout has named.
    let mut names = settings.label_names.take().unwrap_or_default();
    for (code, name) in defaults.label_names.unwrap_or_default() {
        let name = names.get(&name).cloned().unwrap_or(name);
        let ignored = settings.ignore_labels.iter().flatten().any(|label| *label == name);
        names.entry(code).or_insert(if ignored { String::new() } else { name });
    }
    ReadOptions { label_names: Some(names), ..settings }
}

fn roles(records: &Records, columns: Option<&Columns>, ignored: &[String]) -> Result<Vec<Role>, Error> {
    let ignored = crate::Wildcards::new(ignored);
    let own_role = |column: usize| {
        records.header.get(column).filter(|name| !ignored.matches(name)).map_or(Role::Unknown, |name| role(name))
    };
    let mut roles: Vec<Role> = (0..records.width).map(own_role).collect();
    let mapped = columns
        .map(|columns| columns.resolve(&records.header, records.width))
        .transpose()
        .map_err(|problem| records.error(problem))?;
    let mut renamed = Vec::new();
    for (column, name) in mapped.unwrap_or_default() {
        let own_unit = records.header.get(column).and_then(|own| super::header::words_and_unit(own).1);
        let new = match role(name) {
            Role::Axis { sensor, position, axis, unit } => Role::Axis {
                sensor,
                position,
                axis,
                unit: unit.or(own_unit.filter(|u| matches!(u, Unit::Acc(_) | Unit::Gyro(_)))),
            },
            Role::Clock { unit, .. } => Role::Clock {
                rank: 0,
                unit: unit.or(if let Some(Unit::Time(unit)) = own_unit { Some(unit) } else { None }),
            },
            Role::Unknown if matches!(columns, Some(Columns::ByName(_))) => {
                return Err(Error::Setting(format!(
                    "`data.columns.{name}` is not a known name; use time, subject, label, recording, site, device, acc_x to gyro_z, or one like wrist_acc_x"
                )));
            }
            other => other,
        };
        // A column that the user chose replaces any that was only recognised as the same thing.
        let same = |old: &Role| match (old, &new) {
            (Role::Clock { .. }, Role::Clock { .. }) => true,
            (Role::Id { name: a, .. }, Role::Id { name: b, .. }) => a == b,
            (
                Role::Axis { sensor: a, position: p, axis: i, .. },
                Role::Axis { sensor: b, position: q, axis: j, .. },
            ) => (a == b || a.is_none()) && (p, i) == (q, j),
            _ => false,
        };
        roles.iter_mut().filter(|old| same(old)).for_each(|old| *old = Role::Unknown);
        renamed.push((column, new));
    }
    renamed.into_iter().for_each(|(column, new)| roles[column] = new);
    Ok(roles)
}

/// For each id, the column that is best named for it.
pub fn id_columns(roles: &[Role], name_of: impl Fn(usize) -> String) -> Result<BTreeMap<&'static str, usize>, String> {
    let ranked = roles.iter().enumerate().filter_map(|(column, role)| {
        if let Role::Id { name, rank } = role { Some((*name, *rank, column)) } else { None }
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_unstable();
    let best = |rivals: &[(&'static str, u8, usize)]| match *rivals {
        [(name, rank, a), (_, next_rank, b), ..] if rank == next_rank => Err(format!(
            "{} and {} could both be the {name}; choose one with `data.columns.{name}`",
            name_of(a),
            name_of(b)
        )),
        _ => Ok((rivals[0].0, rivals[0].2)),
    };
    ranked.chunk_by(|a, b| a.0 == b.0).map(best).collect()
}

impl Plan {
    pub fn decide(evidence: &Evidence, options: &ReadOptions) -> Result<Verdict, Error> {
        let (records, layout) = (evidence.records, options.layout.unwrap_or_else(|| recognise(evidence)));
        let (mut description, mut notes) = (describe(layout, evidence), Vec::new());
        if let Some(reason) = description.refusal {
            return Err(records.error(reason));
        }
        if let Some(reason) = description.pass_over {
            return Ok(Verdict::PassOver(records.error(reason)));
        }
        let is_number =
            |cell: &&String| matches!(records.decimal.number(cell.as_bytes()), Number::Finite(_)) || cell.contains(',');
        let numeric_rows = records.sample.iter().filter(|row| row.iter().filter(is_number).count() >= 3).count();
        let file_name = words(evidence.path.rsplit('/').next().unwrap_or(""));
        let is_prose = file_name
            .iter()
            .any(|word| ["readme", "about", "license", "licence", "metadata", "info"].contains(&word.as_str()));
        // Notes beside the data often quote a header or a row.
        if records.sample.is_empty()
            || (2 * numeric_rows <= records.sample.len() || records.header.is_empty()) && is_prose
            || (numeric_rows == 0 && !names_motion(&records.header))
        {
            return Ok(Verdict::PassOver(
                records.error("has no rows of numbers; expected delimited text with three axes of acceleration"),
            ));
        }
        let nominal_rate_hz = options.rate_hz.or(description.defaults.rate_hz);
        if let Some(fallback) =
            options.fallback.as_deref().filter(|fallback| layout == fallback.layout.unwrap_or(Layout::Generic))
        {
            let columns =
                fallback.columns.clone().filter(|columns| columns.resolve(&records.header, records.width).is_ok());
            description.defaults = ReadOptions {
                columns: columns.or(description.defaults.columns.clone()),
                rate_hz: nominal_rate_hz.or(fallback.rate_hz),
                ..merged(fallback, description.defaults)
            };
        }
        let by_layout = description.defaults.columns.take().filter(|_| !names_motion(&records.header));
        let roles = roles(
            records,
            options.columns.as_ref().or(by_layout.as_ref()),
            &[&options.ignore_columns, &description.defaults.ignore_columns]
                .into_iter()
                .flatten()
                .flatten()
                .cloned()
                .collect::<Vec<_>>(),
        )?;
        let settings = merged(options, description.defaults);
        let mut path_ids = settings
            .pattern
            .as_deref()
            .map(PathPattern::new)
            .transpose()?
            .and_then(|pattern| pattern.ids(evidence.path))
            .unwrap_or_default();
        // Columns named `x`, `y` and `z` alone take their sensor from the file's name or its folder's.
        let hints: Vec<_> = path_ids
            .remove("sensor")
            .as_deref()
            .into_iter()
            .chain(evidence.path.rsplit('/').take(2))
            .map(words)
            .collect();
        let hinted = description.sensor.or_else(|| hints.iter().find_map(|hint| sensor_of(hint).0));
        let foreign = hints.first().is_some_and(|hint| is_foreign(hint) && sensor_of(hint).0.is_none());
        let uncalibrated = hints.first().is_some_and(|hint| hint.iter().any(|word| word == "uncalibrated"));
        let (place, mut axes) = (path_ids.remove("position"), BTreeMap::<_, [Option<(usize, Option<Unit>)>; 3]>::new());
        for (column, role) in roles.iter().enumerate() {
            let Role::Axis { sensor, position, axis, unit } = role else { continue };
            let sensor = match (sensor, unit, hinted) {
                (Some(sensor), ..) => *sensor,
                (None, None, _) if foreign || (hinted.is_none() && layout == Layout::SensorLogger) => continue,
                (None, _, Some(Sensor::Gyro)) if uncalibrated => continue,
                (None, Some(Unit::Gyro(_)), _) | (None, None, Some(Sensor::Gyro)) => Sensor::Gyro,
                (None, ..) => hinted.filter(|&hinted| hinted != Sensor::Gyro).unwrap_or(Sensor::Acc),
            };
            if let Some((twin, _)) = axes.entry((place.clone().unwrap_or(position.clone()), sensor)).or_default()[*axis]
                .replace((column, *unit))
            {
                return Err(records.error(format!(
                    "{} and {} name the same axis; tell them apart with `data.columns`",
                    records.column_name(twin),
                    records.column_name(column)
                )));
            }
        }
        let mut triples = Vec::new();
        for ((position, sensor), found) in
            axes.into_iter().filter(|((_, sensor), _)| *sensor != Sensor::Gyro || options.gyro != Some(false))
        {
            let [Some(x), Some(y), Some(z)] = found else {
                let (lacking, beside) = (
                    found.iter().position(Option::is_none).unwrap_or(0),
                    found.iter().flatten().next().map_or(0, |axis| axis.0),
                );
                let (axis, beside) = (["x", "y", "z"][lacking], records.column_name(beside));
                return Err(records.error(format!(
                    "has {beside} but no {axis} axis to go with it; add the column, or name it in `data.columns`"
                )));
            };
            triples.push(Triple { sensor, position, columns: [x.0, y.0, z.0], units: [x.1, y.1, z.1] });
        }
        if triples.is_empty() {
            const REMEDY: &str =
                "name them in order, as in `data.columns = [\"time\", \"acc_x\", \"acc_y\", \"acc_z\"]`";
            return match records.header.as_slice() {
                [] if !roles.iter().any(|role| matches!(role, Role::Axis { .. })) => {
                    Err(records.error(format!("has {} columns and no header; {REMEDY}", records.width)))
                }
                header => Ok(Verdict::PassOver(
                    records.error(format!("has no acceleration among its columns {}; {REMEDY}, or for a table of features set `data.columns.subject` and `data.columns.label`", some_of(header))),
                )),
            };
        }
        if let Some(column) = records
            .column("sensor")
            .or(records.column("sensor_type"))
            .filter(|&c| records.sample.iter().any(|row| row.get(c) != records.sample[0].get(c)))
        {
            return Err(records.error(format!(
                "mixes sensors by row, as {} shows; give each sensor its own file or its own columns",
                records.column_name(column)
            )));
        }
        let clocks = roles.iter().enumerate().filter_map(|(column, role)| {
            if let Role::Clock { rank, unit } = role { Some((*rank, column, *unit)) } else { None }
        });
        let mut clocks: Vec<(u8, usize, Option<TimeUnit>)> = clocks.collect();
        clocks.sort_by_key(|clock| clock.0);
        let clocks: Vec<_> = clocks
            .into_iter()
            .filter(|clock| clock.0 != 3 || settings.rate_hz.is_none())
            .map(|(_, column, unit)| (column, unit))
            .collect();
        let message_of = |error| if let Error::Input { message, .. } = error { message } else { String::new() };
        let timebase = Timebase::choose(records, &clocks, &settings).map_err(message_of);
        if let (Ok(Timebase::Rows { rate_hz }), None, Some(_)) =
            (&timebase, nominal_rate_hz, options.fallback.as_ref().and_then(|fallback| fallback.rate_hz))
        {
            notes.push(Note {
                code: "settings-inherited",
                message: format!(
                    "{} has no clock, and is read at {rate_hz} Hz; set `data.rate_hz` if that is wrong",
                    records.shown()
                ),
            });
        }
        let mut id_columns =
            id_columns(&roles, |column| records.column_name(column)).map_err(|problem| records.error(problem))?;
        for (id, column) in id_columns.extract_if(.., |id, _| options.pattern.is_some() && path_ids.contains_key(*id)) {
            let message = format!(
                "{}: the {id} is taken from `data.pattern`, and not from {}",
                records.shown(),
                records.column_name(column)
            );
            notes.push(Note { code: "pattern-overrides-column", message });
        }
        let (stated_units, shown) = ((options.acc_unit, options.gyro_unit), records.shown().to_owned());
        Ok(Verdict::Use(Box::new(Self {
            layout,
            settings,
            triples,
            timebase,
            id_columns,
            path_ids,
            notes,
            nominal_rate_hz,
            stated_units,
            shown,
        })))
    }

    pub fn is_labelled(&self) -> bool {
        self.id_columns.contains_key("label")
            || self.path_ids.contains_key("label")
            || self.settings.labels_file.is_some()
    }

    pub fn error(&self, message: impl ToString) -> Error {
        input_error(&self.shown, message)
    }

    /// How a triple's cells become g or rad/s, and the name of the unit that they are in.
    pub fn conversions(&self, triple: &Triple) -> Result<([Conversion; 3], String), Error> {
        let s = &self.settings;
        let (key, choices, stated, implied, offset, scale) = match triple.sensor {
            Sensor::Gyro => (
                "gyro",
                "\"rad/s\" or \"deg/s\"",
                self.stated_units.1.map(Unit::Gyro),
                s.gyro_unit.map(Unit::Gyro),
                s.gyro_offset,
                s.gyro_scale,
            ),
            _ => (
                "acc",
                "\"g\", \"mg\" or \"m/s2\"",
                self.stated_units.0.map(Unit::Acc),
                s.acc_unit.map(Unit::Acc),
                s.acc_offset,
                s.acc_scale,
            ),
        };
        let sign = match (triple.sensor, s.acc_sign, self.layout) {
            (Sensor::Gyro, ..) => 1.0,
            (_, None, Layout::SensorLogger) => {
                return Err(self.error("has no Metadata.csv beside it, so the sign of gravity is unknown; set `data.acc_sign` to -1 for iOS or 1 for Android"));
            }
            (_, sign, _) => f64::from(sign.unwrap_or(1)),
        };
        let (mut conversions, mut unit_name) =
            ([Conversion { column: 0, offset: offset.unwrap_or(0.0), factor: 0.0 }; 3], String::new());
        for (conversion, (axis, flip)) in conversions.iter_mut().zip(s.axis_map().into_iter().flatten()) {
            let own = triple.units[axis];
            let (factor, name) = match own.or(implied) {
                Some(Unit::Acc(unit)) => ([1.0, 1e-3, 1.0 / STANDARD_GRAVITY][unit as usize], unit.to_string()),
                Some(Unit::Gyro(unit)) => {
                    ([1.0, 1f64.to_radians(), 1e-3f64.to_radians()][unit as usize], unit.to_string())
                }
                _ => {
                    return Err(self.error(format!(
                        "does not give the unit of its {key} columns; set `data.{key}_unit` to {choices}"
                    )));
                }
            };
            if own.zip(stated).is_some_and(|(own, stated)| own != stated) {
                return Err(self.error(format!("gives its unit as {name}, but `data.{key}_unit` says otherwise; remove the setting, and use `data.{key}_scale` if the header is wrong")));
            }
            (conversion.column, conversion.factor, unit_name) =
                (triple.columns[axis], factor * flip * sign * scale.unwrap_or(1.0), name);
        }
        Ok((conversions, unit_name))
    }
}
