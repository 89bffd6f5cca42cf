//! `inpaint`, `upscale`, and training and scoring on pictures.

use ogive::data::Image;

use crate::harness::Folder;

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
