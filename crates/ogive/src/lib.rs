mod error; mod gp; mod linalg; mod minimise; mod model_file; mod monitor; mod network; mod ops; mod predictive; mod process; mod random; mod statistics; mod training;
pub use error::{Error, Result};
pub use monitor::{Monitor, Silent};
pub use predictive::{Predictive};
pub use process::{Posterior, Process};
