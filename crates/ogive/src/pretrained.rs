//! The model files inside the library.

const FILES: &[(&str, &[u8])] = &[("series", include_bytes!("../pretrained/series.ogive"))];

pub(crate) fn bytes(name: &str) -> Option<&'static [u8]> {
    FILES.iter().find(|(known, _)| *known == name).map(|(_, bytes)| *bytes)
}
