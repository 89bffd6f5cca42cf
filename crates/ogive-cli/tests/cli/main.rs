//! The `ogive` command, run as a user runs it. All topics share one binary, because each binary is slow to link.

mod fill;
mod harness;

mod neural;
mod pictures;
mod places;
mod suggest;
mod tables;
