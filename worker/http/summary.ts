import type { Exchange, ExchangeSummary } from "../../schema/api/exchange.ts";
import { headCharacters } from "../../schema/measure.ts";

const PREVIEW_CHARACTERS = 200;

export function summarize(exchange: Exchange): ExchangeSummary {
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
  return {
    ...rest,
    prompt_preview: prompt && headCharacters(prompt, PREVIEW_CHARACTERS),
    response_preview: response && headCharacters(response, PREVIEW_CHARACTERS),
    files_edited_count: files_edited.length,
  };
}
