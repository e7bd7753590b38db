import type { AgentTable } from "./table.ts";
import { type TypedPrompt, withoutOuterBlocks } from "./typed-prompt.ts";

export const gemini: AgentTable<"gemini"> = {
  name: "gemini",
  provider: "gcp.gemini",
  resumeCommand: "gemini --resume",
  signature: ["prompt_response"],
  aliases: {
    event: ["hook_event_name"],
    generation: [],
    conversation: ["session_id"],
    prompt: ["prompt"],
    response: ["prompt_response"],
    workspace: ["cwd"],
  },
  knownExtras: ["stop_hook_active"],
  events: { AfterAgent: ["prompt", "response", "stop"] },
  followUps: "repeated_prompt",
  transcriptMatch: "time",
  marks: { SessionEnd: "session_end" },
  generationParts: ["session_id", "timestamp"],
  emptyResponse: "[no response text]",
  typedPrompt: typedGeminiPrompt,
};

// Gemini CLI gives its hooks the whole request that it made to the model, in which the typed prompt is only a part:
//
//   <hook_context>what other hooks added</hook_context>
//
//   Sum up @pay.csv
//   <system_note>a hint, after an @agent</system_note>
//   --- Content from referenced files ---
//   Content from @pay.csv:
//   the file's content
//   --- End of content ---

const ADDED_TAGS = ["hook_context", "session_context", "loaded_context", "system_note"];
/** Everything after it is cut: the closing line is not always there, and a file may hold one of its own. */
const REFERENCES_START = /\n--- Content from referenced (?:files|context) ---/;
const REFERENCE_HEADING = /^Content from @(.{1,1024}):$/gm;
const MENTION = /@((?:\\ |[^\s,;])+)/g;
/** These files go to the model as bytes, and get no heading. */
const MEDIA_FILE = /\.(png|jpe?g|gif|webp|bmp|heic|pdf|mp3|wav|mp4|mov)$/i;
/** What a custom command's `@{folder}` becomes. */
const FOLDER_START = /--- Start of content for directory: ((?:(?!---).){1,1024}) ---\n/;
const MOST_FILES = 200;

/** Takes the prompt of a hook's payload, or the joined text of a user's message in a transcript. */
export function typedGeminiPrompt(request: string): TypedPrompt {
  // Another hook's context can hold anything, so the blocks before the prompt go first.
  const body = request.trimStart().startsWith("<") ? withoutOuterBlocks(request, ADDED_TAGS) : request;
  // Files are added only for an @mention. In a prompt without one, the person must have pasted this line.
  const start = request.includes("@") ? body.search(REFERENCES_START) : -1;
  const typed = withoutFolders(withoutOuterBlocks(start < 0 ? body : body.slice(0, start), ADDED_TAGS));
  const referenced = start < 0 ? [] : referencedFiles(typed.text, body.slice(start));
  return { text: typed.text, files: [...new Set([...referenced, ...typed.files])].slice(0, MOST_FILES) };
}

/** A line of a file can look like a heading, so a heading counts only if the prompt mentions its file or its folder. */
function referencedFiles(typed: string, references: string): string[] {
  const mentions = firstMatches(typed, MENTION).map((path) => path.replaceAll("\\ ", " "));
  const folders = mentions.map((path) => `${path.split("*")[0]?.replace(/^\.\/|\/$/g, "")}/`);
  const isMentioned = (path: string): boolean =>
    mentions.some((mention) => mention.includes(path.split(/[\\/ ]/).at(-1) ?? path)) ||
    folders.some((folder) => path.replaceAll("\\", "/").includes(folder)) ||
    typed.includes(`@${path}`);
  const headed = firstMatches(references, REFERENCE_HEADING).filter(isMentioned);
  return [...headed, ...mentions.filter((path) => MEDIA_FILE.test(path))];
}

function withoutFolders(prompt: string): TypedPrompt {
  const files: string[] = [];
  let [text, rest] = ["", prompt];
  for (let found = FOLDER_START.exec(rest); found; found = FOLDER_START.exec(rest)) {
    const [, folder = ""] = found;
    const endLine = `--- End of content for directory: ${folder} ---`;
    const end = rest.indexOf(endLine, found.index);
    files.push(folder);
    text += `${rest.slice(0, found.index)}@{${folder}}`;
    rest = end < 0 ? "" : rest.slice(end + endLine.length);
  }
  return { text: text + rest, files };
}

function firstMatches(text: string, pattern: RegExp): string[] {
  const found: string[] = [];
  for (const [, match = ""] of text.matchAll(pattern)) if (found.push(match) === MOST_FILES) break;
  return found;
}
