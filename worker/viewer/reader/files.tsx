import type { VNode } from "preact";
import type { Exchange } from "../../../schema/api/exchange.ts";
import type { Finder } from "../../../schema/search/matches.ts";
import { pathFromTop, resolvePath } from "../../../schema/workspace.ts";
import { hrefOf } from "../route.ts";
import { Icon } from "../ui/icon.tsx";
import { useFirstRows } from "../ui/use-first-rows.tsx";
import { hasMatch } from "./matches.ts";

const FIRST_FILES = 6;

type Props = { label: string; paths: string[]; exchange: Exchange; finders?: Finder[] | undefined };

/** Edited or attached files. Each leads to its history: the turns on that path, from any checkout of the repository. */
export function Files({ label, paths, exchange, finders = [] }: Props): VNode | null {
  const { workspace_roots, checkout_roots, repo, project } = exchange;
  const files = [...new Set(paths)].map((path) => {
    const whole = resolvePath(path, workspace_roots[0]);
    const fromTop = pathFromTop(whole, checkout_roots) ?? pathFromTop(whole, workspace_roots);
    const file = fromTop ?? path;
    const matching = [file, path].find((spelling) => hasMatch(spelling, finders));
    return { path, file, matching, filter: fromTop === null ? { file } : { path: fromTop } };
  });
  const [shown, toggle] = useFirstRows(
    files.toSorted((a, b) => Number(!a.matching) - Number(!b.matching)),
    FIRST_FILES,
  );
  if (files.length === 0) return null;
  const within = repo ? { repo } : { project: project ?? undefined };
  return (
    <div class="files">
      <span>{label}</span>
      {shown.map(({ path, file, matching, filter }) => (
        <a
          key={path}
          href={hrefOf({ page: "exchanges", params: { ...filter, ...within } })}
          title={`Show the history of ${path}`}
        >
          <Icon name="file" />
          <bdi class="path">{matching ?? file}</bdi>
        </a>
      ))}
      {toggle}
    </div>
  );
}

/** Attachments that have no path, such as a pasted image. Their content is never captured. */
export function PastedMedia({ attachments }: Pick<Exchange, "attachments">): VNode | null {
  const types = attachments.filter(({ file_path }) => file_path === null).map(({ type }) => type ?? "file");
  if (types.length === 0) return null;
  return (
    <div class="files">
      <span>Attached</span>
      {types.map((type, index) => (
        <span key={index} class="badge" title="Its content is not kept">
          <Icon name={type === "image" ? "image" : "file"} /> {type}
        </span>
      ))}
    </div>
  );
}
