// One step in full: why it got its reward, down to the judge's prompt and reply.

import { api } from "./api.js";
import { fill, h } from "./dom.js";
import * as format from "./format.js";
import { openDialog } from "./widgets/dialog.js";
import { failure, notice, rewardFigure, statusBadge, textBlock, valueList } from "./widgets/parts.js";
import { timeline } from "./widgets/timeline.js";
import { verdictList } from "./widgets/verdicts.js";

export function openStep(id) {
  const body = h("div.stack.loose", h("p.muted", "Loading…"));
  api.step(id).then(
    (step) => fill(body, describe(step)),
    (error) => fill(body, notice("bad", "The step cannot be opened", error.message)),
  );
  return openDialog("Step", body, { kind: "drawer" });
}

function describe(step) {
  const { reward, done, ...observation } = step.observation;
  const verdicts = step.env === "code_debug" && observation.verdicts;
  if (verdicts) delete observation.verdicts;
  const link = h("a", { href: `#/steps/${step.id}`, target: "_blank" }, step.id);
  const facts = [
    ["Environment", step.env],
    ["Task", step.task_id],
    ["Step", link],
    ["Episode", step.episode_id],
    ["Score before reward mode", step.score !== step.reward && format.reward(step.score)],
    ["Webhook", step.webhook && [step.webhook.status, step.webhook.last_error].filter(Boolean).join(": ")],
  ];
  return [
    h("div.reward", rewardFigure(step.reward, statusBadge(step.status))),
    timeline(step),
    failure(step),
    h("dl.facts", facts.map(([name, value]) => value && [h("dt", name), h("dd", value)])),
    part("Action", step.action && valueList(step.action)),
    part("Tests", verdicts && verdictList(verdicts)),
    part("Judge's calls", step.calls.length > 0 && step.calls.map(call)),
    part("Observation", step.status === "scored" && valueList(observation)),
    part("Metadata", valueList(step.metadata)),
  ];
}

const part = (title, content) => content && h("section.stack", h("h3", title), content);

function call({ purpose, model, prompt, reply, input_tokens, output_tokens, cached }, index) {
  const cost = cached ? "stored reply" : `${format.whole(input_tokens)} in, ${format.whole(output_tokens)} out`;
  return h(
    "details.call",
    { open: index === 0 },
    h("summary", format.sentence(purpose), h("span.muted", ` · ${model} · ${cost}`)),
    h("dl.values", h("dt", "Prompt"), h("dd", textBlock(prompt)), h("dt", "Reply"), h("dd", textBlock(reply))),
  );
}
