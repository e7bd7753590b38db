import { counted } from "../wording.ts";
import { type Decision, type LoopEvent, type Rule, type Stop, YIELDED } from "./rule.ts";

const REMEMBERED_CONVERSATIONS = 100;
const REMEMBERED_RESPONSES = 3;
/** Markdown, quotes, brackets, and all that emoji are made of. */
const DECORATION = String.raw`[\s*_~!:"'\p{Pe}\p{Pf}\p{Extended_Pictographic}\p{Emoji_Modifier}\p{RI}\p{Mn}\p{Cf}]*`;
/** As in "(y/n)" or "[yes or no]". */
const CHOICES = String.raw`[(\[][^()\[\]]*(?:/| or )[^()\[\]]*[)\]]`;
/** A question mark, in any script, behind which only those follow. */
const QUESTION_END = new RegExp(`[?？؟]${DECORATION}(?:${CHOICES}${DECORATION})?$`, "u");

type Conversation = {
  id: string;
  is_unreviewed: boolean;
  /** Since the last typed prompt. */
  has_asked: boolean;
  responses: { generation: string; is_question: boolean }[];
};

export type ReviewState = { subagent: string; conversations: Conversation[] };

export function startReview(subagent: string): ReviewState {
  return { subagent, conversations: [] };
}

export const review: Rule<ReviewState> = {
  step(state, event, { isAnswered }) {
    const conversation = conversationOf(state, event);
    const changed = (change: Partial<Conversation>): ReviewState => {
      const others = state.conversations.filter(({ id }) => id !== conversation.id);
      return { ...state, conversations: [...others, { ...conversation, ...change }].slice(-REMEMBERED_CONVERSATIONS) };
    };
    switch (event.kind) {
      case "prompt":
        return { state: changed({ has_asked: false }) };
      case "edit":
        return { state: changed({ is_unreviewed: true }) };
      case "delegation": {
        const isReviewer = event.subagent.toLowerCase() === state.subagent.toLowerCase();
        const counts = isReviewer ? event.isCompleted : event.hasEdits;
        return { state: counts ? changed({ is_unreviewed: !isReviewer }) : state };
      }
      case "response": {
        const response = {
          generation: event.generation,
          is_question: QUESTION_END.test(event.text.trimEnd().slice(-100)),
        };
        return { state: changed({ responses: [...conversation.responses, response].slice(-REMEMBERED_RESPONSES) }) };
      }
      case "stop": {
        if (event.status !== "completed" || !conversation.is_unreviewed) return { state };
        const hold = findHold(conversation, event) ?? (isAnswered ? YIELDED : null);
        return hold ? { state, decision: hold } : { state: changed({ has_asked: true }), decision: ask(state) };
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
