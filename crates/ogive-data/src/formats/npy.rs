//! NumPy arrays: a vector, a matrix whose columns are named `0`, `1` and so on, or records with named fields.

use std::io::Read;

use npyz::{DType, Deserialize, NpyHeader, Order, TypeChar, TypeRead};

use super::{Fault, Source, batch_rows};
use crate::{ReadOptions, Table, Values, limits};

pub struct Reader {
    name: String,
    options: ReadOptions,
    bytes: Box<dyn Read>,
    /// Each column's name, type and size in bytes.
    fields: Vec<(String, DType, usize)>,
    by_column: bool,
    rows: u64,
    done: u64,
}

impl Reader {
    pub fn new(name: &str, mut bytes: Box<dyn Read>, options: &ReadOptions) -> Result<Self, Fault> {
        let header = NpyHeader::from_reader(&mut bytes)?;
        let numbered = |count: u64| {
            limits::check(0, usize::try_from(count)?, 0)?;
            Ok::<_, Fault>((0..count).map(|column| (column.to_string(), header.dtype())).collect())
        };
        let (rows, fields): (u64, Vec<(String, DType)>) = match (header.shape(), header.dtype()) {
            (&[rows], DType::Record(fields)) => (rows, fields.into_iter().map(|at| (at.name, at.dtype)).collect()),
            (&[rows], _) => (rows, numbered(1)?),
            (&[rows, columns], _) => (rows, numbered(columns)?),
            (shape, _) => return Err(format!("a table has one or two dimensions, not the shape {shape:?}").into()),
        };
        let sized = |(name, dtype): (String, DType)| match dtype.num_bytes() {
            Some(size @ 1..=limits::MOST_ROW_BYTES) => Ok((name, dtype, size)),
            _ => Err(unsupported(&name, &dtype)),
        };
        let fields = fields.into_iter().map(sized).collect::<Result<_, _>>()?;
        let by_column = header.order() == Order::Fortran && header.shape().len() == 2;
        Ok(Self { name: name.to_owned(), options: options.clone(), bytes, fields, by_column, rows, done: 0 })
    }
}

impl Source for Reader {
    fn batch(&mut self, whole: bool) -> Result<Table, Fault> {
        let left = if self.fields.is_empty() { 0 } else { self.rows - self.done };
        let rows = if whole || self.by_column { left } else { left.min(batch_rows(self.fields.len()) as u64) };
        let row_size: usize = self.fields.iter().map(|(.., size)| size).sum();
        let wanted = rows.saturating_mul(row_size as u64);
        limits::check(rows, self.fields.len(), wanted)?;
        let mut bytes = Vec::new();
        if (self.bytes.by_ref().take(wanted).read_to_end(&mut bytes)? as u64) < wanted {
            return Err("the array is cut short".into());
        }
        let (rows, mut offset, mut columns) = (rows as usize, 0, Vec::new());
        for (name, dtype, size) in &self.fields {
            let (start, stride) = if self.by_column { (offset * rows, *size) } else { (offset, row_size) };
            let slots = (0..rows).map(|row| &bytes[start + row * stride..][..*size]);
            columns.push((name.clone(), values(dtype, slots).ok_or_else(|| unsupported(name, dtype))?));
            offset += size;
        }
        let table = Table::of_values(&self.name, columns)?.with_options(&self.options).after_rows(self.done);
        self.done += rows as u64;
        Ok(table)
    }
}

fn unsupported(name: &str, dtype: &DType) -> Fault {
    format!("column '{name}' has the type {}. Use numbers, booleans or text, or save as Parquet", dtype.descr()).into()
}

fn values<'a>(dtype: &DType, slots: impl Iterator<Item = &'a [u8]>) -> Option<Values> {
    fn read<'a, T: Deserialize, U>(
        dtype: &DType,
        slots: impl Iterator<Item = &'a [u8]>,
        widen: impl Fn(T) -> U,
    ) -> Option<Vec<U>> {
        let reader = T::reader(dtype).ok()?;
        slots.map(|slot| reader.read_one(slot).ok().map(&widen)).collect()
    }
    fn integers<'a, T: Deserialize + Into<i128>>(
        dtype: &DType,
        slots: impl Iterator<Item = &'a [u8]>,
    ) -> Option<Values> {
        read(dtype, slots, |value: T| Some(value.into())).map(Values::Integers)
    }
    let DType::Plain(scalar) = dtype else { return None };
    match (scalar.type_char(), scalar.size_field()) {
        (TypeChar::Float, 8) => read(dtype, slots, |value: f64| value).map(Values::Numbers),
        (TypeChar::Float, 4) => read::<f32, _>(dtype, slots, f64::from).map(Values::Numbers),
        (TypeChar::Int, 1) => integers::<i8>(dtype, slots),
        (TypeChar::Int, 2) => integers::<i16>(dtype, slots),
        (TypeChar::Int, 4) => integers::<i32>(dtype, slots),
        (TypeChar::Int, 8) => integers::<i64>(dtype, slots),
        (TypeChar::Uint, 1) => integers::<u8>(dtype, slots),
        (TypeChar::Uint, 2) => integers::<u16>(dtype, slots),
        (TypeChar::Uint, 4) => integers::<u32>(dtype, slots),
        (TypeChar::Uint, 8) => integers::<u64>(dtype, slots),
        (TypeChar::Bool, _) => read::<bool, _>(dtype, slots, Some).map(Values::Flags),
        (TypeChar::UnicodeStr | TypeChar::ByteStr, _) => {
            Some(Values::Texts(read(dtype, slots, |text: String| text)?.into_iter().collect()))
        }
        _ => None,
    }
}
