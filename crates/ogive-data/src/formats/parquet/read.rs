//! Reading Parquet, column by column.

use std::fs::File;

use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::ColumnDescPtr;

use crate::formats::{Fault, Source, batch_rows};
use crate::{ReadOptions, Table, Texts, Values, limits};

pub struct Reader {
    name: String,
    options: ReadOptions,
    file: SerializedFileReader<File>,
    columns: Vec<ColumnDescPtr>,
    /// The open row group: a reader for each column, and the rows that it has left.
    readers: Vec<ColumnReader>,
    left: usize,
    next_group: usize,
    done: u64,
}

impl Reader {
    pub fn new(name: &str, file: File, options: &ReadOptions) -> Result<Self, Fault> {
        let file = SerializedFileReader::new(file)?;
        let columns = file.metadata().file_metadata().schema_descr().columns().to_vec();
        limits::check(0, columns.len(), 0)?;
        if let Some(nested) = columns.iter().find(|column| column.max_rep_level() > 0) {
            let name = &nested.path().parts()[0];
            return Err(format!("column '{name}' holds lists or maps. Drop it, or spread it over columns").into());
        }
        let (name, options) = (name.to_owned(), options.clone());
        Ok(Self { name, options, file, columns, readers: Vec::new(), left: 0, next_group: 0, done: 0 })
    }

    /// The next rows of one row group.
    fn chunk(&mut self) -> Result<Table, Fault> {
        while self.left == 0 && self.next_group < self.file.num_row_groups() {
            let group = self.file.get_row_group(self.next_group)?;
            self.left = usize::try_from(group.metadata().num_rows())?;
            let open = (0..self.columns.len()).filter(|_| self.left > 0).map(|at| group.get_column_reader(at));
            self.readers = open.collect::<Result<_, _>>()?;
            self.next_group += 1;
        }
        let rows = self.left.min(batch_rows(self.columns.len()));
        let mut columns = Vec::new();
        for (at, column) in self.columns.iter().enumerate() {
            let found = match self.readers.get_mut(at) {
                Some(reader) => values(reader, column, rows)?,
                None => Values::Texts(Texts::default()),
            };
            columns.push((column.path().string(), found));
        }
        let table = Table::of_values(&self.name, columns)?.with_options(&self.options).after_rows(self.done);
        (self.left, self.done) = (self.left - rows, self.done + rows as u64);
        Ok(table)
    }
}

impl Source for Reader {
    fn batch(&mut self, whole: bool) -> Result<Table, Fault> {
        if !whole {
            return self.chunk();
        }
        let groups = self.file.metadata().row_groups().iter();
        let rows = groups.clone().fold(0u64, |sum, group| sum.saturating_add(group.num_rows() as u64));
        let bytes = groups.fold(0u64, |sum, group| sum.saturating_add(group.total_byte_size() as u64));
        limits::check(rows, self.columns.len(), bytes)?;
        let mut table = self.chunk()?;
        loop {
            match self.chunk()? {
                more if more.rows() == 0 => return Ok(table),
                more => table.append(&more),
            }
            limits::check(0, 0, table.text_bytes())?;
        }
    }
}

/// The next values, with None for nulls.
fn read<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    column: &ColumnDescPtr,
    rows: usize,
) -> Result<impl Iterator<Item = Option<T::T>> + use<T>, Fault> {
    let (mut levels, mut present, top) = (Vec::new(), Vec::new(), column.max_def_level());
    if rows > 0 && reader.read_records(rows, Some(&mut levels), None, &mut present)?.0 < rows {
        return Err(format!("column '{}' is cut short", column.name()).into());
    }
    let mut present = present.into_iter();
    Ok((0..rows).map(move |row| if top == 0 || levels[row] == top { present.next() } else { None }))
}

