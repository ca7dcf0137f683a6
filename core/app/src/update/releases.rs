//! Where releases are, and which of them is the newest.

use std::io::Read;

use ctx_base::{Code, Error, Logged, Result, text};
use reqwest::blocking::Client;
use reqwest::redirect::Policy;
use semver::Version;
use url::Url;

use crate::{http, version};

const MAX_CHECKSUMS_BYTES: u64 = 4 << 20;
const MAX_REDIRECTS: usize = 10;

const FROM_SOURCE: &str = "git pull && cargo install --locked --path .";

/// `CTX_RELEASE_URL` as it is now, or as it was when this program was built.
pub fn address() -> Option<String> {
    let baked = option_env!("CTX_RELEASE_URL").map(str::to_owned);
    let choices = [std::env::var("CTX_RELEASE_URL").ok(), baked];
    choices.into_iter().flatten().find(|address| !address.trim().is_empty())
}

/// Than this program. A build's `+suffix` does not count.
pub fn is_newer(release: &Version) -> bool {
    release.cmp_precedence(&version::current()).is_gt()
}

pub struct Archive {
    pub name: String,
    pub version: Version,
    pub sha256: String,
}

pub struct Releases {
    folder: Url,
    pub client: Client,
}

impl Releases {
    pub fn open() -> Result<Self> {
        let address = address().ok_or_else(|| {
            let message = "this build has no release address: set CTX_RELEASE_URL, or update \
                           from source in your clone of ctx";
            Error::usage(message).advise(FROM_SOURCE)
        })?;
        let folder = Url::parse(&format!("{}/", address.trim().trim_end_matches('/')));
        // The checksums come from the same place as the archive, so they prove nothing over plain HTTP.
        let folder = folder.logged().filter(http::is_private).ok_or_else(|| {
            Error::usage("CTX_RELEASE_URL must be an https:// address, or http:// on this machine")
        })?;
        let redirects = Policy::custom(|attempt| {
            if !http::is_private(attempt.url()) {
                attempt.error("it leads to plain HTTP")
            } else if attempt.previous().len() > MAX_REDIRECTS {
                attempt.error("too many redirects")
            } else {
                attempt.follow()
            }
        });
        let builder = http::builder(&folder).redirect(redirects);
        let client = builder.build().map_err(|error| Error::internal(http::explain(&error)))?;
        Ok(Self { folder, client })
    }

    pub fn url_of(&self, file: &str) -> String {
        format!("{}{file}", self.folder)
    }

    /// Without the password that the address may hold.
    fn shown(&self, file: &str) -> String {
        format!("{}{}{file}", self.folder.origin().ascii_serialization(), self.folder.path())
    }

    pub fn newest_for(&self, target: &str) -> Result<Archive> {
        let file = "checksums.txt";
        let checksums = self.read(file).map_err(|error| error.within(self.shown(file)))?;
        newest(&text::decode(&checksums).text, target).ok_or_else(|| {
            let message = format!("{} lists no archive for {target}", self.shown(file));
            Error::new(Code::NotFound, message).advise(FROM_SOURCE)
        })
    }

    fn read(&self, file: &str) -> Result<Vec<u8>> {
        let response = self.client.get(self.url_of(file)).send();
        let response = response.map_err(|error| unreachable_server(&error.without_url()))?;
        if !response.status().is_success() {
            return Err(refused(response.status().as_u16()));
        }
        let mut bytes = Vec::new();
        let mut limited = response.take(MAX_CHECKSUMS_BYTES + 1);
        limited.read_to_end(&mut bytes).map_err(|error| unreachable_server(&error))?;
        if limited.limit() == 0 {
            let message =
                format!("it is larger than the limit of {} MiB", MAX_CHECKSUMS_BYTES >> 20);
            return Err(Error::new(Code::TooLarge, message));
        }
        Ok(bytes)
    }
}

pub fn unreachable_server(error: &(dyn std::error::Error + 'static)) -> Error {
    Error::new(Code::Network, format!("the download failed: {}", http::explain(error)))
}

pub fn refused(status: u16) -> Error {
    let code = match status {
        401 | 403 => Code::Forbidden,
        404 => Code::NotFound,
        429 => Code::RateLimited,
        _ => Code::ServerError,
    };
    Error::new(code, format!("the server answered {status}")).with_http_status(status)
}

/// Reads what `sha256sum` prints. Lines about other files and targets are passed over.
fn newest(checksums: &str, target: &str) -> Option<Archive> {
    let suffix = format!("-{target}.tar.gz");
    let archive = |line: &str| {
        let (sha256, name) = line.trim().split_once(char::is_whitespace)?;
        let name = name.trim_start().trim_start_matches('*').trim_start_matches("./");
        let version = name.strip_prefix("ctx-")?.strip_suffix(&suffix)?.parse().ok()?;
        Some(Archive { name: name.to_owned(), version, sha256: sha256.to_lowercase() })
    };
    checksums.lines().filter_map(archive).max_by(|a, b| a.version.cmp_precedence(&b.version))
}
