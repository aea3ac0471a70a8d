//! Waits until the disk has a file, since a quota or a network may refuse it only then.

use std::fs::File;
use std::io::{self, ErrorKind};

/// The system's error for a call that a file system lacks. Rust gives these no [`ErrorKind`] on macOS and Windows.
#[cfg(unix)]
const NOT_SUPPORTED: &[i32] = &[rustix::io::Errno::NOTSUP.raw_os_error(), rustix::io::Errno::NOTTY.raw_os_error()];
/// `ERROR_NOT_SUPPORTED` and `ERROR_INVALID_FUNCTION`.
#[cfg(not(unix))]
const NOT_SUPPORTED: &[i32] = &[50, 1];

fn is_unsupported(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput)
        || error.raw_os_error().is_some_and(|code| NOT_SUPPORTED.contains(&code))
}

/// A call that the file system lacks has not failed.
pub(super) fn where_supported(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if is_unsupported(&error) { Ok(()) } else { Err(error) })
}

/// A pipe has nothing to wait for.
pub(super) fn sync(file: &File) -> io::Result<()> {
    #[cfg(unix)]
    let plain = || Ok(rustix::fs::fsync(file)?);
    #[cfg(not(unix))]
    let plain = || Ok(());
    if file.metadata()?.is_file() { or_plainly(file.sync_all(), plain) } else { Ok(()) }
}

/// On macOS `sync_all` also asks the drive to empty its cache, which an SMB share refuses. A plain `fsync` works there.
fn or_plainly(thorough: io::Result<()>, plain: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    thorough.or_else(|error| if is_unsupported(&error) { where_supported(plain()) } else { Err(error) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_that_cannot_sync_thoroughly_takes_the_file_unless_it_is_full() {
        let full = || Err(ErrorKind::QuotaExceeded.into());
        for &code in NOT_SUPPORTED {
            let refused = || Err(io::Error::from_raw_os_error(code));
            assert!(or_plainly(refused(), || Ok(())).is_ok() && or_plainly(refused(), refused).is_ok());
            assert_eq!(or_plainly(refused(), full).unwrap_err().kind(), ErrorKind::QuotaExceeded);
        }
        assert_eq!(or_plainly(full(), || Ok(())).unwrap_err().kind(), ErrorKind::QuotaExceeded);
    }
}
