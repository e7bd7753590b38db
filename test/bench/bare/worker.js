// The least durable work: for each event one object write and one alarm, and for each pair one plain insert.
import { DurableObject } from "cloudflare:workers";

export class Turn extends DurableObject {
  async receive(event) {
    const { storage } = this.ctx;
    storage.kv.put(event.hook_event_name, event);
    await storage.setAlarm(Date.now() + 30_000);
    if (event.hook_event_name !== "afterAgentResponse") return "pending";
    const { prompt } = storage.kv.get("beforeSubmitPrompt");
    await this.env.DB.prepare("INSERT INTO exchanges VALUES (?, ?, ?)")
      .bind(event.generation_id, prompt, event.text)
      .run();
    return "paired";
  }

  async alarm() {
    await this.ctx.storage.deleteAll();
  }
}

export default {
  async fetch(request, env) {
    if (request.method !== "POST") {
      await env.DB.exec("CREATE TABLE IF NOT EXISTS exchanges (id TEXT PRIMARY KEY, prompt TEXT, response TEXT)");
      return new Response("ok");
    }
    const event = await request.json();
    return Response.json({ outcome: await env.TURNS.getByName(event.generation_id).receive(event) }, { status: 202 });
  },
};
