//! Some editors start a user-wide server in the home folder, and name the open folders only as roots.

#![allow(deprecated, reason = "newer versions of the protocol have no roots")]

use std::time::Duration;

use ctx_knowledge::Project;
use rmcp::{Peer, RoleServer};

const TIMEOUT: Duration = Duration::from_secs(5);

/// The project of the first root that has one. It is asked for each time, as folders open and close.
pub async fn project(client: &Peer<RoleServer>) -> Option<Project> {
    client.peer_info()?.capabilities.roots.as_ref()?;
    let listed = tokio::time::timeout(TIMEOUT, client.list_roots()).await.ok()?.ok()?;
    listed.roots.iter().find_map(|root| {
        Project::discover(&url::Url::parse(&root.uri).ok()?.to_file_path().ok()?).ok()
    })
}
