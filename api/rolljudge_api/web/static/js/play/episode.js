// Plays one episode: submits the view's action, and follows the step to its result.
//
// A view is `(env, episode, footer, steps) => {main, side?, below?, action(), show(observation, steps)}`.
// It places `footer`, which submits. `steps` are the scored ones, each with its action.

import { api, patiently } from "../api.js";
import { h } from "../dom.js";
import { counted } from "../format.js";
import { button, STATUSES_AT_END } from "../widgets/parts.js";
import { codeView } from "./code.js";
import { debateView } from "./debate.js";
import { genericView } from "./generic.js";
import { refinementView } from "./refinement.js";
import { resultCard } from "./result.js";

const VIEWS = new Map([["code_debug", codeView], ["debate", debateView], ["refinement", refinementView]]);
// A held request ends early only for a result, so this bounds how late "running" is shown.
const HOLD_SECONDS = 0.3;

export const readSteps = (episode) => Promise.all(episode.step_ids.map((id) => api.step(id)));

export function episodeBoard(env, episode, steps) {
  let busy = false;
  let inFlight = null;
  const left = h("span.muted.attempts");
  const cancel = button("Cancel", () => api.cancel(inFlight).catch(result.refuse), "quiet");
  const submit = h("button.primary", { "aria-keyshortcuts": "Control+Enter" }, "Submit");
  const footer = h("footer.submit", left, cancel, h("span.hint.keys", h("kbd", "Ctrl"), h("kbd", "Enter")), submit);
  const view = (VIEWS.get(env.name) ?? genericView)(env, episode, footer, steps);
  const result = resultCard();

  function showControls() {
    const over = episode.done || steps.at(-1)?.done;
    // Not `disabled`, which would drop the keyboard's focus.
    submit.ariaDisabled = String(Boolean(busy || over));
    cancel.hidden = !inFlight;
    left.textContent = over
      ? "The episode is over. Restart, or choose a task."
      : `${counted(episode.max_steps - steps.length, "attempt")} left`;
  }

  function showScored() {
    view.show(steps.at(-1)?.observation ?? episode.observation, steps);
    result.list(steps);
  }

  async function follow(id) {
    inFlight = id;
    showControls();
    let step;
    do {
      step = await patiently(() => api.step(id, HOLD_SECONDS));
      result.show(step);
    } while (!STATUSES_AT_END.includes(step.status));
    if (step.status === "scored") {
      steps.push(step);
      showScored();
    }
  }

  async function send() {
    try {
      const step = await api.submit(episode.episode_id, view.action());
      result.show(step);
      await follow(step.id);
    } catch (error) {
      if (error.status === 409) await catchUp();
      throw error;
    }
  }

  /** The episode went on without this board: in another tab, or by a submission whose reply was lost. */
  async function catchUp() {
    episode = await api.episode(episode.episode_id);
    steps = await readSteps(episode);
    showScored();
    result.show(steps.at(-1));
    if (episode.step_in_flight) await follow(episode.step_in_flight);
  }

  async function occupy(work) {
    busy = true;
    showControls();
    await work().catch(result.refuse);
    [busy, inFlight] = [false, null];
    showControls();
  }

  function onsubmit(event) {
    event.preventDefault();
    if (submit.ariaDisabled === "false") occupy(send);
  }

  function onkeydown(event) {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.currentTarget.requestSubmit();
  }

  showScored();
  showControls();
  result.show(steps.at(-1));
  if (episode.step_in_flight) occupy(() => follow(episode.step_in_flight));
  return h(
    "div.board",
    h("form.main.stack", { onsubmit, onkeydown }, view.main),
    h("div.side.stack", result.element, view.side),
    h("div.below", view.below),
  );
}
