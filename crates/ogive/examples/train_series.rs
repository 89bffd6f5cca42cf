//! Rebuilds the pretrained `series` model.
//!
//! cargo run --release --example train_series -- STEPS crates/ogive/pretrained/series.ogive

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, steps, path] = &Vec::from_iter(std::env::args())[..] else {
        return Err("give the number of steps, and the file to write".into());
    };
    Ok(ogive::jobs::train_series(steps.parse()?, 0, &ogive::Silent)?.save(path.as_ref())?)
}
