import * as z from "zod";

/** Like `z.array`, but it stops at the first bad item. zod's own reports them all, and overflows the stack on 100,000 or so. */
export function arrayOf<Item>(schema: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.array(z.unknown()).transform((items, context) => {
    const parsed: Item[] = [];
    for (const [index, item] of items.entries()) {
      const { data, error } = schema.safeParse(item);
      if (error) {
        context.addIssue({
          code: "custom",
          message: error.issues[0]?.message,
          path: [index, ...(error.issues[0]?.path ?? [])],
        });
        return z.NEVER;
      }
      parsed.push(data);
    }
    return parsed;
  });
}
