//! Windows gives a console program a console window, also when it is started by a double click.
//!
//! The program stays a console program, so that shells wait for its commands and show their output. Its manifest asks
//! for no console where there is none already, which Windows 11 heeds from 24H2 on; earlier versions need [`leave_own`].
#![allow(unsafe_code)]

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use windows_sys::Win32::System::Console::{FreeConsole, GetConsoleProcessList};
use windows_sys::Win32::System::Threading::{GetStartupInfoW, STARTF_USESTDHANDLES, STARTUPINFOW};

static IS_ABSENT: AtomicBool = AtomicBool::new(false);

/// Closes the console unless a shell shares it, or another program takes our output.
pub fn leave_own() {
    let (mut processes, mut startup) = ([0; 2], STARTUPINFOW::default());
    // SAFETY: the list has the length that is given, and `startup` is a whole struct to write to.
    let sharers = unsafe {
        GetStartupInfoW(&mut startup);
        GetConsoleProcessList(processes.as_mut_ptr(), 2)
    };
    if sharers <= 1 && startup.dwFlags & STARTF_USESTDHANDLES == 0 {
        // SAFETY: it takes no argument. Writes to the standard streams fail afterwards, which every writer allows for.
        unsafe { FreeConsole() };
        IS_ABSENT.store(true, Relaxed);
    }
}

/// An error that nobody could read otherwise.
pub fn show_if_absent(message: &str) {
    if IS_ABSENT.load(Relaxed) {
        rfd::MessageDialog::new()
            .set_level(rfd::MessageLevel::Error)
            .set_title("stridelab")
            .set_description(message)
            .show();
    }
}
