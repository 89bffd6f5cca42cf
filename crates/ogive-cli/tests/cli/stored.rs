//! Models that earlier releases saved must still open, and predict what they did, on every vector width.

use std::path::{Path, PathBuf};

use ogive::data::Image;

use crate::harness::{Folder, Printed};

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored");

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path())
}

fn assert_near(found: Vec<f64>, expected: Vec<f64>, tolerance: f64, what: &str) {
    let is_near = found.len() == expected.len() && found.iter().zip(&expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(is_near, "{what}: {found:?} was {expected:?}");
}

#[test]
fn every_stored_model_repeats_its_predictions() {
    let folder = Folder::new();
    for name in ["seen.csv", "wanted.csv", "picture.png", "mask.png"] {
        folder.write(name, std::fs::read(Path::new(STORED).join(name)).unwrap());
    }
    let files = entries(Path::new(STORED)).flat_map(|format| entries(&format));
    let models: Vec<_> = files.filter(|path| path.extension().is_some_and(|ending| ending == "ogive")).collect();
    assert!(models.len() >= 35);
    for (model, width) in models.iter().flat_map(|model| ["", "avx2", "portable"].map(|width| (model, width))) {
        let (name, what) = (model.file_name().unwrap().to_string_lossy(), format!("{} {width}", model.display()));
        folder.write("m.ogive", std::fs::read(model).unwrap());
        let run = |call: &str| {
            let output = folder.command(call).env("OGIVE_SIMD", width).output().unwrap();
            assert!(output.status.success(), "{what}: {}", String::from_utf8_lossy(&output.stderr));
            output.stdout
        };
        if name.starts_with("images-") {
            run("inpaint picture.png --mask mask.png --model m.ogive -o out.png");
            let levels =
                |path: &Path| Image::read(path).unwrap().samples().iter().map(|&at| f64::from(at / 257)).collect();
            assert_near(levels(&folder.path("out.png")), levels(&model.with_extension("png")), 1.0, &what);
            continue;
        }
        let context = if name.starts_with("fit-") { "" } else { "--context seen.csv" };
        let [found, expected] = [
            run(&format!("predict m.ogive wanted.csv {context}")),
            std::fs::read(model.with_extension("csv")).unwrap(),
        ]
        .map(|bytes| Printed { stdout: String::from_utf8(bytes).unwrap(), stderr: String::new() });
        for column in ["y_mean", "y_std", "y_q05", "y_q50", "y_q95"] {
            assert_near(found.numbers(column), expected.numbers(column), 2e-3, &what);
        }
    }
}
