//! The `ogive` command, run as a user runs it. All topics share one binary, because each binary is slow to link.

mod harness;
mod learners;

mod devices;
mod evidence;
mod fill;
mod model_files;
mod neural;
mod numbers;
mod pictures;
mod places;
mod queries;
mod running;
mod series;
mod stored;
mod suggest;
mod tables;
mod targets;
mod times;
