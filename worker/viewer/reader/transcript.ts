import type { Api } from "../api/client.ts";

/** The whole conversation as Markdown. */
export async function readTranscript(api: Api, path: string): Promise<Blob> {
  const pages: string[] = [];
  for (let next: string | undefined = `${path}?format=markdown&limit=200`; next; ) {
    const { text, headers } = await api.text(next);
    pages.push(pages.length > 0 ? `\n${text}` : text);
    next = /<([^>]+)>; rel="next"/.exec(headers.get("Link") ?? "")?.[1];
  }
  return new Blob(pages, { type: "text/markdown" });
}
