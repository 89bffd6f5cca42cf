//! `inpaint`, `upscale`, and training and scoring on pictures.

use ogive::data::Image;

use crate::harness::{Folder, Noise};

impl Folder {
    /// `value` takes a row, a column and a band, and gives 0 to 1.
    fn draw(
        &self,
        name: &str,
        size: [usize; 2],
        bands: usize,
        deep: bool,
        value: impl Fn(usize, usize, usize) -> f32,
    ) -> Image {
        let mut image = Image::new(size, bands, vec![0; size[0] * size[1] * bands], deep).unwrap();
        for (pixel, band) in (0..size[0] * size[1]).flat_map(|pixel| (0..bands).map(move |band| (pixel, band))) {
            image.set(pixel, band, value(pixel / size[1], pixel % size[1], band));
        }
        image.save(&self.path(name)).unwrap();
        image
    }

    fn mask(&self, size: [usize; 2], masked: impl Fn(usize, usize) -> bool) -> Image {
        self.draw("mask.png", size, 1, false, |row, col, _| f32::from(masked(row, col)))
    }

    fn picture(&self, name: &str) -> Image {
        Image::read(&self.path(name)).unwrap()
    }
}

fn ramp(row: usize, col: usize, band: usize) -> f32 {
    0.1 + (row + col) as f32 / 150.0 + band as f32 / 20.0
}

#[test]
fn every_model_trains_on_pictures_and_repairs_them() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("set")).unwrap();
    folder.draw("set/a.png", [12, 9], 3, false, ramp);
    folder.draw("set/b.jpg", [20, 20], 1, false, ramp);
    let (image, mask) = (folder.draw("in.png", [8, 8], 3, false, ramp), folder.mask([8, 8], |row, _| row > 5));
    for model in ["cnp", "attncnp", "convcnp"] {
        folder.run(&format!("train --images set --size 8 --model {model} --steps 2 -o m"));
        for how in ["", "--joint"] {
            let scores = folder.run(&format!("evaluate m --images set --size 8 --json {how}")).json();
            assert!(scores["n"] == 2 * 8 * 8 * 3 && scores["task_log_likelihood"].is_f64(), "{scores}");
        }
        folder.run("inpaint in.png --mask mask.png --model m --samples 2 -o out.png");
        let results = ["out.png", "out-0.png", "out-1.png"].map(|name| folder.picture(name));
        assert_ne!(results[1], results[2]);
        for result in results {
            assert!((0..64 * 3).all(|at| mask.value(at / 3, 0) == 1.0 || result.samples()[at] == image.samples()[at]));
        }
    }
}

#[test]
fn bad_pictures_and_models_of_the_wrong_kind_are_refused() {
    let folder = Folder::new();
    folder.draw("in.png", [8, 6], 4, false, ramp);
    folder.mask([6, 8], |_, _| true);
    folder.write("text.png", "no picture").write("cut.png", &folder.read("in.png")[..60]).write("t.csv", "x\n1\n");
    std::fs::create_dir(folder.path("empty")).unwrap();
    folder.run("train --images in.png --steps 1 -o pictures");
    folder.run("train --prior rbf --steps 1 -o series");
    let upscale = |image: &str, rest: &str| format!("upscale {image} --model pictures --factor {rest}");
    folder.refuses(
        "inpaint in.png --mask mask.png --model pictures -o out.png",
        1,
        &["mask has 8 by 6", "picture has 6 by 8"],
    );
    folder.refuses(&upscale("text.png", "2 -o out.png"), 1, &["text.png"]);
    folder.refuses(&upscale("cut.png", "2 -o out.png"), 1, &["cut.png", "damaged or cut short"]);
    folder.refuses(&upscale("in.png", "2 -o out.jpg"), 2, &["transparency"]);
    folder.refuses(&upscale("in.png", "9 -o out.png"), 2, &["--factor must be from 2 to 8"]);
    folder.refuses("train --images empty -o m", 1, &["no PNG or JPEG pictures"]);
    folder.refuses("upscale in.png --factor 2 --model series -o out.png", 1, &["not pictures"]);
    folder.refuses("predict pictures t.csv", 1, &["pictures, not tables"]);
    folder.refuses("evaluate pictures --prior rbf", 1, &["one x and one y"]);
}

fn worst_error(found: &Image, truth: &Image) -> f32 {
    assert_eq!((found.size(), found.bands()), (truth.size(), truth.bands()));
    found.samples().iter().zip(truth.samples()).map(|(a, b)| f32::from(a.abs_diff(*b)) / 65535.0).fold(0.0, f32::max)
}

