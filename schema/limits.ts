const KIB = 1024;
const MIB = 1024 * KIB;

/** Every limit that a user can meet. docs/reference.md lists them with what happens past each. */
export const LIMITS = {
  /** A request's body. It is held whole, and concurrent requests share a Worker's 128 MB. */
  bodyBytes: 8 * MIB,
  /** An import of a single line: JSON can spell each byte of the three texts as six. */
  loneLineBytes: 16 * MIB,
  /** Events of one batch. Each can take several calls to objects, of which the free plan allows a request 1,000. */
  batchEvents: 100,
  /** JSON nesting. What is kept gets walked recursively. */
  nestingLevels: 100,
  /** Fields and list items of one body, at any depth. Each costs far more memory than its few bytes. */
  jsonValues: 100_000,
  /** The same for an import, in one line and in all. An exported line can hold its metadata twice, at two bytes a value. */
  importValues: { line: 300_000, all: 1_000_000 },
  idCharacters: 256,
  /** One half, or the commentary, in UTF-8. All are indexed as one string, which may have 2,000,000 bytes. */
  halfBytes: 768 * KIB,
  /** Different texts that one half may join. Each costs about 250 bytes of the row. */
  textsPerHalf: 200,
  /** All of an exchange but its texts. */
  metadataBytes: 256 * KIB,
  /** A model, user, version or tool name. These are indexed and grouped by. */
  nameCharacters: 256,
  /** The people that one share names, and the shares that one person has made. */
  sharePeople: 200,
  sharesEach: 1000,
  /** Parts of a turn's `usage_by_model`. */
  usageParts: 100,
  /** A turn's workspace roots together. */
  workspaceBytes: 8 * KIB,
  /** Each of a delegation's task, description, summary and list of files, and a follow-up's answer. */
  noteFieldBytes: 32 * KIB,
  /** A turn's fingerprints with their paths, at five characters a line. */
  fingerprintCharacters: 64 * KIB,
  /** One question about lines: its files, the names of each, and their lines together. */
  askedLines: { files: 100, paths: 50, lines: 20_000 },
  /** The latest turns of a volume in which one question looks for a file's lines, and for lines from any file. */
  lineTurns: { ofFile: 2000, ofAnyFile: 200 },
  /** The start of each prompt that comes with the answer. */
  linePromptCharacters: 2000,
  /** A page of any list ends early once it holds this much. */
  pageBytes: 4_000_000,
  pageItems: 200,
  /** Lines of one import: a whole page of an export. */
  importLines: 200,
  requestsPerMinute: 12_000,
  /** Occurrences of a search's prefixes that one request may read from a volume's index. */
  prefixOccurrences: 10_000_000,
  /** Exchanges of a volume among which one request looks for a phrase. */
  phraseExchanges: 250_000,
  /** Results of a search by relevance. */
  relevantResults: 200,
  /** Turns on each side of a conversation's page in which loops are looked for. */
  loopWindowTurns: 10_000,
  /** The latest follow-ups, decisions and delegations of a conversation, from which its loops are described. */
  loopNotes: 30_000,
  /** The start of each iteration's answer that comes with a loop. A long loop has less of each. */
  loopAnswerCharacters: 2000,
  /** Delegations, and loop decisions, that come with a conversation. */
  notesPerConversation: 1000,
} as const;
