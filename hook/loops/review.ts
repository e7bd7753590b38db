import type { LoopEvent } from "../agents/loop-adapter.ts";
import { counted } from "../system/wording.ts";
import { NOTES_FILE } from "./learn.ts";
import { type Decision, type Rule, type Stop, YIELDED } from "./rule.ts";

const REMEMBERED_CONVERSATIONS = 100;
const REMEMBERED_RESPONSES = 3;
/** An agent may never report the end of a reviewer that ran in the background. */
const MOST_REQUESTS = 2;
/** Markdown, quotes, brackets, and all that emoji are made of. */
const DECORATION = String.raw`[\s*_~!:"'\p{Pe}\p{Pf}\p{Extended_Pictographic}\p{Emoji_Modifier}\p{RI}\p{Mn}\p{Cf}]*`;
/** As in "(y/n)" or "[yes or no]". */
const CHOICES = String.raw`[(\[][^()\[\]]*(?:/| or )[^()\[\]]*[)\]]`;
/** A question mark, in any script, behind which only those follow. */
const QUESTION_END = `[?？؟]${DECORATION}(?:${CHOICES}${DECORATION})?$`;

const GAVE_UP: Decision = {
  action: "hold",
  reason: "no_review_reported",
  detail: "It asked twice about these edits, and no review was reported. It asks again after the next edit.",
};

type Conversation = {
  id: string;
  is_unreviewed: boolean;
  /** Since the last typed prompt. */
  has_asked: boolean;
  /** Since the last edit. The first release's state lacks it. */
  requests?: number;
  responses: { generation: string; is_question: boolean }[];
};

export type ReviewState = { subagent: string; conversations: Conversation[] };

export function startReview(subagent: string): ReviewState {
  return { subagent, conversations: [] };
}

export const review: Rule<ReviewState> = {
  step(state, event, { isAnswered, askedBy }) {
    const conversation = conversationOf(state, event);
    const changed = (change: Partial<Conversation>): ReviewState => {
      const others = state.conversations.filter(({ id }) => id !== conversation.id);
      return { ...state, conversations: [...others, { ...conversation, ...change }].slice(-REMEMBERED_CONVERSATIONS) };
    };
    const needsReview = (files: string[]): boolean =>
      askedBy !== "learn" || files.length === 0 || files.some((path) => path.split(/[\\/]/).at(-1) !== NOTES_FILE);
    const edited = (): ReviewState => changed({ is_unreviewed: true, requests: 0 });
    switch (event.kind) {
      case "check":
        return { state };
      case "prompt":
        return { state: changed({ has_asked: false }) };
      case "edit":
        return { state: needsReview(event.files) ? edited() : state };
      case "delegation": {
        // A plugin's subagent is named PLUGIN:NAME.
        const isReviewer = `:${event.subagent}`.toLowerCase().endsWith(`:${state.subagent}`.toLowerCase());
        if (isReviewer) return { state: event.isCompleted ? changed({ is_unreviewed: false }) : state };
        return { state: event.files.length > 0 && needsReview(event.files) ? edited() : state };
      }
      case "response": {
        const response = { generation: event.generation, is_question: endsWithQuestion(event.text) };
        return { state: changed({ responses: [...conversation.responses, response].slice(-REMEMBERED_RESPONSES) }) };
      }
      case "stop": {
        if (event.status !== "completed" || !conversation.is_unreviewed) return { state };
        const { has_asked, requests = 0 } = conversation;
        if (!has_asked && requests >= MOST_REQUESTS)
          return { state: changed({ is_unreviewed: false }), decision: GAVE_UP };
        const hold = findHold(conversation, event) ?? (isAnswered ? YIELDED : null);
        if (hold) return { state, decision: hold };
        return { state: changed({ has_asked: true, requests: requests + 1 }), decision: ask(state) };
      }
    }
  },

  awaitsResponse(state, stop) {
    const conversation = conversationOf(state, stop);
    return conversation.is_unreviewed && !conversation.has_asked && !responseTo(conversation, stop);
  },

  describe({ subagent, conversations }) {
    const unreviewed = conversations.filter(({ is_unreviewed }) => is_unreviewed).length;
    return [
      `${counted(unreviewed, "conversation")} with edits that the subagent "${subagent}" has not reviewed.`,
      'It asks at most once between two prompts, and lasts until "turnlog loop cancel review".',
    ];
  },
};

/** The expression takes a hook some milliseconds to compile, so most responses are told without it. */
function endsWithQuestion(response: string): boolean {
  const end = response.trimEnd().slice(-100);
  return /[?？؟]/.test(end) && new RegExp(QUESTION_END, "u").test(end);
}

function findHold(conversation: Conversation, stop: Stop): Decision | null {
  if (conversation.has_asked) {
    return { action: "hold", reason: "already_asked", detail: "The review was asked for since the last prompt." };
  }
  if (!responseTo(conversation, stop)?.is_question) return null;
  return { action: "hold", reason: "question_asked", detail: "The response ends with a question for the user." };
}

function ask({ subagent }: ReviewState): Decision {
  return {
    action: "follow_up",
    reason: "edits_unreviewed",
    detail: `Edits have not been reviewed by "${subagent}".`,
    message: `Your edits have not been reviewed. Have the "${subagent}" subagent review them, and act on what it finds.`,
  };
}

function conversationOf({ conversations }: ReviewState, { conversation: id }: LoopEvent): Conversation {
  return (
    conversations.find((known) => known.id === id) ?? { id, is_unreviewed: false, has_asked: false, responses: [] }
  );
}

function responseTo({ responses }: Conversation, stop: Stop): Conversation["responses"][number] | undefined {
  return responses.findLast(({ generation }) => generation === stop.generation);
}
