// The latest step's progress and reward, and a way into each scored one.

import { fill, h, refill } from "../dom.js";
import * as format from "../format.js";
import { openStep } from "../step-dialog.js";
import { button, card, failure, notice, rewardFigure, statusBadge } from "../widgets/parts.js";
import { timeline } from "../widgets/timeline.js";

export function resultCard() {
  const headline = h("div.reward", { role: "status" });
  const progress = h("div");
  const trouble = h("div.notices", { role: "alert" });
  const history = h("div.row.history", { role: "group", "aria-label": "Scored steps" });

  function show(step) {
    const state = step ? statusBadge(step.status) : h("span.state", "Nothing submitted");
    refill(headline, rewardFigure(step?.reward, state));
    refill(progress, timeline(step));
    refill(trouble, step && failure(step));
  }

  function list(steps) {
    const chip = (step, at) =>
      button([h("span.muted", `Step ${at + 1} `), format.reward(step.reward)], () => openStep(step.id), "chip");
    fill(history, steps.map(chip));
  }

  function refuse(error) {
    const advice = error.status === 404 && "Restart to open a new episode.";
    fill(trouble, notice("bad", "That did not go through", error.message, advice));
  }

  return { element: card("Result", h("div.body.stack", headline, progress, trouble, history)), show, list, refuse };
}
