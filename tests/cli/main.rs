//! Drives the `har` binary as a user would.

mod evaluation;
mod exports;
mod hapt_input;
mod mistakes;
mod prediction;
mod reading;
mod real_data;
mod stored_formats;
mod support;
