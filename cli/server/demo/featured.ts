// The conversations at the top of the demo's list. Each shows something that the viewer can do.
import { fenced, paragraphs, type Story } from "./story.ts";

const RETRY_FIX = `export async function charge(order: Order): Promise<Receipt> {
  // One key for all attempts, so the gateway knows a repeat.
  const idempotencyKey = \`order-\${order.id}\`;
  return withRetry(() => gateway.charge(order, { idempotencyKey }), {
    attempts: 3,
    backoff: "exponential",
  });
}`;

const RETRY_TEST = ` test("a lost reply is retried", async () => {
-  gateway.failOnce();
+  gateway.chargeThenTimeOut();
   await charge(order);
+  expect(gateway.charges).toHaveLength(1);
 });`;

const QUERY_PLANS = `| Query | Rows read | Plan |
| --- | ---: | --- |
| Before | 1,204,331 | Sequential scan, then a sort |
| After | 20 | Index scan |`;

export const FEATURED: Story[] = [
  {
    name: "retry-bug",
    agent: "cursor",
    model: "demo-large",
    user: 1,
    project: "shop",
    minutesAgo: 12,
    turns: [
      {
        prompt: "Checkout sometimes charges a card twice. Is the retry in `src/payments/charge.ts` to blame?",
        subagent: {
          subagent_type: "explore",
          description: "Find the callers of charge()",
          task: "List every caller of charge(), and say which of them can run twice for one order.",
          summary: "There are two callers, `checkout.ts` and `renewals.ts`. Both go through `withRetry`.",
        },
        response: paragraphs(
          "Yes. Each attempt makes a **new idempotency key**, so when a reply is lost, the gateway takes the retry for a second purchase. The key now comes from the order:",
          fenced("ts", RETRY_FIX),
        ),
        edits: ["src/payments/charge.ts"],
        stop: "completed",
      },
      {
        prompt: "Add a test that would have caught it.",
        response: paragraphs(
          "The old test failed the call before it reached the gateway. This one loses only the reply:",
          fenced("diff", RETRY_TEST),
          "It fails on the old code and passes now. Shall I cover renewals too?",
        ),
        edits: ["test/payments/charge.test.ts", "test/fake-gateway.ts"],
        stop: "completed",
        decision: {
          rule: "review",
          action: "hold",
          reason: "question_asked",
          detail: "The response ends with a question for the user.",
        },
      },
    ],
  },
  {
    name: "slow-query",
    agent: "claude-code",
    model: "demo-large",
    user: 2,
    project: "billing",
    minutesAgo: 47,
    branch: "fix/slow-invoices",
    turns: [
      {
        prompt: paragraphs(
          "Why does this take four seconds?",
          fenced("sql", "SELECT * FROM invoices\nWHERE customer_id = 42\nORDER BY issued_at DESC LIMIT 20;"),
        ),
        commentary: [
          "I'll read the plan first, and have a subagent list the indexes that exist.",
          "The plan shows a **sequential scan** of 1.2 million rows. The index on `customer_id` went with migration 31, so this began in March.",
        ],
        subagent: {
          subagent_type: "explore",
          description: "List the indexes",
          task: "List every index on invoices, and the migration that made or dropped each.",
          summary: "Only the primary key is left. `031_partition_prep.sql` dropped `invoices_customer_id`.",
        },
        edits: ["migrations/044_invoices_by_customer.sql"],
        response: paragraphs(
          "No index covers both the filter and the order, so every invoice is read and sorted.",
          fenced("sql", "CREATE INDEX CONCURRENTLY invoices_by_customer\n  ON invoices (customer_id, issued_at DESC);"),
          QUERY_PLANS,
          "> `CONCURRENTLY` cannot run inside a transaction, so give it a migration of its own.",
        ),
      },
    ],
  },
  {
    name: "japanese",
    agent: "gemini",
    model: "demo-fast",
    user: 3,
    project: "mobile-app",
    minutesAgo: 130,
    turns: [
      {
        prompt: "通信エラーのとき、retry の間隔を指数的に伸ばすにはどうすればいいですか？",
        response: paragraphs(
          "待ち時間を毎回二倍にして、上限とゆらぎを加えます。",
          fenced("kotlin", "val waitMs = minOf(500L shl attempt, 30_000L)\ndelay(Random.nextLong(waitMs)) // ゆらぎ"),
        ),
      },
    ],
  },
  {
    name: "chinese",
    agent: "codex",
    model: "demo-reasoner",
    user: 4,
    project: "data-pipeline",
    minutesAgo: 215,
    turns: [
      {
        prompt: "导入的订单里有重复记录，怎样只保留最新的一条？",
        response: paragraphs(
          "先按更新时间排序，再按订单号去重：",
          fenced("python", 'latest = orders.sort_values("updated_at").drop_duplicates("order_id", keep="last")'),
        ),
      },
    ],
  },
  {
    name: "markup",
    agent: "cursor",
    model: "demo-fast",
    user: 3,
    project: "shop",
    minutesAgo: 23 * 60,
    turns: [
      { prompt: "Rewrite the whole café menu page with", stop: "aborted" },
      {
        prompt: 'Sorry, only this: why is <div class="menu"> not centred?',
        response: paragraphs(
          "A block fills its line, so there is no space for the margins to share. Give it a width:",
          fenced("css", ".menu {\n  max-width: 40rem;\n  margin-inline: auto;\n}"),
        ),
        edits: ["styles/menu.css"],
        stop: "completed",
      },
    ],
  },
];
