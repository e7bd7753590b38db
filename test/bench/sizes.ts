import { writeFileSync } from "node:fs";
import { LIMITS } from "../../schema/limits.ts";
import { turn } from "../support/turn.ts";
import { median, ms, timed } from "./support/figures.ts";
import { proseWriter } from "./support/prose.ts";
import { megabytesOf, startMetered } from "./support/workers.ts";

const FREE_PLAN_CPU_MS = 10;
const prose = proseWriter(4);
const corpus = prose(1_500_000);
const USUAL_BYTES = prose(700).length;

const kilobytes = (bytes) => `${Math.round(bytes / 1000)} KB`;

/** A response event of about this many bytes. */
function responseOf(bytes, t = turn()) {
  const text = Buffer.from(corpus.slice(0, bytes)).subarray(0, bytes).toString();
  return JSON.stringify(t.response(text));
}

async function cpuMs(server, bytes, samples) {
  const times = [];
  for (let sample = 0; sample < samples; sample++) {
    const { status, ms } = await server.must("POST", "/meter/cpu", responseOf(bytes));
    if (status !== 202) throw new Error(`an event was answered ${status}`);
    times.push(ms);
  }
  return times;
}

async function measureCpu() {
  const server = await startMetered();
  try {
    const [first, ...rest] = await cpuMs(server, USUAL_BYTES, 501);
    // The runtime's clock ticks in whole milliseconds, so only a mean resolves less.
    const usual = rest.reduce((sum, time) => sum + time) / rest.length;
    let bytes = USUAL_BYTES;
    while (median(await cpuMs(server, bytes, 9)) <= FREE_PLAN_CPU_MS) bytes = Math.round(bytes * 1.15);
    return [
      {
        name: `Worker CPU: a usual event (${kilobytes(USUAL_BYTES)})`,
        value: ms(usual),
        target: "under 10 ms",
        isMet: usual < FREE_PLAN_CPU_MS,
      },
      { name: "Worker CPU: an isolate's first event", value: ms(first) },
      { name: "Worker CPU: the size that passes 10 ms", value: kilobytes(bytes) },
    ];
  } finally {
    await server.stop();
  }
}

const peakMegabytes = (pid) => megabytesOf(pid, "VmHWM");

/** The time to acknowledge a response that completes a turn, and how far one such raises workerd's peak memory. */
async function measureSize(server, bytes, expectedStatus) {
  const times = [];
  const growths = [];
  for (let sample = 0; sample < 7; sample++) {
    const t = turn();
    const body = Buffer.from(responseOf(bytes, t));
    await server.sendAll([t.prompt()]);
    if (server.pid) writeFileSync(`/proc/${server.pid}/clear_refs`, "5");
    const before = server.pid && peakMegabytes(server.pid);
    const send = async () => {
      const { status } = await server.send(body);
      if (status !== expectedStatus) throw new Error(`an event of ${bytes} bytes was answered ${status}`);
    };
    times.push(await timed(send));
    if (server.pid) growths.push(peakMegabytes(server.pid) - before);
  }
  return {
    bytes,
    time: median(times),
    memory: server.pid ? `; peak memory +${Math.max(...growths).toFixed(1)} MB` : "",
  };
}

async function measureGrowth() {
  const server = await startMetered();
  try {
    for (let round = 0; round < 3; round++) await measureSize(server, USUAL_BYTES, 202);
    const usual = await measureSize(server, USUAL_BYTES, 202);
    const tenfold = await measureSize(server, 10 * USUAL_BYTES, 202);
    const atLimit = await measureSize(server, LIMITS.bodyBytes - 1000, 202);
    const pastLimit = await measureSize(server, LIMITS.bodyBytes + 1000, 413);
    const row = (name, { bytes, time, memory }) => ({
      name: `Event: ${name} (${kilobytes(bytes)})`,
      value: ms(time) + memory,
    });
    const linear = (figure, base) => ({
      target: "no faster than the input",
      isMet: figure.time / base.time <= figure.bytes / base.bytes,
    });
    return [
      row("usual", usual),
      { ...row("ten times that", tenfold), ...linear(tenfold, usual) },
      { ...row("at the limit", atLimit), ...linear(atLimit, tenfold) },
      {
        ...row("past the limit, refused", pastLimit),
        target: "sooner than at the limit",
        isMet: pastLimit.time < atLimit.time,
      },
    ];
  } finally {
    await server.stop();
  }
}

export async function measure() {
  return [...(await measureCpu()), ...(await measureGrowth())];
}
