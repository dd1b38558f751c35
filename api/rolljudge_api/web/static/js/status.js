// Polls the cluster's status for every part of the page, and shows what is wrong.

import { api, sleep } from "./api.js";
import { refill } from "./dom.js";
import { notice } from "./widgets/parts.js";

const POLL_SECONDS = 1;
const OUTAGES = new Map([
  ["redis_unavailable", "Check that Redis runs at `--redis-url`. This page reconnects by itself."],
  ["unreachable", "This page reconnects by itself."],
]);

const listeners = [];
let latest = null;

export function onStatus(listener) {
  listeners.push(listener);
  if (latest) listener(latest);
}

export async function pollStatus() {
  for (;;) {
    if (!document.hidden) await api.status().then(publish, showOutage).catch(reportError);
    await sleep(POLL_SECONDS);
  }
}

function publish(status) {
  latest = status;
  const problems = status.problems.map((problem) => notice("warn", "The pipeline needs attention", problem));
  show(status.ready ? "good" : "warn", status.ready ? "Ready" : "Degraded", problems);
  for (const listener of listeners) listener(status);
}

function showOutage({ code, message }) {
  show("bad", "Offline", notice("bad", "The pipeline is out of reach", message, OUTAGES.get(code)));
}

function show(tone, word, notices) {
  const health = document.getElementById("health");
  health.dataset.tone = tone;
  refill(health, word);
  refill(document.getElementById("problems"), notices);
  document.body.classList.toggle("offline", tone === "bad");
}
