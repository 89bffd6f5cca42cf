//! How columns become the arrays that models take.

mod axis;
mod clock_change;
mod feature;
mod globe;
mod groups;
mod new_rows;
mod schema;
mod unplaced;

pub use axis::{Axis, Step};
pub use feature::Feature;
pub use new_rows::add_rows;
pub use schema::{Roles, Schema};
pub use unplaced::Unplaced;
