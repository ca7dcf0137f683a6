//! Why a host refuses a push. Each cause has another remedy.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Refusal {
    Secret,
    PrivateEmail,
    OtherEmail,
    Unsigned,
    Message,
    NoWriteAccess,
    CheckedOut,
    ForcePush,
    /// A protected branch, or a hook that gives no known reason.
    Branch,
}

/// Phrases of git, GitHub, GitLab, Gitea, Bitbucket and Azure DevOps, in lower case.
/// The first that is found decides, since hosts add a general phrase to the cause.
const REFUSALS: &[(Refusal, &[&str])] = &[
    (Refusal::Secret, &["cannot contain secrets", "secrets detected", "vs403654"]),
    (Refusal::PrivateEmail, &["gh007", "email privacy restrictions"]),
    (
        Refusal::OtherEmail,
        &[
            "committer's email",
            "author's email",
            "committer email",
            "author email",
            "cannot push commits for",
        ],
    ),
    (Refusal::Unsigned, &["verified signature", "must be signed", "unverified commit"]),
    (
        Refusal::Message,
        &["commit message does not", "commit message must", "commit message contains"],
    ),
    (Refusal::CheckedOut, &["currently checked out"]),
    (Refusal::ForcePush, &["force push", "force-push", "'forcepush'", "denying non-fast-forward"]),
    (Refusal::Branch, &["protected branch", "rule violations"]),
    (
        Refusal::NoWriteAccess,
        &[
            "marked as read only",
            "is read-only",
            "write access",
            "permission to ",
            "permission denied for writing",
            "not allowed to",
            "error: 403",
            "http 403",
        ],
    ),
    (Refusal::Branch, &["[remote rejected]"]),
];

impl Refusal {
    pub fn find(said: &str) -> Option<Self> {
        let said = said.to_lowercase();
        let found = REFUSALS.iter().find(|(_, phrases)| phrases.iter().any(|it| said.contains(it)));
        found.map(|(refusal, _)| *refusal)
    }

    /// What to do, in words and as a command. `remote` is quoted for a shell.
    pub fn remedy(self, remote: &str) -> (&'static str, Option<String>) {
        let (words, command) = match self {
            Self::Secret => (
                "Take the secret out of the page, and push again",
                "ctx push --dry-run --show-diff",
            ),
            Self::PrivateEmail => (
                "Commit under the no-reply address from the host's email settings",
                "git config user.email <no-reply address>",
            ),
            Self::OtherEmail => {
                ("Commit under an address that the host knows", "git config user.email <address>")
            }
            Self::Unsigned => (
                "Have git sign commits, with a key that the host knows",
                "git config commit.gpgSign true",
            ),
            Self::Message => {
                ("Give a message of the form that the host asks for", "ctx push -m <message>")
            }
            Self::NoWriteAccess => {
                return (
                    "Ask for access to the repository, or use a key or token that has it",
                    None,
                );
            }
            Self::ForcePush => {
                return (
                    "Whoever manages the repository must do this, or allow a force push to the pages' branch",
                    None,
                );
            }
            Self::CheckedOut => {
                let command =
                    format!("git -C {remote} config receive.denyCurrentBranch updateInstead");
                return ("Let a push update the branch that is checked out there", Some(command));
            }
            Self::Branch => (
                "Have pushes to this branch allowed, or choose another",
                "ctx remote set <url> --branch <branch>",
            ),
        };
        (words, Some(command.to_owned()))
    }
}
