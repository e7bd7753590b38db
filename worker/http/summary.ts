import type { Exchange, ExchangeSummary } from "../../schema/api/exchange.ts";
import { headCharacters } from "../../schema/measure.ts";
import { pathFromTop, resolvePath } from "../../schema/workspace.ts";
import { matchingPaths, type PathFilters } from "../core/search/paths.ts";

const PREVIEW_CHARACTERS = 200;
const SHOWN_PATHS = 3;

export function summarize(exchange: Exchange, filters: PathFilters = {}): ExchangeSummary {
  const {
    prompt,
    response,
    files_edited,
    commentary: _commentary,
    attachments: _attachments,
    tools: _tools,
    usage_by_model: _parts,
    extra: _extra,
    ...rest
  } = exchange;
  const tops = [exchange.checkout_roots, exchange.workspace_roots].find(({ length }) => length > 0) ?? [];
  const paths = matchingPaths(exchange, filters)
    .slice(0, SHOWN_PATHS)
    .map((path) => resolvePath(path, exchange.workspace_roots[0]));
  return {
    ...rest,
    ...(paths.length > 0 && { paths: paths.map((path) => pathFromTop(path, tops) ?? path) }),
    prompt_preview: prompt && headCharacters(prompt, PREVIEW_CHARACTERS),
    response_preview: response && headCharacters(response, PREVIEW_CHARACTERS),
    files_edited_count: files_edited.length,
  };
}
