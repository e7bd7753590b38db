// The description of a pull request. It may be public, so other people's prompts are only linked unless they are asked
// for.

import { spoolFor } from "../../../hook/spool/layout.ts";
import { readConfigIfSound } from "../../../hook/system/config.ts";
import { runGit } from "../../../hook/system/git/run-git.ts";
import type { Home } from "../../../hook/system/home.ts";
import { oneLine } from "../../../hook/system/wording.ts";
import { attachedWithoutText } from "../../../schema/attached.ts";
import { readAuthor } from "../install/waiting-events.ts";
import { withAskedBefore } from "./asked-before.ts";
import { caveatsOf } from "./caveats.ts";
import { type Checkout, checkoutAt } from "./checkout.ts";
import type { Commit, GitHistory } from "./git-history.ts";
import { authorsOf, LineAuthors } from "./line-authors.ts";
import { describePullRequest, type PullRequestTurn } from "./pr-markdown.ts";
import type { Reader } from "./reader.ts";
import { printJson, remark } from "./terminal.ts";

const USUAL_DEFAULTS = ["HEAD", "main", "master"];

export type PrOptions = { quoteAll?: boolean; tz: string; json?: boolean };

export async function pr(reader: Reader, home: Home, range: string | undefined, options: PrOptions): Promise<void> {
  const checkout = await checkoutAt(process.cwd());
  const { base, tip } = await readRange(checkout.history, range);
  const authors = new LineAuthors(reader, checkout);
  const files = await authors.ofChanges(base, tip);
  const claims = files.flatMap((file) => file.claims);
  const names = await namesOfCaller(reader, home, checkout);
  const mayQuote = ({ user }: { user: string | null }): boolean => options.quoteAll === true || names.includes(user);

  const turns = (await withAskedBefore(reader, authorsOf(claims))).map((turn): PullRequestTurn => {
    const { id, started_at, user, agent, model, origin, repo, cost_usd, asked_before = [] } = turn;
    const isOwn = (claim: (typeof claims)[number]): boolean => claim?.author.id === id;
    return {
      id,
      started_at,
      user,
      agent,
      model,
      origin,
      repo,
      cost_usd,
      url: reader.link("exchanges", id),
      files: files.filter((file) => file.claims.some(isOwn)).map(({ path }) => path),
      lines: claims.filter(isOwn).length,
      is_quoted: mayQuote(turn),
      prompt: mayQuote(turn) ? turn.prompt : null,
      attached: mayQuote(turn) ? attachedWithoutText(turn) : undefined,
      asked_before: mayQuote(turn) ? asked_before.filter(mayQuote).map(({ prompt }) => prompt ?? "") : [],
    };
  });
  const coverage = { turns, lacksSome: claims.includes(undefined), isPartial: authors.isPartial };
  const notes = [
    ...(turns.some(({ is_quoted }) => !is_quoted)
      ? ["Other people's prompts are linked, and not quoted. --quote-all quotes them."]
      : []),
    ...(turns.some(({ is_quoted }) => is_quoted) ? ["It quotes prompts. Read it before you publish it."] : []),
    ...(await caveatsOf(reader, checkout, coverage)),
  ];
  if (options.json) return printJson({ base: base.id, tip: tip.id, lines: claims.length, exchanges: turns, notes });
  console.log(describePullRequest(turns, claims.length, options.tz));
  if (notes.length > 0) remark(notes.join("\n"));
}

/**
 * As a pull request compares them: from where the two parted. Two dots and three mean the same, and one name is a base.
 */
async function readRange(history: GitHistory, range: string | undefined): Promise<{ base: Commit; tip: Commit }> {
  const [from = "", to = "", excess] = (range ?? "").split(/\.{2,3}/);
  const named = async (revision: string): Promise<Commit> => {
    const commit = excess === undefined ? await history.commit(revision) : null;
    if (commit) return commit;
    throw new Error(
      `Git knows no single commit as "${oneLine(excess === undefined ? revision : (range ?? ""))}" here. Give a range such as main..topic.`,
    );
  };
  const tip = await named(to || "HEAD");
  const targets = from ? [await named(from)] : await defaultBranches(history);
  const bases = await Promise.all(targets.map(({ id }) => history.mergeBase(id, tip.id)));
  // A fork's own default branch and its upstream's can each be behind the other.
  const [base] = bases.filter((one) => one !== null).sort((a, b) => b.committedAt - a.committedAt);
  if (!base)
    throw new Error('Git cannot tell where the two branches parted. In a shallow clone, run "git fetch --unshallow".');
  if (base.id !== tip.id) return { base, tip };
  throw new Error(
    `${oneLine(to || "HEAD")} has no commit that ${oneLine(from || "the default branch")} lacks. Commit first, or give a range.`,
  );
}

async function defaultBranches(history: GitHistory): Promise<Commit[]> {
  const firstOf = async (prefix: string): Promise<Commit[]> => {
    const commits = await Promise.all(USUAL_DEFAULTS.map((name) => history.commit(`refs/${prefix}/${name}`)));
    return commits.filter((commit) => commit !== null).slice(0, 1);
  };
  const remote = [...(await firstOf("remotes/origin")), ...(await firstOf("remotes/upstream"))];
  const found = remote.length > 0 ? remote : await firstOf("heads");
  if (found.length > 0) return found;
  throw new Error(
    'Git does not know the remote\'s default branch. Give a range, or run "git remote set-head origin --auto".',
  );
}

/**
 * The users whose prompts count as the caller's own. If the token has no user, it is whoever this laptop records turns
 * as. Null matches turns that have no user.
 */
async function namesOfCaller(reader: Reader, home: Home, { root }: Checkout): Promise<(string | null)[]> {
  const { user } = await reader.identity();
  const config = readConfigIfSound(home);
  const installed = user ?? (config && (readAuthor(spoolFor(home, config.url)) || config.user));
  if (installed) return [installed.toLowerCase()];
  return [null, (await runGit(root, ["config", "user.email"]))?.toLowerCase() ?? null];
}