#[test]
fn odd_sizes_and_sixteen_bits_are_kept_and_an_empty_mask_changes_nothing() {
    let folder = Folder::new();
    for (size, bands, deep) in [([37, 53], 3, true), ([37, 53], 1, false), ([1, 1], 2, true)] {
        let image = folder.draw("in.png", size, bands, deep, ramp);
        folder.mask(size, |_, _| false);
        folder.run("inpaint in.png --mask mask.png -o out.png");
        assert_eq!(folder.picture("out.png"), image);

        folder.mask(size, |row, col| row % 3 == 1 || col % 5 == 2);
        folder.run("inpaint in.png --mask mask.png -o out.png");
        // Only the last corner may be further off: it is masked, and has neighbours on one side only.
        let (mut mended, corner) = (folder.picture("out.png"), size[0] * size[1] - 1);
        assert!(worst_error(&mended, &image) < 0.05);
        (0..bands).for_each(|band| mended.set(corner, band, image.value(corner, band)));
        assert!(worst_error(&mended, &image) < 0.03);

        folder.run("upscale in.png --factor 3 -o out.png");
        let large = folder.picture("out.png");
        assert_eq!((large.size(), large.bands(), large.has_sixteen_bits()), (size.map(|side| 3 * side), bands, deep));
        assert_eq!(large.samples().iter().any(|sample| sample % 257 != 0), deep);
        let block: f32 = (0..9).map(|at| large.value(at / 3 * 3 * size[1] + at % 3, 0)).sum();
        assert!((block / 9.0 - image.value(0, 0)).abs() < 0.003);
    }
}

#[test]
fn alpha_is_kept_and_hidden_colour_leaves_no_fringe() {
    let folder = Folder::new();
    // Grey fades out, and green hides under the transparent part.
    let value = |_, col: usize, band| match (band, col) {
        (3, _) => (12.0 - col as f32) / 4.0,
        (_, ..12) => 0.6,
        _ => f32::from(band == 1),
    };
    let image = folder.draw("in.png", [16, 16], 4, false, value);
    folder.mask([16, 16], |row, col| row == 8 && col < 12);
    folder.run("inpaint in.png --mask mask.png -o mended.png");
    folder.run("upscale in.png --factor 2 -o large.png");
    let (mended, large) = (folder.picture("mended.png"), folder.picture("large.png"));
    assert!((0..256).all(|pixel| mended.opacity(pixel) == image.opacity(pixel)) && worst_error(&mended, &image) < 0.02);
    for pixel in (0..1024).filter(|&pixel| large.opacity(pixel) > 0.0) {
        assert!((0..3).all(|band| (large.value(pixel, band) - 0.6).abs() < 0.04), "pixel {pixel}");
    }
}

#[test]
fn a_turned_jpeg_comes_out_upright_with_its_mask() {
    let folder = Folder::new();
    folder.draw("in.jpg", [16, 32], 1, false, |_, col, _| if col < 16 { 0.9 } else { 0.1 });
    // An EXIF segment whose one entry is orientation 6: the stored left is the top.
    let exif = b"\xff\xe1\0\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let plain = folder.read("in.jpg");
    folder.write("in.jpg", [&plain[..2], exif, &plain[2..]].concat());
    let upright = folder.draw("upright.png", [32, 16], 1, false, |row, _, _| if row < 16 { 0.9 } else { 0.1 });
    folder.mask([32, 16], |row, col| (row, col) == (5, 3));
    folder.run("inpaint in.jpg --mask mask.png -o out.png");
    assert!(worst_error(&folder.picture("out.png"), &upright) < 0.03);
}

#[test]
fn a_hole_wider_than_the_reach_takes_its_surroundings_and_is_marked_unsure() {
    let folder = Folder::new();
    let image = folder.draw("in.png", [200, 200], 3, false, |_, _, band| [0.9, 0.2, 0.1][band]);
    folder.mask([200, 200], |row, col| row.abs_diff(100).max(col.abs_diff(100)) < 90);
    folder.run("inpaint in.png --mask mask.png --uncertainty doubt.png -o out.png");
    let error = worst_error(&folder.picture("out.png"), &image);
    assert!(error < 0.15, "{error}");
    let doubt = folder.picture("doubt.png");
    assert!(doubt.value(0, 0) == 0.0 && doubt.value(100 * 200 + 100, 0) > doubt.value(100 * 200 + 11, 0));
}

#[test]
fn a_faint_picture_is_repaired_as_well_as_a_bold_one() {
    let (folder, mut noise) = (Folder::new(), Noise(5));
    let level = |at: usize| 0.5 + 0.5 * ((at / 40) as f64 / 3.0).sin() * ((at % 40) as f64 / 4.0).cos();
    let mask = Vec::from_iter((0..1600).map(|_| u16::MAX * u16::from(noise.uniform() < 0.7)));
    Image::new([40, 40], 1, mask.clone(), false).unwrap().save(&folder.path("mask.png")).unwrap();
    let [bold, faint] = [(0.0, 65_000.0), (30_000.0, 1000.0)].map(|(floor, span)| {
        let values = (0..1600).map(|at| (floor + span * level(at)) as u16).collect();
        Image::new([40, 40], 1, values, true).unwrap().save(&folder.path("in.png")).unwrap();
        folder.run("inpaint in.png --mask mask.png -o out.png");
        let mended = Image::read(&folder.path("out.png")).unwrap();
        (0..1600).map(|at| ((f64::from(mended.samples()[at]) - floor) / span - level(at)).abs()).sum::<f64>()
    });
    assert!(faint < 1.3 * bold, "{faint} for {bold}");

    Image::new([40, 40], 1, mask.iter().map(|white| white / 255).collect(), false)
        .unwrap()
        .save(&folder.path("mask.png"))
        .unwrap();
    folder.refuses("inpaint in.png --mask mask.png -o out.png", 1, &["marks nothing"]);
}
