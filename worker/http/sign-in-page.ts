import type { Context } from "hono";
import { html } from "hono/html";
import { PROBLEM_STATUS, type Problem } from "../../schema/problem.ts";

/** What a person sees when signing in fails. `html` escapes every value. */
export async function failurePage(c: Context, { code, message }: Problem, returnTo: string): Promise<Response> {
  // Otherwise the provider would send the account that was refused straight back.
  const choice = code === "forbidden" && { prompt: "select_account" };
  const again = `/auth/login?${new URLSearchParams({ return_to: returnTo, ...choice })}`;
  const page = await html`<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Not signed in · turnlog</title>
    <link rel="icon" href="/viewer/icon.svg">
    <link rel="stylesheet" href="/viewer/app.css">
  </head>
  <body>
    <main class="gate">
      <div class="sign-in">
        <h1 class="brand">You are not signed in</h1>
        <p>${message}</p>
        <a class="button" href="${again}">Try again</a>
        <a class="button" href="${returnTo}">Back to turnlog</a>
      </div>
    </main>
  </body>
</html>`;
  return c.html(page, PROBLEM_STATUS[code]);
}
