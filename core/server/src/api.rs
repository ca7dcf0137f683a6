//! What the server and its client say to each other under `/api/v1`.

use ctx_base::time::Time;
use ctx_base::{Code, Error};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

pub const TOKEN_PREFIX: &str = "ctxp_";
pub const INVITE_PREFIX: &str = "ctxi_";

/// What a member may do. Each role includes those before it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumString,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[strum(parse_err_ty = Error, parse_err_fn = unknown_role)]
pub enum Role {
    Reader,
    Writer,
    Owner,
}

fn unknown_role(_: &str) -> Error {
    Error::usage("a role is owner, writer or reader")
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Person {
    pub name: String,
    pub email: String,
}

/// A repository, with the role of whoever asked.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Repo {
    pub id: String,
    pub role: Role,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Member {
    pub name: String,
    pub email: String,
    pub role: Role,
    pub joined_at: Time,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Invite {
    pub id: i64,
    pub role: Role,
    pub label: String,
    pub expires_at: Time,
    pub expired: bool,
    /// How many people joined with it.
    pub uses: u32,
}

/// A new invite. Its key is never shown again.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct MintedInvite {
    pub key: String,
    #[serde(flatten)]
    pub invite: Invite,
}

#[derive(Serialize, Deserialize)]
pub struct InviteRequest {
    pub role: Role,
    pub label: String,
    pub expires_in_seconds: i64,
}

#[derive(Serialize, Deserialize)]
pub struct RoleChange {
    pub role: Role,
}

/// An invite's key, or the key of a waiting login. Keys travel in bodies, never in URLs.
#[derive(Serialize, Deserialize)]
pub struct Key {
    pub key: String,
}

/// A `ctx login` that waits for its user's approval in a browser.
#[derive(Serialize, Deserialize)]
pub struct WaitingLogin {
    /// Shown in the terminal and in the browser, to be compared.
    pub code: String,
    /// Known only to the terminal, which trades it for the token.
    pub key: String,
}

#[derive(Serialize, Deserialize)]
pub struct LoginOutcome {
    /// Left out while the login still waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

/// The body of every failed call.
#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub code: Code,
    pub message: String,
    pub advice: Vec<String>,
}