fn values(reader: &mut ColumnReader, column: &ColumnDescPtr, rows: usize) -> Result<Values, Fault> {
    let number = |value: Option<f64>| value.unwrap_or(f64::NAN);
    Ok(match reader {
        ColumnReader::BoolColumnReader(reader) => Values::Flags(read(reader, column, rows)?.collect()),
        ColumnReader::FloatColumnReader(reader) => {
            Values::Numbers(read(reader, column, rows)?.map(|value| number(value.map(f64::from))).collect())
        }
        ColumnReader::DoubleColumnReader(reader) => Values::Numbers(read(reader, column, rows)?.map(number).collect()),
        ColumnReader::Int32ColumnReader(reader) => {
            integers(read(reader, column, rows)?.map(|value| value.map(i64::from)).collect(), column)
        }
        ColumnReader::Int64ColumnReader(reader) => integers(read(reader, column, rows)?.collect(), column),
        ColumnReader::Int96ColumnReader(reader) => {
            let nanoseconds = read(reader, column, rows)?.map(|time| {
                let time = time?;
                let fraction = (u64::from(time.data()[1]) << 32 | u64::from(time.data()[0])) % 1_000_000_000;
                Some(i128::from(time.to_seconds()) * 1_000_000_000 + i128::from(fraction))
            });
            Values::Times { nanoseconds: nanoseconds.collect(), zoned: false }
        }
        ColumnReader::ByteArrayColumnReader(reader) => byte_strings(read(reader, column, rows)?, column)?,
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            byte_strings(read(reader, column, rows)?.map(|value| value.map(ByteArray::from)), column)?
        }
    })
}

/// What stored integers stand for.
fn integers(stored: Vec<Option<i64>>, column: &ColumnDescPtr) -> Values {
    let scaled = |unit: i128| stored.iter().map(|value| Some(i128::from((*value)?) * unit)).collect();
    let unsigned = |mask: u64| stored.iter().map(|value| Some(i128::from((*value)? as u64 & mask))).collect();
    let spelled =
        |spell: &dyn Fn(i64) -> String| stored.iter().map(|value| value.map(spell).unwrap_or_default()).collect();
    let clock = |unit: i64| {
        let since = |ticks: i64| jiff::SignedDuration::from_nanos(ticks.saturating_mul(unit));
        Values::Texts(spelled(&|ticks| jiff::civil::Time::midnight().wrapping_add(since(ticks)).to_string()))
    };
    let nanoseconds_in = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => 1_000_000,
        TimeUnit::MICROS => 1_000,
        TimeUnit::NANOS => 1,
    };
    match (column.logical_type_ref(), column.converted_type()) {
        (Some(LogicalType::Timestamp(time)), _) => {
            let nanoseconds = scaled(i128::from(nanoseconds_in(&time.unit)));
            Values::Times { nanoseconds, zoned: time.is_adjusted_to_u_t_c }
        }
        (Some(LogicalType::Time(time)), _) => clock(nanoseconds_in(&time.unit)),
        (_, ConvertedType::TIMESTAMP_MILLIS) => Values::Times { nanoseconds: scaled(1_000_000), zoned: true },
        (_, ConvertedType::TIMESTAMP_MICROS) => Values::Times { nanoseconds: scaled(1_000), zoned: true },
        (_, ConvertedType::DATE) => Values::Dates(stored),
        (_, ConvertedType::DECIMAL) => {
            let value = |digits: i64| format!("{digits}e{}", -column.type_scale()).parse().ok();
            Values::Numbers(stored.iter().map(|digits| digits.and_then(value).unwrap_or(f64::NAN)).collect())
        }
        (_, ConvertedType::UINT_32) => Values::Integers(unsigned(u32::MAX.into())),
        (_, ConvertedType::UINT_64) => Values::Integers(unsigned(u64::MAX)),
        _ => Values::Integers(scaled(1)),
    }
}

/// Text, wide decimals and half floats. Other bytes are spelled in hexadecimal.
fn byte_strings(stored: impl Iterator<Item = Option<ByteArray>>, column: &ColumnDescPtr) -> Result<Values, Fault> {
    let is_number =
        column.converted_type() == ConvertedType::DECIMAL || column.logical_type_ref() == Some(&LogicalType::Float16);
    if is_number {
        let value = |bytes: Option<ByteArray>| match bytes.map(|bytes| Field::convert_byte_array(column, bytes)) {
            None => Ok::<_, Fault>(f64::NAN),
            Some(Ok(Field::Float16(half))) => Ok(half.into()),
            Some(decimal) => Ok(decimal?.to_string().parse()?),
        };
        return stored.map(value).collect::<Result<_, _>>().map(Values::Numbers);
    }
    let mut texts = Texts::default();
    for bytes in stored {
        let bytes = bytes.as_ref().map_or(&[][..], ByteArray::data);
        match std::str::from_utf8(bytes) {
            Ok(text) if column.logical_type_ref() != Some(&LogicalType::Uuid) || text.is_empty() => texts.push(text),
            _ => texts.push(&bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>()),
        }
        limits::check(0, 0, texts.bytes() as u64)?;
    }
    Ok(Values::Texts(texts))
}
