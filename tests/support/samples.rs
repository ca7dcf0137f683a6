//! Content that many tests start from.

pub const USE_PNPM: &str = "---\nkind: constraint\nrules: [{command: npm install, action: block}]\n---\n# Use pnpm\n\nTwo lock files broke the build.\n";

/// Built at run time, so that no scanner trips on this repository.
pub fn token() -> String {
    format!("ghp_{}", "k3Vq8Zt1Lm0R".repeat(3))
}
