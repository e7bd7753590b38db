/** Fills a server with synthetic turns, through the ingest route. */
export async function fillDemo(_url: string, _token: string): Promise<void> {
  throw new Error("The demo is not built yet.");
}
