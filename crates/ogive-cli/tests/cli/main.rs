//! The `ogive` command, run as a user runs it. All topics share one binary, because each binary is slow to link.

mod harness;

mod neural;
mod pictures;
mod places;
mod tables;
