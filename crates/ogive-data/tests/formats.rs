//! Files as people save them, in and out.

use std::io::Write;
use std::path::Path;

use ogive_data::{Axis, CellType, Error, Format, ReadOptions, Table, TableReader, Values, write_tables};

const CLEAN: &str = "site,date,level\n007,2024-02-28,1.5\n07,2024-02-29,\n7,2024-03-13,-1234.25\n";

fn parse(bytes: impl AsRef<[u8]>) -> Result<Table, Error> {
    Table::parse("in.csv", bytes.as_ref(), &ReadOptions::default())
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    parse(bytes).unwrap_err().to_string()
}

fn bytes_of(table: &Table, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    table.write(&mut bytes, format).unwrap();
    bytes
}

fn text_of(table: &Table) -> String {
    String::from_utf8(bytes_of(table, Format::Csv)).unwrap()
}

fn days(table: &Table) -> Vec<f64> {
    Axis::infer(table, "date").unwrap().encode(table).unwrap()
}

/// What a model would see.
fn meaning(table: &Table) -> String {
    let levels = table.numbers(table.find("level").unwrap()).unwrap();
    format!("{:?} {:?} {levels:?}", table.groups("site").unwrap(), days(table))
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

fn npy(descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

/// A xorshift generator, so that every run meets the same cases.
struct Random(u64);

impl Random {
    fn below(&mut self, count: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % count as u64) as usize
    }
}

#[test]
fn every_way_of_saving_gives_the_clean_result() {
    let clean = parse(CLEAN).unwrap();
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let variants: Vec<Vec<u8>> = vec![
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")).into(),
        CLEAN.replace('\n', "\r").trim_end().into(),
        utf16(&CLEAN.replace(',', "\t")),
        CLEAN.replace(',', ";").replace('.', ",").replace("1234", "1.234").into(),
        CLEAN.replace("-1234.25", "\"-1,234.25\"").into(),
        format!("Levels of the river\n\n{}\n,,\n,,\n", CLEAN.replace("\n7", "\n\n7")).into(),
        CLEAN.replace("site,date,level", "Site, DATE ,Level").replace(",\n", ",NA\n").into(),
        "site,date,level,\n007,28/02/2024,1.5,\n07,29/02/2024,NaN,\n7,13/03/2024,\u{2212}1234.25,\n".into(),
        CLEAN.replace("-1234.25", "(1234.25)").replace("1.5", "１．５").replace("007", "００７").into(),
        CLEAN.replace("-1234.25", "1234.25-").into(),
        gzip(CLEAN.as_bytes()),
        bytes_of(&clean, Format::Parquet),
        gzip(&bytes_of(&clean, Format::Parquet)),
        bytes_of(&clean, Format::Xlsx),
    ];
    for (at, variant) in variants.iter().enumerate() {
        assert_eq!(meaning(&parse(variant).unwrap()), meaning(&clean), "variant {at}");
    }
    assert_eq!(clean.groups("site").unwrap().names.len(), 3);
    assert_eq!(days(&clean), [0.0, 1.0, 14.0]);
}

#[test]
fn a_faulty_file_is_refused_with_its_cause_and_row() {
    assert!(refusal("a,b\r\n1,2\r\n\r\n3\r\n4,5\r\n").contains("row 4 has 1 cells"));
    assert!(refusal("a,b,a\n1,2,3\n").contains("two columns named 'a'"));
    assert!(refusal("a,b\n1,\"2\n3,4\n").contains("row 2 opens a quote"));
    assert!(refusal("a,b\nx,1\ny,2\nTotal,3\n").contains("row 4 starts with 'Total'"));
    assert!(refusal(b"a,b\n1,\xb0C\n").contains("row 2 is not UTF-8"));
    assert!(refusal("").contains("empty"));
    assert!(refusal(&gzip(CLEAN.as_bytes())[..40]).contains("cannot read in.csv"));
    let numbers = |cell: &str| parse(format!("a;b\n1;2\n3;{cell}\n")).unwrap().numbers(1).unwrap_err().to_string();
    for (cell, cause) in [("12kg", "not a number"), ("inf", "infinite"), ("1e999", "infinite"), ("1,234", "ambiguous")]
    {
        assert!(numbers(cell).contains("row 3, column 'b'") && numbers(cell).contains(cause), "{}", numbers(cell));
    }
    let options = ReadOptions { encoding: Some("windows-1252".into()), ..ReadOptions::default() };
    assert_eq!(text_of(&Table::parse("in.csv", b"a,b\n1,\xb0C\n", &options).unwrap()), "a,b\n1,°C\n");
}

#[test]
fn times_are_read_as_the_instants_that_they_name() {
    let hours = |cells: &str| {
        let table = parse(format!("date\n{}\n", cells.replace('|', "\n"))).unwrap();
        let days = Axis::infer(&table, "date").and_then(|axis| axis.encode(&table));
        days.map(|days| days.iter().map(|day| (day * 24.0).round()).collect::<Vec<_>>()).map_err(|e| e.to_string())
    };
    assert_eq!(hours("2024-01-01T00:00:00Z|2024-01-01T03:00:00+02:00").unwrap(), [0.0, 1.0]);
    assert_eq!(hours("2024-10-27T02:30:00+02:00|2024-10-27T02:30:00+01:00").unwrap(), [0.0, 1.0]);
    assert_eq!(hours("2024-03-31T01:30:00+01:00|2024-03-31T03:30:00+02:00").unwrap(), [0.0, 1.0]);
    assert!(hours("2024-01-01T00:00:00Z|2024-01-01T03:00:00").unwrap_err().contains("with and without a zone"));
    assert!(hours("03/04/2024|04/04/2024").unwrap_err().contains("ambiguous"));
    let stamps = parse("date\n1700000000000000001\n1700000000000000003\n").unwrap();
    assert_eq!(days(&stamps), [0.0, 2.0]);
}

#[test]
fn tables_past_a_limit_are_refused_before_they_are_held() {
    assert!(refusal("a,".repeat(60_000)).contains("limit is 50000"));
    assert!(refusal(gzip(&vec![b'a'; 17 << 20])).contains("limit of 16 MiB"));
    assert!(refusal(npy("'<f8'", false, "(90000000000, 3)", &[])).contains("limit of 200 million"));
}

#[test]
fn numpy_arrays_are_read_in_either_order_and_by_field() {
    let data: Vec<u8> = [1.0f32, 2.0, 3.0, 4.5].into_iter().flat_map(f32::to_be_bytes).collect();
    assert_eq!(text_of(&parse(npy("'>f4'", false, "(2, 2)", &data)).unwrap()), "0,1\n1,2\n3,4.5\n");
    assert_eq!(text_of(&parse(npy("'>f4'", true, "(2, 2)", &data)).unwrap()), "0,1\n1,3\n2,4.5\n");
    let records = npy("[('n', '<i2'), ('ok', '|b1')]", false, "(2,)", &[255, 255, 1, 7, 0, 0]);
    assert_eq!(text_of(&parse(records).unwrap()), "n,ok\n-1,true\n7,false\n");
    assert!(refusal(npy("'>f4'", false, "(3, 2)", &data)).contains("cut short"));
}

#[test]
fn what_is_written_reads_back() {
    let kinds: [&[&str]; 7] = [
        &["007", "7", "=1+1", "<b>&", "a,b", "say \"hi\"", "two\nlines", "ünï", "@SUM(A1)", ""],
        &["0", "-12", "9007199254740993", ""],
        &["0.1", "-1e-9", "123456.789", "3", ""],
        &["true", "false", ""],
        &["2024-02-29", "1899-12-31", "2030-01-01", ""],
        &["2024-02-29T12:30:00Z", "1970-01-01T00:00:00.000000001Z", ""],
        &["NA", "x"],
    ];
    let mut random = Random(1);
    for _ in 0..40 {
        let mut text = String::from("row,=a,b,c,d,e,f,g\n");
        for row in 0..1 + random.below(12) {
            let cells = kinds.map(|kind| format!("\"{}\"", kind[random.below(kind.len())].replace('"', "\"\"")));
            text += &format!("{row},{}\n", cells.join(","));
        }
        let table = parse(&text).unwrap();
        for format in [Format::Csv, Format::Tsv, Format::Parquet, Format::Xlsx] {
            assert_eq!(text_of(&parse(bytes_of(&table, format)).unwrap()), text_of(&table), "{format:?}");
        }
    }
}

#[test]
fn a_label_is_never_a_formula_in_a_workbook() {
    let workbook = bytes_of(&parse("label,n\n=1+1,2\n").unwrap(), Format::Xlsx);
    let mut archive = zip::ZipArchive::new(std::io::Cursor::new(workbook)).unwrap();
    let sheet = std::io::read_to_string(archive.by_name("xl/worksheets/sheet1.xml").unwrap()).unwrap();
    assert!(sheet.contains("<t>=1+1</t>") && sheet.contains("<v>2</v>") && !sheet.contains("<f>"), "{sheet}");
}

#[test]
fn batches_agree_with_the_whole_file_though_late_rows_change_its_meaning() {
    let folder = tempfile::tempdir().unwrap();
    let (input, options) = (folder.path().join("in.csv"), ReadOptions::default());
    // Only one row shows that days come first, and only the last that `code` is text and `size` a fraction.
    let date = |row| if row == 20_000 { "13/02/2024" } else { "01/02/2024" };
    let rows: String = (0..60_000).map(|row| format!("{},{row},{row}\n", date(row))).collect();
    std::fs::write(&input, format!("date,code,size\n{rows}02/03/2024,x,0.5\n")).unwrap();
    let whole = Table::read(&input, &options).unwrap();
    let axis = Axis::infer(&whole, "date").unwrap();
    let batches: Vec<Table> = TableReader::open(&input, &options).unwrap().map(Result::unwrap).collect();
    assert!(batches.len() > 2);
    assert_eq!(batches.iter().flat_map(|batch| axis.encode(batch).unwrap()).collect::<Vec<_>>(), days(&whole));

    for name in ["out.csv.gz", "out.parquet"] {
        let output = folder.path().join(name);
        write_tables(&output, TableReader::open(&input, &options).unwrap(), false).unwrap();
        let back = Table::read(&output, &options).unwrap();
        assert_eq!(back.cell_types(), [CellType::Date, CellType::Text, CellType::Number]);
        assert_eq!((days(&back), back.numbers(2).unwrap()), (days(&whole), whole.numbers(2).unwrap()));
    }
}

#[test]
fn typed_text_stays_text_and_an_unknown_extension_is_a_wrong_call() {
    let table =
        Table::of_values("frame", vec![("zip".into(), Values::Texts(["10115"].into_iter().collect()))]).unwrap();
    assert_eq!(parse(bytes_of(&table, Format::Parquet)).unwrap().cell_types(), [CellType::Text]);
    assert!(matches!(table.save(Path::new("out.doc")), Err(Error::Usage(_))));
}

#[test]
fn mangled_text_gives_a_table_or_an_error_and_never_a_panic() {
    let pieces =
        ["\"", ",", ";", "\t", "\n", "\r", ".", "/", "-", "é", "\u{2212}", " ", "9", "Z", "T", ":", "e", "#", "\0"];
    let mut random = Random(2);
    let mut tables = 0;
    for _ in 0..1500 {
        let mut bytes = CLEAN.as_bytes().to_vec();
        for _ in 0..1 + random.below(5) {
            let at = random.below(bytes.len());
            let end = bytes.len().min(at + random.below(4));
            bytes.splice(at..end, pieces[random.below(pieces.len())].bytes());
        }
        match parse(&bytes) {
            Ok(table) => {
                for column in table.columns() {
                    let encoded = Axis::infer(&table, &column.name).and_then(|axis| axis.encode(&table));
                    assert!(encoded.map_or(true, |values| values.len() == table.rows()));
                }
                assert_eq!(table.cell_types().len(), table.columns().len());
                tables += 1;
            }
            // The reader reports a caught panic as damage.
            Err(error) => assert!(!error.to_string().contains("damaged"), "{bytes:?}"),
        }
    }
    assert!(tables > 300);
}

#[test]
fn a_sentinel_is_found_in_single_precision() {
    let column = ogive_data::Column::numbers("y", vec![1.0, (-999.9f32).into(), -999.9]);
    let options = ReadOptions { missing: vec!["-999.9".into()], ..ReadOptions::default() };
    let values = Table::new("test", vec![column]).unwrap().with_options(&options).numbers(0).unwrap();
    assert_eq!(Vec::from_iter(values.iter().map(|value| value.is_nan())), [false, true, true]);
}
