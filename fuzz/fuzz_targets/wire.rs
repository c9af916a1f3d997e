//! A line is refused with a short error, or is a message that survives being sent on.
#![no_main]

use pct_core::wire::{Request, Response, decode, encode};

libfuzzer_sys::fuzz_target!(|line: &[u8]| {
    match decode::<Request>(line) {
        Ok(request) => assert_eq!(decode(&encode(&request)), Ok(request)),
        Err(error) => assert!(error.message.len() < 1000),
    }
    if let Ok(response) = decode::<Response>(line) {
        if let Response::Screen(snapshot) = &response {
            snapshot.ansi();
            snapshot.clone().above_screen().joined_text();
        }
        let again = encode(&response);
        assert_eq!(again.iter().filter(|&&byte| byte == b'\n').count(), 1);
        assert_eq!(decode(&again), Ok(response));
    }
});
