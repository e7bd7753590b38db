import type { Role } from "../../../schema/api/token.ts";

export const ROLE_MEANINGS: Record<Role, string> = {
  member: "Reads, shares and erases their own exchanges",
  analyst: "A member who also sees everyone's totals, but nobody else's text",
  reader: "A member who also reads everyone's exchanges",
  admin: "Reads and erases everything, and manages people and tokens",
};
