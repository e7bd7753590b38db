import { readRepository } from "../../../hook/system/git/repository.ts";
import { openBrowser } from "../../common/open-browser.ts";
import { find } from "./find.ts";
import type { Reader } from "./reader.ts";
import { remark } from "./terminal.ts";

/** It only leads to the viewer's form. Agents hold the laptop's reading token, so that must not be able to share. */
export async function share(reader: Reader, typed: string | undefined): Promise<void> {
  const link = typed === undefined ? await linkOfRepository(reader) : await linkOfConversation(reader, typed);
  remark("Nothing is shared yet. See what would be, and choose with whom, here:");
  console.log(link);
  if (process.stdout.isTTY) openBrowser(link);
}

async function linkOfRepository(reader: Reader): Promise<string> {
  const repo = (await readRepository(process.cwd()))?.repo;
  if (!repo)
    throw new Error("This folder is in no git repository with a remote. To share one conversation, give its id.");
  return `${reader.api.url}/#/share?${new URLSearchParams({ repo })}`;
}

async function linkOfConversation(reader: Reader, typed: string): Promise<string> {
  const found = await find(reader, typed);
  const id = "exchanges" in found ? found.id : found.conversation_id;
  if (id === null)
    throw new Error("This exchange is in no conversation, and only those and repositories can be shared.");
  return reader.link("share", id);
}
