#!/bin/sh
# The whole job without an agent: a developer's correction becomes a page, and a teammate's
# agent is given that page. It plays both agents through the hooks and the MCP server exactly as
# `ctx init` wired them, in a scratch folder that it removes. Needs ctx on PATH, and git.
set -eu

command -v ctx >/dev/null || { echo "ctx is not on PATH; run: cargo install --locked --path ." >&2; exit 1; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset XDG_CONFIG_HOME XDG_DATA_HOME CLAUDE_CONFIG_DIR CODEX_HOME CTX_PROJECT CONTEXO_AUTO_PULL GIT_CONFIG_GLOBAL
export GIT_CONFIG_NOSYSTEM=1 CONTEXO_NO_UPDATE_CHECK=1

say() { printf '\n== %s\n' "$*"; }

# Becomes a person with a HOME and a clone of their own.
become() {
  export HOME="$scratch/$1"
  mkdir "$HOME"
  git config --global user.name "$1"
  git config --global user.email "$1@example.com"
  git clone -q "$scratch/shop.git" "$HOME/shop" 2>/dev/null
  cd "$HOME/shop"
}

# hook FILE EVENT FIELDS: runs the command that FILE holds for EVENT, with a payload on stdin.
hook() {
  line=$(sed -n "s/.*\"command\": \"\(.* hooks run [a-z]* $2 .*\)\".*/\1/p" "$1")
  printf '{"hook_event_name":"%s","session_id":"tour","cwd":"%s",%s}' "$2" "$PWD" "$3" | sh -c "${line:?no $2 hook in $1}"
}

# tool NAME ARGUMENTS: calls a tool of the MCP server, as an agent does.
tool() {
  printf '%s\n' \
    '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"claude-code","version":"1"}}}' \
    '{"jsonrpc":"2.0","method":"notifications/initialized"}' \
    "{\"jsonrpc\":\"2.0\",\"id\":2,\"method\":\"tools/call\",\"params\":{\"name\":\"$1\",\"arguments\":$2}}" |
    ctx mcp | tail -n 1 | text_of text
}

# Prints one string of the JSON on stdin.
text_of() {
  printf '%b\n' "$(sed -nE "s/.*\"$1\":\"(([^\"\\\\]|\\\\.)*)\".*/\\1/p" | sed 's/\\"/"/g')"
}

# prompt FILE TEXT: types a prompt, and prints what the agent is given with it.
prompt() {
  printf '> %s\n' "$2"
  hook "$1" UserPromptSubmit "\"prompt\":\"$2\"" | text_of additionalContext | fold -s -w 110 | sed 's/ $//; /^$/d'
}

# answer TEXT: ends a turn of Claude Code.
answer() {
  printf '%s\n' "$1"
  hook .claude/settings.json Stop "\"last_assistant_message\":\"$1\"" >/dev/null
}

git init -q --bare -b main "$scratch/shop.git"

say "A developer sets ctx up once, lets it share pages, and commits that"
become dev
mkdir .contexo
echo '{"share": "auto"}' >.contexo/config.json
ctx init --yes --tool claude --tool codex
git add -A
git commit -qm "Set up ctx"
git push -q origin HEAD:main

say "Later they correct Claude Code, and never mention ctx"
prompt .claude/settings.json "Add a discount to the cart"
answer "I added the discount as a float."
prompt .claude/settings.json "No, never use floats for money. Totals were off by a cent."

say "The agent writes a page, which goes to the team when the turn ends"
tool ctx_write_page '{"slug":"prices","kind":"decision","when":["compute tax, a fee or a discount","round an amount","totals do not add up"],"body":"# Prices are integer cents\n\nMoney never touches floating point.\n\n## Why\nFloats made totals drift."}'
answer "The discount is now in cents."
for _ in $(seq 100); do
  git -C "$scratch/shop.git" log --all --name-only | grep -q prices.md && break
  sleep 0.2
done

say "A teammate starts Codex in a fresh clone, and asks in other words"
become teammate
hook .codex/hooks.json SessionStart '"source":"startup"' >/dev/null
prompt .codex/hooks.json "Compute the sales tax and round the amount"
