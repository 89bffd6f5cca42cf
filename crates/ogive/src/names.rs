//! Choices that users make by name.

/// Declares an enum with a name for each variant. An unknown name gets an error that lists the known ones.
macro_rules! named {
    ($(#[$meta:meta])* $visibility:vis enum $type:ident ($noun:literal) {
        $($(#[$variant_meta:meta])* $variant:ident = $name:literal,)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        $visibility enum $type {
            $($(#[$variant_meta])* #[serde(rename = $name)] $variant,)+
        }

        impl $type {
            /// Every name.
            pub const NAMES: &[&str] = &[$($name),+];
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                out.pad(Self::NAMES[*self as usize])
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(name: &str) -> $crate::Result<Self> {
                match name.trim().to_lowercase().as_str() {
                    $($name => Ok(Self::$variant),)+
                    _ => Err($crate::Error::Usage(format!(
                        "there is no {} '{name}'. Choose from {}", $noun, Self::NAMES.join(", ")
                    ))),
                }
            }
        }
    };
}
pub(crate) use named;
