//! The main outputs in full, so that a change to their wording is made on purpose.

use insta::assert_snapshot;

use crate::support::hooks::talk;
use crate::support::{Person, World};

const PRICES: &str = "# Prices are integer cents\n\nMoney never touches floating point.\n";

/// Runs commands as a terminal would show them, without what differs from run to run.
fn transcript(world: &World, person: &Person, commands: &[&str]) -> String {
    let mut text = String::new();
    for command in commands {
        let run = person.ctx(&command.split(' ').collect::<Vec<_>>());
        text += &format!("$ ctx {command}\n{}{}", run.stdout, run.stderr);
        if run.code != 0 {
            text += &format!("[exit {}]\n", run.code);
        }
    }
    text = text.replace(world.dir.to_str().unwrap(), "");
    text = text.replace(Person::bin_dir().to_str().unwrap(), "/bin");
    let varying = [
        (r"\d{4}-\d\d-\d\d(T[\d:]+Z)?", "[date]"),
        (r"\b[0-9a-f]{8,12}\b", "[id]"),
        (r"[\d.]+ MB", "[size]"),
        (r"\d+ tools", "[n] tools"),
        (r"\d+ tokens", "[n] tokens"),
        (r"(?m) +$", ""),
    ];
    varying.iter().fold(text, |text, (pattern, mask)| {
        regex::Regex::new(pattern).unwrap().replace_all(&text, *mask).into_owned()
    })
}

fn write_prices(person: &Person, text: &str) {
    person.write("src/billing/total.rs", "// cents\n");
    let keys = ["--kind", "decision", "--paths", "src/billing/**"];
    person.ctx(&[&["write", "prices", "--body", text], &keys[..]].concat()).ok();
}

