// Turns a question about code into spans: which paths to look for, and in which stretch of time.
//
// A commit's span for a file runs from that file's previous change to the commit. It does not start at the commit's
// parent, since people edit several files and then commit them one at a time.

import { counted, oneLine } from "../../../hook/system/wording.ts";
import { formatTime } from "./format.ts";
import { type Commit, endOfSecond, type GitHistory } from "./git-history.ts";
import type { Blamed } from "./git-lines.ts";

/** Keeps a request's URL and git's command line short. */
const PATHS_AT_ONCE = 50;
const MOST_FILES = 1000;
const DEEPEN = '"git fetch --unshallow" gets the rest';

export type Span = { paths: string[]; since?: number | undefined; until?: number | undefined };

/**
 * `subject` is what git says, and `title` adds what was looked for. `otherwise` is tried when the spans hold no turn.
 */
export type Question = { subject: string; title: string; spans: Span[]; commit?: Commit; otherwise?: Question };

export class Questions {
  readonly #history: GitHistory;
  readonly #hasCommits: boolean;
  readonly #zone: string;

  constructor(history: GitHistory, hasCommits: boolean, zone: string) {
    this.#history = history;
    this.#hasCommits = hasCommits;
    this.#zone = zone;
  }

  async aboutFile(path: string): Promise<Question & { lastCommit: Commit | null }> {
    const { formerNames = [], lastCommit = null } = this.#hasCommits ? await this.#history.follow(path) : {};
    const spans: Span[] = [{ paths: [path] }];
    // Another file may have taken an old name since.
    for (const { path: name, renamedIn } of formerNames) {
      spans.push({ paths: [name], until: renamedIn ? await this.#endOf(renamedIn) : undefined });
    }
    const formerly = formerNames.length > 0 ? `, formerly ${formerNames.map(({ path }) => path).join(", ")}` : "";
    return { subject: path, title: `Turns that edited ${path}${formerly}`, spans, lastCommit };
  }

  /** `origin` is what `git blame` says of the line, and `movedFrom` what it says when it looks through moves. */
  async aboutLine(path: string, line: number, origin?: Blamed, movedFrom?: Blamed): Promise<Question> {
    const commit = origin?.commit ? await this.#history.commit(origin.commit) : null;
    if (!origin || !commit) return this.#aboutUncommitted(path, line);
    const place = `Line ${line} of ${path}`;
    if (await this.#history.lacksParents(commit)) {
      const subject = `${place} is older than this shallow clone's history (${DEEPEN})`;
      const spans = [{ paths: [origin.path], until: await this.#endOf(commit) }];
      return { subject, title: `${subject}. Any of these turns may have written it`, spans };
    }
    const subject = `${place} comes from ${this.#describe(commit)}`;
    const question = await this.#aboutChange(subject, commit, origin.path);
    const first = movedFrom?.commit ? await this.#history.commit(movedFrom.commit) : null;
    if (!movedFrom || !first) return question;
    const moved = `${subject}, which moved or copied it from ${this.#describe(first)}`;
    return { ...question, otherwise: await this.#aboutChange(moved, first, movedFrom.path) };
  }

  async #aboutChange(subject: string, commit: Commit, path: string): Promise<Question> {
    const change = (await this.#history.changesIn(commit)).find((one) => one.path === path);
    const spans = await this.#spansOf(commit, change?.from ? [path, change.from] : [path]);
    return { subject, title: `${subject}. Turns that edited ${path} ${this.#during(spans)}`, spans, commit };
  }

  async aboutCommit(revision: string): Promise<Question & { commit: Commit }> {
    const commit = await this.#history.commit(revision);
    if (!commit) throw new Error(`Git knows no single commit as "${oneLine(revision)}" here.`);
    if (await this.#history.lacksParents(commit)) {
      throw new Error(`This shallow clone lacks that commit's parent, so git cannot tell what it changed; ${DEEPEN}.`);
    }
    const changes = await this.#history.changesIn(commit);
    if (changes.length > MOST_FILES) {
      throw new Error(`That commit changes over ${counted(MOST_FILES, "file")}. Ask about one of them, or one line.`);
    }
    const paths = changes.flatMap(({ path, from }) => (from ? [path, from] : path));
    const spans = await this.#spansOf(commit, paths);
    const changed = `${this.#describe(commit)} changed ${counted(changes.length, "file")}`;
    const turns = `Turns that edited ${changes.length === 1 ? "it" : "them"} ${this.#during(spans)}`;
    return { subject: changed, title: changes.length > 0 ? `${changed}. ${turns}` : changed, spans, commit };
  }

  async #aboutUncommitted(path: string, line: number): Promise<Question> {
    const { spans, lastCommit } = await this.aboutFile(path);
    const place = `Line ${line} of ${path} is not committed`;
    if (!lastCommit) return { subject: place, title: `${place}. The latest turns that edited the file`, spans };
    const since = lastCommit.authoredAt;
    const when = `since its last commit (${formatTime(since, this.#zone)})`;
    return {
      subject: place,
      title: `${place}. Turns that edited the file ${when}`,
      spans: spans.filter(({ until }) => until === undefined).map((span) => ({ ...span, since })),
      otherwise: {
        subject: place,
        title: `${place}, and no turn has edited the file ${when}. The latest before that`,
        spans,
      },
    };
  }

  /** Files whose previous change was at the same time share a span. */
  async #spansOf(commit: Commit, paths: readonly string[]): Promise<Span[]> {
    const until = await this.#endOf(commit);
    const spans: Span[] = [];
    for (let start = 0; start < paths.length; start += PATHS_AT_ONCE) {
      const some = paths.slice(start, start + PATHS_AT_ONCE);
      const times = await this.#history.previousChanges(commit, some);
      for (const since of new Set(some.map((path) => times.get(path)))) {
        spans.push({ paths: some.filter((path) => times.get(path) === since), since, until });
      }
    }
    return spans;
  }

  async #endOf(commit: Commit): Promise<number> {
    return endOfSecond(await this.#history.finishedAt(commit));
  }

  #describe({ id, subject, author }: Commit): string {
    return `${id.slice(0, 8)} "${oneLine(subject, 100)}" by ${author}`;
  }

  #during(spans: readonly Span[]): string {
    const until = formatTime(spans[0]?.until ?? 0, this.#zone);
    const [since, ...others] = new Set(spans.map((span) => span.since));
    if (others.length > 0) return `between each one's previous change and ${until}`;
    return since === undefined ? `up to ${until}` : `between ${formatTime(since, this.#zone)} and ${until}`;
  }
}
