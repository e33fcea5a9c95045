//! Turns a decoder's panic into an error. Fuzzing shows that the Parquet library panics on some damaged files.

use crate::Error;
use crate::tree::unreadable;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static SHIELDED: Cell<bool> = const { Cell::new(false) };
}

pub fn shielded<T>(shown: &str, decode: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    static QUIETEN: Once = Once::new();
    // Every other panic still reaches the hook that was there.
    QUIETEN.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !SHIELDED.get() {
                earlier(panic);
            }
        }));
    });
    let outer = SHIELDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    SHIELDED.set(outer);
    outcome.unwrap_or_else(|_| Err(unreadable(shown, "its contents are inconsistent")))
}
