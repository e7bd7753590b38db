/** A last word of three letters or more. A shorter prefix matches so much that the search is slow and useless. */
const UNFINISHED_WORD = /(?:^|[^\p{L}\p{N}])[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}\d]{3,}$/u;

/** The search for what has been typed so far: its last word counts as a beginning until a space or a quote ends it. */
export function asYouType(typed: string): string {
  const isInPhrase = typed.split(/["“”„]/).length % 2 === 0;
  return !isInPhrase && UNFINISHED_WORD.test(typed) ? `${typed.trim()}*` : typed.trim();
}