#[test]
fn help() {
    let world = World::without_remote();
    assert_snapshot!(transcript(&world, &world.newcomer("ana"), &["--help"]), @"
    $ ctx --help
    Share what you and your coding agent learn with every teammate's agent

    Usage: ctx [OPTIONS] <COMMAND>

    Every day:
      init        Set up ctx for this project's agents, and pull the team's pages
      status      Show each page's sync state
      pull        Get teammates' changes, without overwriting your own edits
      push        Share the pages that you changed
      search      Search the team's pages, your own conversations and commit messages
      brief       Show the decisions, conventions and pitfalls that apply to some files or a task
      list        List the pages
      read        Print a page
      write       Create a page, or change its text or front matter
      review      Accept or reject proposed rules and pages
      resolve     Resolve a conflict, or restore the remote's version of a page
      ui          Read, edit and review this project's pages in a browser
      stats       Show what ctx did for you on this machine, and what it cost
      doctor      Check the setup, and show how to fix each problem

    Run `ctx help --all` to list every command.

    Options:
          --root <DIR>  The project's folder [default: the project around the current folder]
          --json        Print one JSON document, and never ask
      -h, --help        Print help
      -V, --version     Print version

    Examples:
      ctx init          set up this project and its agents
      ctx help push     more about one command
    ");
}

#[test]
fn init_with_five_agents_ends_with_a_short_list() {
    let world = World::new();
    let init = "init --yes --tool claude,codex,cursor,gemini,opencode";
    assert_snapshot!(transcript(&world, &world.clone_for("ana"), &[init]), @"
    $ ctx init --yes --tool claude,codex,cursor,gemini,opencode
    ✔ Created .contexo/ in /ana/shop
      created  .mcp.json                     claude
      created  .claude/settings.json         claude
      created  .claude/settings.local.json   claude
      edited   .git/info/exclude             claude
      created  .codex/config.toml            codex
      created  .codex/hooks.json             codex
      created  .cursor/mcp.json              cursor
      created  .cursor/hooks.json            cursor
      created  .gemini/settings.json         gemini
      created  opencode.json                 opencode
      created  .opencode/plugins/contexo.js  opencode
      created  .gitignore
    Agents list ctx as the MCP server `contexo`.
    Pages go to the branch contexo-pages of /shop.git when you push them.
    Whoever can read that remote can read them. Conversations stay on this machine.

    Still to do
      ● Restart your agents, and accept this folder, the hooks and the contexo server where they ask. To see what each still needs: ctx doctor
      ● Commit the new files, so that teammates get the same setup. They are harmless for those without ctx: git status
    ");
}

#[test]
fn doctor() {
    let world = World::new();
    let ana = world.clone_for("ana");
    ana.ctx(&["init", "--yes", "--tool", "claude"]).ok();
    assert_snapshot!(transcript(&world, &ana, &["doctor --tool claude"]), @"
    $ ctx doctor --tool claude
    ✔ ctx is on the PATH: /bin/ctx
    ✔ the project is /ana/shop
    ✔ the remote answers
    ✔ private files are in /ana/home/.local/share/ctx/projects/shop-[id]; the journal takes [size] and the search index [size]. Conversations are kept forever, unless you set keep_turns_days in settings.json there
    ✔ claude: .mcp.json: `ctx mcp` starts and lists [n] tools
    ▲ claude: the hooks are wired, but have never fired in this project. Restart Claude Code. Accept the folder and the contexo server when Claude Code asks.
        try  claude
    ");
}

#[test]
fn status_push_and_pull() {
    let world = World::new();
    let (ana, ben) = (world.member("ana"), world.member("ben"));
    write_prices(&ana, PRICES);
    assert_snapshot!(transcript(&world, &ana, &["status", "push --yes"]), @"
    $ ctx status
    Remote: /shop.git, branch contexo-pages
    Pages: 1 new
      new  wiki/concepts/prices.md
    try  ctx push
    $ ctx push --yes
    About to push 1 page to shop:
      [NEW]   wiki/concepts/prices.md
    ✔ Pushed 1 page to /shop.git; HEAD=[id]
    ");
    assert_snapshot!(transcript(&world, &ben, &["status", "pull"]), @"
    $ ctx status
    Remote: /shop.git, branch contexo-pages
    Pages: 1 incoming
      incoming  wiki/concepts/prices.md  new, from ana
    try  ctx pull
    $ ctx pull
    ✔ Pulled 1 page; HEAD=[id]
      new  wiki/concepts/prices.md
    ");
}

#[test]
fn a_push_that_waits_for_the_reasoning() {
    let world = World::new();
    let ana = world.member("ana");
    talk(&ana, "s1", "t1", "Should prices be floats?", "No, integer cents.");
    write_prices(&ana, PRICES);
    assert_snapshot!(transcript(&world, &ana, &["status", "push --yes"]), @"
    $ ctx status
    Remote: /shop.git, branch contexo-pages
    Pages: 1 new
      new  wiki/concepts/prices.md
    Captured: 1 recent conversation not yet distilled into a source page. Ask your agent to push, so that it also records the reasoning.
    $ ctx push --yes
    ✖ nothing was pushed, because you had 1 recent conversation with an agent and the reasoning has not been written down for the team. Ask your agent to share the pages, and it will add a source page that explains them. You can paste this prompt:

      Share my pending pages (wiki/concepts/prices.md) with the ctx_push tool, and give the reasoning behind them as its source_body.

    Or push the pages without the reasoning:
    try  ctx push --yes --no-distill
    [exit 1]
    ");
}

#[test]
fn a_conflict() {
    let world = World::new();
    let (ana, ben) = (world.member("ana"), world.member("ben"));
    write_prices(&ana, PRICES);
    ana.ctx(&["push", "--yes"]).ok();
    ben.ctx(&["pull"]).ok();
    write_prices(&ana, &PRICES.replace("Money", "A total"));
    ana.ctx(&["push", "--yes"]).ok();
    write_prices(&ben, &PRICES.replace("Money", "A price"));
    let commands = ["push --yes", "status", "resolve prices --merge", "resolve prices --ours"];
    assert_snapshot!(transcript(&world, &ben, &commands), @"
    $ ctx push --yes
    Nothing was pushed
      conflict  wiki/concepts/prices.md
    ✖ 1 page not pushed, because of a conflict with a teammate's change; your text is untouched
    try  ctx resolve wiki/concepts/prices.md --merge
    try  ctx resolve wiki/concepts/prices.md --ours
    try  ctx resolve wiki/concepts/prices.md --theirs
    [exit 1]
    $ ctx status
    Remote: /shop.git, branch contexo-pages
    Pages: 1 in conflict
      conflict  wiki/concepts/prices.md  changed by ana
    try  ctx resolve wiki/concepts/prices.md --merge
    $ ctx resolve prices --merge
    ✖ wiki/concepts/prices.md was left as it is: both sides changed the text outside the `##` sections. Edit /ben/shop/.contexo/wiki/concepts/prices.md until it has what you want from both, then run `ctx resolve wiki/concepts/prices.md --ours`
    try  ctx diff wiki/concepts/prices.md
    try  ctx resolve wiki/concepts/prices.md --ours
    try  ctx resolve wiki/concepts/prices.md --theirs
    [exit 1]
    $ ctx resolve prices --ours
    ✔ Kept your version of wiki/concepts/prices.md; ctx push shares it
    ");
}

#[test]
fn search_and_brief() {
    let world = World::new();
    let ana = world.member("ana");
    write_prices(&ana, PRICES);
    ana.commit("Stop rounding with floating point");
    let commands = ["search floating point", "brief src/billing"];
    assert_snapshot!(transcript(&world, &ana, &commands), @"
    $ ctx search floating point
    Prices are integer cents  (wiki/concepts/prices.md)
      Money never touches floating point.
    Stop rounding with floating point  (commit [id] by ana, [date])
    Read a whole commit with `git show ID`, and a conversation with `ctx capture show ID`.
    $ ctx brief src/billing
    - Prices are integer cents (prices, decision, by ana)
      Money never touches floating point.

    Read a page by its slug (first in the parentheses) with ctx_read or `ctx read SLUG`; find others with ctx_search or `ctx search`.
    ");
}

#[test]
fn precheck_and_stats() {
    let world = World::new();
    let ana = world.member("ana");
    write_prices(&ana, PRICES);
    let rule =
        "---\nrules: [{command: npm, action: block}]\n---\n# Use pnpm\n\nRun `pnpm install`.\n";
    ana.save_page("use-pnpm", rule);
    let commands = ["precheck --command npm", "precheck --command pnpm", "stats"];
    assert_snapshot!(transcript(&world, &ana, &commands), @"
    $ ctx precheck --command npm
    ✖ block: npm
      Use pnpm: Run pnpm install.
      wiki/concepts/use-pnpm.md, rule use-pnpm:d79677
    $ ctx precheck --command pnpm
    ✔ No rule applies to this.
    $ ctx stats
    Pages given to agents
    Agents were given a page 0 times, and then opened it 0 times.

    Commands and edits stopped
    Rules blocked 0 calls, and asked you about 0 calls.

    Pages that never came up
    2 pages never came up on this machine. Add `paths` or `when` phrases to help agents find a page.
      prices
      use-pnpm

    Waiting for you
    0 stale pages, 0 proposals, 2 unshared pages and 0 conflicts.

    Cost
    Hooks added about [n] tokens to a typical conversation, and at most 0 (conversations counted: 0). The MCP tool list adds about [n] tokens.
    ");
}
