//! Tables as Parquet.

use super::builder::{Block, Builder};
use super::{FORMAT, check_format};
use crate::output::write_error;
use crate::tree::unreadable;
use crate::{Error, Output, input_error};
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnPath, Type};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Values that are held for one row group: 64 MB.
const GROUP_VALUES: usize = 8 << 20;

/// How a cell that arrives as text is stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Stored {
    Text,
    Whole,
    Decimal,
}

pub struct Sink {
    kinds: Vec<Stored>,
    writer: SerializedFileWriter<Output>,
    path: PathBuf,
    texts: Vec<Vec<String>>,
    numbers: Vec<Vec<f64>>,
    group_rows: usize,
}

impl Sink {
    pub fn new(
        output: Output,
        path: &Path,
        texts: &[String],
        kinds: Vec<Stored>,
        features: &[String],
    ) -> Result<Self, Error> {
        let start = || {
            let mut properties = WriterProperties::builder()
                .set_dictionary_enabled(false)
                .set_statistics_enabled(EnabledStatistics::None)
                .set_offset_index_disabled(true);
            let mut fields = Vec::new();
            for (name, kind) in texts.iter().zip(&kinds) {
                let (physical, logical) = match kind {
                    Stored::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
                    Stored::Whole => (Physical::INT64, None),
                    Stored::Decimal => (Physical::DOUBLE, None),
                };
                fields.push(Arc::new(
                    Type::primitive_type_builder(name, physical)
                        .with_logical_type(logical)
                        .with_repetition(Repetition::OPTIONAL)
                        .build()?,
                ));
                // Only the ids repeat enough to be worth compressing.
                properties = properties.set_column_compression(ColumnPath::from(name.as_str()), Compression::SNAPPY);
            }
            for name in features {
                fields.push(Arc::new(
                    Type::primitive_type_builder(name, Physical::DOUBLE)
                        .with_repetition(Repetition::REQUIRED)
                        .build()?,
                ));
            }
            SerializedFileWriter::new(
                output,
                Arc::new(Type::group_type_builder("schema").with_fields(fields).build()?),
                Arc::new(properties.build()),
            )
        };
        let (writer, group_rows) =
            (start().map_err(|error| write_error(path, error))?, (GROUP_VALUES / (features.len() + 64)).max(1));
        let numbers = features.iter().map(|_| Vec::with_capacity(group_rows)).collect();
        Ok(Self { kinds, writer, path: path.to_owned(), texts: vec![Vec::new(); texts.len()], numbers, group_rows })
    }

    pub fn push(&mut self, texts: Vec<String>, values: impl Iterator<Item = f64>) -> Result<(), Error> {
        self.texts.iter_mut().zip(texts).for_each(|(column, text)| column.push(text));
        self.numbers.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
        if self.texts[0].len() < self.group_rows {
            Ok(())
        } else {
            self.write_group().map_err(|error| write_error(&self.path, error))
        }
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let (mut group, mut index) = (self.writer.next_row_group()?, 0);
        while let Some(mut column) = group.next_column()? {
            if let Some(texts) = self.texts.get_mut(index) {
                let (levels, known): (Vec<i16>, _) = (
                    texts.iter().map(|text| i16::from(!text.is_empty())).collect(),
                    texts.drain(..).filter(|text| !text.is_empty()),
                );
                match self.kinds[index] {
                    Stored::Whole => column.typed::<Int64Type>().write_batch(
                        &known.map(|text| text.parse().unwrap_or(i64::MAX)).collect::<Vec<_>>(),
                        Some(&levels),
                        None,
                    ),
                    Stored::Decimal => column.typed::<DoubleType>().write_batch(
                        &known.map(|text| text.parse().unwrap_or(f64::NAN)).collect::<Vec<_>>(),
                        Some(&levels),
                        None,
                    ),
                    Stored::Text => column.typed::<ByteArrayType>().write_batch(
                        &known.map(|text| ByteArray::from(text.into_bytes())).collect::<Vec<_>>(),
                        Some(&levels),
                        None,
                    ),
                }?;
            } else {
                let numbers = &mut self.numbers[index - self.texts.len()];
                column.typed::<DoubleType>().write_batch(numbers, None, None)?;
                numbers.clear();
            }
            column.close()?;
            index += 1;
        }
        group.close().map(drop)
    }

    pub fn finish(mut self, metadata: &str) -> Result<Output, Error> {
        self.writer.append_key_value_metadata(KeyValue::new("har_format".into(), FORMAT.to_string()));
        self.writer.append_key_value_metadata(KeyValue::new("har".into(), metadata.to_owned()));
        let flushed = if self.texts[0].is_empty() { Ok(()) } else { self.write_group() };
        flushed.and_then(|()| self.writer.into_inner()).map_err(|error| write_error(&self.path, error))
    }
}

