//! Writing Parquet, with a row group for each batch.

use std::borrow::Cow;
use std::io::{self, Seek, Write};
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::data_type::{BoolType, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use crate::formats::delimited::{Records, write_rows};
use crate::formats::grid::Rows;
use crate::formats::{Batches, batch_rows, overlapped};
use crate::{CellType, Cells, Column, Table, Texts, Values};

pub fn write(out: &mut (dyn Write + Send), batches: &mut Batches) -> io::Result<()> {
    let mut batches = batches.peekable();
    let Some(first) = batches.next().transpose()? else { return Ok(()) };
    let (header, mut types) = (first.select(&[]), first.cell_types());
    if first.is_typed() || batches.peek().is_none() {
        return write_typed(out, &header, &types, std::iter::once(Ok(first)).chain(batches));
    }
    // The schema comes first, and any row of a text file can change a column's type. So the rows wait.
    let (mut held, mut header) = (tempfile::tempfile()?, header);
    for table in std::iter::once(Ok(first)).chain(batches) {
        let table = table?;
        types = types.iter().zip(table.cell_types()).map(|(so_far, found)| so_far.widened(found)).collect();
        write_rows(&mut held, &table, b'\t', table.mark())?;
        header.decimal = table.decimal;
    }
    held.rewind()?;
    let (mut records, mut cells) = (Records::separated_by(b'\t', held), Texts::default());
    let mut next = || {
        let mut texts = vec![Texts::default(); types.len()];
        while texts[0].len() < batch_rows(types.len()) && records.next(&mut cells).map_err(io::Error::other)?.is_some()
        {
            texts.iter_mut().zip(cells.iter()).for_each(|(column, cell)| column.push(cell));
        }
        let named = |(like, cells): (&Column, Texts)| Column { name: like.name.clone(), cells: Cells::Text(cells) };
        let table = Table::new(header.source(), header.columns().iter().zip(texts).map(named).collect());
        let mut table = table.map_err(io::Error::other)?.with_options(&header.options);
        table.decimal = header.decimal;
        Ok((table.rows() > 0).then_some(Cow::Owned(table)))
    };
    write_typed(out, &header, &types, std::iter::from_fn(|| next().transpose()))
}

fn write_typed<'a>(
    out: &mut (dyn Write + Send),
    header: &Table,
    types: &[CellType],
    batches: impl Iterator<Item = io::Result<Cow<'a, Table>>>,
) -> io::Result<()> {
    let fields = header.columns().iter().zip(types).enumerate().map(|(at, (column, &cell_type))| {
        let name = if column.name.is_empty() { &format!("Unnamed: {at}") } else { &column.name };
        field(name, cell_type).map(Arc::new)
    });
    let schema = Type::group_type_builder("schema").with_fields(fields.collect::<Result<_, _>>()?).build()?;
    let mut properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
    // Measurements seldom repeat, so a dictionary of them costs time and saves nothing.
    for field in schema.get_fields().iter().filter(|field| field.get_physical_type() == Physical::DOUBLE) {
        properties = properties.set_column_dictionary_enabled(field.name().into(), false);
    }
    let mut file = SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties.build()))?;
    let write = |table: io::Result<Cow<Table>>| {
        let (table, mut group) = (table?, file.next_row_group()?);
        for (column, &cell_type) in types.iter().enumerate() {
            let mut writer = group.next_column()?.ok_or_else(|| io::Error::other("the schema lacks a column"))?;
            write_values(&mut writer, table.values(column, cell_type).map_err(io::Error::other)?, cell_type)?;
            writer.close()?;
        }
        Ok(group.close().map(drop)?)
    };
    overlapped(batches, write).collect::<io::Result<()>>()?;
    Ok(file.close().map(drop)?)
}

fn field(name: &str, cell_type: CellType) -> Result<Type, ParquetError> {
    let (physical, logical) = match cell_type {
        CellType::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        CellType::Blank | CellType::Number => (Physical::DOUBLE, None),
        CellType::Integer => (Physical::INT64, None),
        CellType::Flag => (Physical::BOOLEAN, None),
        CellType::Date => (Physical::INT32, Some(LogicalType::Date)),
        CellType::Time { zoned, fine } => (
            Physical::INT64,
            Some(LogicalType::timestamp(zoned, if fine { TimeUnit::NANOS } else { TimeUnit::MICROS })),
        ),
    };
    Type::primitive_type_builder(name, physical)
        .with_repetition(Repetition::OPTIONAL)
        .with_logical_type(logical)
        .build()
}

fn write_values(writer: &mut SerializedColumnWriter, values: Values, cell_type: CellType) -> Result<(), ParquetError> {
    fn put<T: DataType>(
        writer: &mut SerializedColumnWriter,
        values: impl IntoIterator<Item = Option<T::T>>,
    ) -> Result<(), ParquetError> {
        let mut levels = Vec::new();
        let present: Vec<_> =
            values.into_iter().inspect(|value| levels.push(i16::from(value.is_some()))).flatten().collect();
        writer.typed::<T>().write_batch(&present, Some(&levels), None).map(drop)
    }
    let narrowed = |wide: Vec<Option<i128>>, unit: i128| {
        let narrow = |value: Option<i128>| value.map(|value| i64::try_from(value / unit)).transpose();
        wide.into_iter().map(narrow).collect::<Result<Vec<_>, _>>()
    };
    match values {
        Values::Texts(texts) => {
            put::<ByteArrayType>(writer, texts.iter().map(|text| (!text.is_empty()).then(|| text.into())))
        }
        Values::Numbers(numbers) => {
            put::<DoubleType>(writer, numbers.into_iter().map(|value| (!value.is_nan()).then_some(value)))
        }
        Values::Integers(integers) => put::<Int64Type>(writer, narrowed(integers, 1)?),
        Values::Flags(flags) => put::<BoolType>(writer, flags),
        Values::Dates(days) => put::<Int32Type>(writer, days.into_iter().map(|day| Some(day? as i32))),
        Values::Times { nanoseconds, .. } => {
            let unit = if matches!(cell_type, CellType::Time { fine: true, .. }) { 1 } else { 1000 };
            put::<Int64Type>(writer, narrowed(nanoseconds, unit)?)
        }
    }
}
