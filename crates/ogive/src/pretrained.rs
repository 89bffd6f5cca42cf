//! The models inside the library. `pretrained/rebuild.sh` trains them.

macro_rules! models {
    ($($name:literal),+) => {
        &[$(($name, include_bytes!(concat!("../pretrained/", $name, ".ogive")))),+]
    };
}

/// Each name, with its model file.
static MODELS: &[(&str, &[u8])] = models!("series", "convcnp-rbf", "convcnp-periodic", "convcnp-mnist", "photo");

pub fn names() -> Vec<&'static str> {
    MODELS.iter().map(|&(name, _)| name).collect()
}

pub fn find(name: &str) -> Option<&'static [u8]> {
    MODELS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, bytes)| bytes)
}
