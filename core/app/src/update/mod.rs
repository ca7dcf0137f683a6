//! `ctx update`.

pub mod daily_check;
mod install;
mod releases;

use std::path::PathBuf;
use std::process::Command;

use ctx_base::{Error, IoContext, Logged, Result, process, system};
use releases::{Archive, Releases};
use schemars::JsonSchema;
use serde::Serialize;

use crate::version;

#[derive(Serialize, JsonSchema)]
pub struct Update {
    /// The version that ran this command.
    pub current: &'static str,
    /// The newest release for this machine.
    pub latest: String,
    /// Whether `latest` is newer than `current`.
    pub available: bool,
    /// Whether `latest` was installed.
    pub updated: bool,
    pub program: PathBuf,
}

/// The newest release for this machine.
pub struct Latest {
    pub doc: Update,
    releases: Releases,
    archive: Archive,
}

impl Latest {
    pub fn find(only_check: bool) -> Result<Self> {
        // A program that replaced itself would differ from what npm has on record.
        if let Some(command) = system::npm_install_command()
            && (!only_check || releases::address().is_none())
        {
            let message = "this ctx was installed from npm, so update it with npm, or with the \
                           package manager that you used";
            return Err(Error::usage(message).advise(command));
        }
        let releases = Releases::open()?;
        let archive = releases.newest_for(self_update::get_target())?;
        daily_check::remember(&archive.version);
        let doc = Update {
            current: version::NUMBER,
            latest: archive.version.to_string(),
            available: releases::is_newer(&archive.version),
            updated: false,
            program: std::env::current_exe().at("ctx")?,
        };
        Ok(Self { doc, releases, archive })
    }

    pub fn install(&mut self, with_manual: bool, progress: impl install::Progress) -> Result<()> {
        install::replace_self(&self.releases, &self.archive, progress)?;
        self.doc.updated = true;
        if with_manual {
            // The update has happened, and older manual pages are no reason to say otherwise.
            let mut manual = Command::new(&self.doc.program);
            process::run(manual.arg("manual"), b"", install::LIMITS).logged();
        }
        Ok(())
    }
}
