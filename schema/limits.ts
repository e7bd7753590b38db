const KIB = 1024;
const MIB = 1024 * KIB;

/** Every limit that a user can meet. docs/reference.md lists them with what happens past each. */
export const LIMITS = {
  /** A request's body. It is held whole, and concurrent requests share a Worker's 128 MB. */
  bodyBytes: 8 * MIB,
  /** An import of a single line: JSON can spell each byte of the two texts as six. */
  loneLineBytes: 12 * MIB,
  /** JSON nesting. What is kept gets walked recursively. */
  nestingLevels: 100,
  idCharacters: 256,
  /** One half, in UTF-8. Two halves and the metadata must fit D1's row of 2,000,000 bytes. */
  halfBytes: 768 * KIB,
  /** Different texts that one half may join. Each costs about 250 bytes of the row. */
  textsPerHalf: 200,
  /** All of an exchange but its two texts. */
  metadataBytes: 256 * KIB,
  /** A model, user, version or tool name. These are indexed and grouped by. */
  nameCharacters: 256,
  /** A turn's workspace roots together. */
  workspaceBytes: 8 * KIB,
  /** Each of a delegation's task, description, summary and list of files. */
  noteFieldBytes: 32 * KIB,
  /** A page of any list ends early once it holds this much. */
  pageBytes: 4_000_000,
  pageItems: 200,
  /** Lines of one import: a whole page of an export, within the free plan's 50 queries a request. */
  importLines: 200,
  requestsPerMinute: 12_000,
  /** Rows that one request for totals may read: 2% of the free plan's day. */
  totalsRows: 100_000,
  /** Pages of the search index, of 4 KB, that one search may read for its prefixes and phrases. */
  searchPages: 128,
  /** Turns on each side of a conversation's page in which loops are looked for. */
  loopWindowTurns: 1000,
  /** Delegations, and loop decisions, that come with a conversation. */
  notesPerConversation: 1000,
} as const;
