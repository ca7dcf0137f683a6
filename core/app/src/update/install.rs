//! Puts a release in place of the running program. `self_update` downloads, verifies and unpacks
//! in a scratch folder, and its last step is a rename, so any failure leaves the program as it was.

use std::env::consts::EXE_SUFFIX;
use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use ctx_base::process::{self, Failure, Limits};
use ctx_base::{Code, Error, Result, system, text};
use self_update::backends::custom;
use self_update::{Checksum, Release, ReleaseAsset, ReleaseSource};

use super::releases::{self, Archive, Releases};
use crate::version;

const MAX_ARCHIVE_BYTES: u64 = 512 << 20;

/// For the short calls that an update makes of the new program.
pub(super) const LIMITS: Limits =
    Limits { time: Duration::from_secs(30), output_bytes: 1 << 20, may_prompt: false };

/// Is told the bytes downloaded so far, and the total.
pub trait Progress: Fn(u64, u64) + Send + Sync + 'static {}
impl<F: Fn(u64, u64) + Send + Sync + 'static> Progress for F {}

struct Chosen(Release);

impl ReleaseSource for Chosen {
    fn get_releases(&self) -> self_update::Result<Vec<Release>> {
        Ok(vec![self.0.clone()])
    }
}

pub fn replace_self(releases: &Releases, archive: &Archive, progress: impl Progress) -> Result<()> {
    swap(releases, archive, progress).map_err(|failure| {
        let mut error = explain(&failure).within(&archive.name);
        error.message += &format!("; ctx is still {}", version::NUMBER);
        error
    })
}

fn swap(
    releases: &Releases,
    archive: &Archive,
    progress: impl Progress,
) -> self_update::Result<()> {
    let asset = ReleaseAsset::new(&*archive.name, releases.url_of(&archive.name));
    let release = Release::builder().version(archive.version.to_string()).asset(asset).build()?;
    custom::Update::configure()
        .source(Chosen(release))
        .asset_matcher(|assets| assets.first().cloned())
        .bin_name("ctx")
        .bin_path_in_archive(format!("ctx{EXE_SUFFIX}"))
        .current_version(version::NUMBER)
        .reqwest_client(releases.client.clone())
        .max_download_size(MAX_ARCHIVE_BYTES)
        .progress_callback(move |done, total| progress(done, total.unwrap_or(MAX_ARCHIVE_BYTES)))
        .check_install_path_writable(true)
        .verify_checksum(Checksum::Sha256(archive.sha256.clone()))
        .verify_binary(|program| {
            check_runs(program).map_err(self_update::Error::verification_rejected)
        })
        .unattended()
        .build()?
        .update()
        .map(drop)
}

/// A checksum does not show that a program runs here (its glibc may be newer), nor that the
/// archive's name is true.
fn check_runs(program: &Path) -> Result<(), String> {
    if !program.symlink_metadata().is_ok_and(|entry| entry.is_file()) {
        return Err("its ctx is not a regular file".to_owned());
    }
    system::make_executable(program).map_err(|error| error.to_string())?;
    let output = match process::run(Command::new(program).args(["version", "--short"]), b"", LIMITS)
    {
        Ok(output) => output,
        // The scratch folder is mounted noexec, which says nothing about the program.
        Err(Failure::NotStarted(error)) if error.kind() == ErrorKind::PermissionDenied => {
            return Ok(());
        }
        Err(failure) => return Err(format!("its ctx {failure}")),
    };
    if !output.status.success() {
        let complaint = text::one_line(&String::from_utf8_lossy(&output.stderr), 300);
        return Err(format!("its ctx does not run here ({}): {complaint}", output.status));
    }
    match String::from_utf8_lossy(&output.stdout).trim().parse::<semver::Version>() {
        Ok(held) if held < version::current() => Err(format!("it holds the older ctx {held}")),
        _ => Ok(()),
    }
}

fn explain(failure: &self_update::Error) -> Error {
    use self_update::Error as Failed;
    if let Some(status) = failure.http_status() {
        return releases::refused(status);
    }
    match failure {
        Failed::ChecksumMismatch { .. } => {
            Error::new(Code::CheckFailed, "it does not match its checksum")
        }
        Failed::VerificationRejected { reason: Some(reason), .. } => {
            Error::new(Code::CheckFailed, reason)
        }
        Failed::DownloadTooLarge { .. } => {
            let message = format!("it is larger than the limit of {} MiB", MAX_ARCHIVE_BYTES >> 20);
            Error::new(Code::TooLarge, message)
        }
        Failed::InstallPathNotWritable { path, .. } => Error::internal(format!(
            "you may not replace {}: update it the way it was installed",
            path.display()
        )),
        Failed::Transport(cause) => releases::unreachable_server(&**cause),
        // A body that ends early comes as an I/O error around the client's.
        Failed::Io(error) if error.get_ref().is_some_and(|cause| cause.is::<reqwest::Error>()) => {
            releases::unreachable_server(error)
        }
        _ => Error::internal(failure.to_string()),
    }
}
