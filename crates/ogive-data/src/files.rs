//! Writing a file whole or not at all.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// The temporary files that are being written.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends the process at once, as Ctrl-C should, and leaves no half-written file behind.
pub fn exit_discarding_unfinished_files(code: i32) -> ! {
    let paths = unfinished();
    paths.iter().for_each(|path| drop(fs::remove_file(path)));
    std::process::exit(code)
}

/// Writes to a temporary file beside `path`, then renames it. A failure leaves `path` as it was.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Result<()> {
    let attempt = || {
        let fill = |file: &fs::File| {
            let mut writer = BufWriter::with_capacity(1 << 16, file);
            write(&mut writer)?;
            writer.flush()
        };
        if is_stream(path) {
            return fill(&fs::File::create(path)?);
        }
        let (file, target) = temporary_beside(path)?;
        fill(file.as_file())?;
        if let Ok(earlier) = fs::metadata(&target) {
            file.as_file().set_permissions(earlier.permissions())?;
        }
        file.as_file().sync_data()?;
        file.persist(target).map(drop).map_err(|failure| failure.error)
    };
    attempt().map_err(|cause| write_error(path, cause))
}

/// Fails now if writing to `path` would fail, so that no long job is wasted.
pub fn check_writable(path: &Path) -> Result<()> {
    if is_stream(path) { Ok(()) } else { temporary_beside(path).map(drop).map_err(|cause| write_error(path, cause)) }
}

/// Whether two paths lead to one file, which need not exist yet.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    let resolved = |path: &Path| {
        fs::canonicalize(path).ok().or_else(|| Some(fs::canonicalize(folder_of(path)).ok()?.join(path.file_name()?)))
    };
    !is_stream(one) && resolved(one).is_some_and(|one| Some(one) == resolved(other))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A pipe or a device must be written to, not replaced.
fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

fn temporary_beside(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = folder_of(&target);
    if target.is_dir() {
        return Err(io::Error::other("it is a folder"));
    }
    if !folder.is_dir() {
        return Err(io::Error::other(format!("there is no folder {}", folder.display())));
    }
    let mut paths = unfinished();
    let file = tempfile::Builder::new().prefix(".ogive-").make_in(folder, |name| fs::File::create_new(name))?;
    paths.retain(|path| path.exists());
    paths.push(file.path().to_owned());
    Ok((file, target))
}

fn write_error(path: &Path, cause: io::Error) -> Error {
    Error::Write { path: path.display().to_string(), cause }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_keeps_the_earlier_file_and_leaves_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.csv");
        fs::write(&path, "earlier").unwrap();
        let failed = write_atomically(&path, |out| {
            out.write_all(b"half")?;
            Err(io::Error::other("disk full"))
        });
        assert!(failed.unwrap_err().to_string().contains("disk full"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "earlier");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