/// Decoders of binary formats may panic on damage that they do not check for.
pub fn shielded<T>(shown: &str, decode: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(unreadable(shown, "its contents are inconsistent")))
}

pub fn open(path: &Path) -> Result<(SerializedFileReader<File>, Option<String>), Error> {
    let shown = path.display().to_string();
    let reader = shielded(&shown, || {
        File::open(path)
            .map_err(ParquetError::from)
            .and_then(SerializedFileReader::new)
            .map_err(|error| unreadable(&shown, error))
    })?;
    let pairs = reader.metadata().file_metadata().key_value_metadata().cloned().unwrap_or_default();
    let value = |key: &str| pairs.iter().find(|pair| pair.key == key).and_then(|pair| pair.value.clone());
    check_format(&shown, value("har_format"))?;
    Ok((reader, value("har")))
}

/// A whole column, with nulls in their places.
fn cells<T: DataType, Cell>(
    mut reader: ColumnReaderImpl<T>,
    convert: impl Fn(Option<&T::T>) -> Cell,
) -> Result<Vec<Cell>, ParquetError> {
    let (mut levels, mut values) = (Vec::new(), Vec::new());
    while reader.read_records(1 << 16, Some(&mut levels), None, &mut values)?.0 > 0 {}
    if levels.is_empty() {
        levels.resize(values.len(), 1);
    }
    let mut values = values.iter();
    Ok(levels.iter().map(|&level| convert(if level > 0 { values.next() } else { None })).collect())
}

fn block(reader: ColumnReader) -> Result<Block, ParquetError> {
    Ok(match reader {
        ColumnReader::DoubleColumnReader(reader) => {
            Block::Numbers(cells(reader, |value| value.copied().unwrap_or(f64::NAN))?)
        }
        ColumnReader::FloatColumnReader(reader) => {
            Block::Numbers(cells(reader, |value| value.map_or(f64::NAN, |&value| value.into()))?)
        }
        ColumnReader::BoolColumnReader(reader) => {
            Block::Integers(cells(reader, |value| value.map(|&value| value.into()))?)
        }
        ColumnReader::Int32ColumnReader(reader) => {
            Block::Integers(cells(reader, |value| value.map(|&value| value.into()))?)
        }
        ColumnReader::Int64ColumnReader(reader) => Block::Integers(cells(reader, |value| value.copied())?),
        ColumnReader::Int96ColumnReader(reader) => {
            Block::Integers(cells(reader, |value| value.map(|value| value.to_nanos()))?)
        }
        ColumnReader::ByteArrayColumnReader(reader) => Block::Texts(cells(reader, |value| {
            value.map(|v| crate::text::decode(v.data()).into_owned()).unwrap_or_default()
        })?),
        ColumnReader::FixedLenByteArrayColumnReader(reader) => Block::Texts(cells(reader, |value| {
            value.iter().flat_map(|v| v.data()).map(|byte| format!("{byte:02x}")).collect()
        })?),
    })
}

pub fn read(path: &Path, builder: &mut Builder) -> Result<Option<String>, Error> {
    let ((reader, metadata), shown) = (open(path)?, path.display().to_string());
    let columns = reader.metadata().file_metadata().schema_descr().columns();
    let flat: Vec<usize> = (0..columns.len())
        .filter(|&column| columns[column].path().parts().len() == 1 && columns[column].max_rep_level() == 0)
        .collect();
    if let Some(nested) = (0..columns.len()).find(|column| flat.binary_search(column).is_err()) {
        return Err(input_error(
            &shown,
            format!("column {} holds lists or records; give each value a column of its own", columns[nested].path()),
        ));
    }
    // Dates, decimals and half floats are stored as integers or bytes, but are not those numbers.
    let is_numeric = |column: usize| {
        let plain = matches!(columns[column].logical_type_ref(), None | Some(LogicalType::Integer { .. }));
        plain
            && !matches!(
                columns[column].physical_type(),
                Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY | Physical::INT96
            )
    };
    builder
        .columns(&columns.iter().map(|column| column.name().to_owned()).collect::<Vec<_>>(), is_numeric)
        .map_err(|problem| input_error(&shown, problem))?;
    let mut rows = 0;
    for index in 0..reader.num_row_groups() {
        let decode = || {
            reader.get_row_group(index).and_then(|group| {
                flat.iter().map(|&column| block(group.get_column_reader(column)?)).collect::<Result<Vec<_>, _>>()
            })
        };
        rows += builder.push_blocks(
            &shown,
            rows,
            &shielded(&shown, || decode().map_err(|error| unreadable(&shown, error)))?,
        )?;
    }
    Ok(metadata)
}
